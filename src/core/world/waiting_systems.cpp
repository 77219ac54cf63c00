#include "core/world/waiting_systems.hpp"

#include <algorithm>

#include "core/types/encoding/decode.hpp"
#include "core/types/encoding/encode.hpp"
#include "core/types/layout.hpp"
#include "core/world/core.hpp"
#include "core/world/system_rewind.hpp"

namespace quire::detail {

void go_to_places(SystemState& state, SystemImage& image) {
  for (std::size_t i = 0; i < state.readers.size(); ++i) {
    state.readers[i]->look_at_held();
    state.readers[i]->rewind(image.readers[i]);
  }
  for (std::size_t i = 0; i < state.watches.size(); ++i) {
    Watcher::Rewind rewind = state.watches[i]->prepare(image.watches[i]);
    state.watches[i]->commit(rewind);
  }
}

namespace {

/// What the new type has no place for is dropped: nothing else could take it away, so a refusal would be for good.
Result<void> decode_detached(const void* data, const TypeInfo* type, void* value) {
  if (type == nullptr || type->kind == TypeKind::opaque) return {};
  const auto& stored = *static_cast<const StoredLocal*>(data);
  Budget unlimited;
  Decoder decoder(*stored.schema, unlimited, {.allow_loss = [](const std::string& /*path*/) { return true; }});
  ByteReader in(as_byte_span(stored.bytes));
  return decoder.decode(decoder.match(stored.type, *type), "a Local", in, value);
}

/// A copy that needs no code of the value's type. It is left out if the type is neither described nor plain data.
LocalValue detached_local(const LocalValue& local) {
  if (local.data == nullptr || local.type == nullptr) return local;
  if (local.type->kind == TypeKind::opaque) {
    if (!needs_no_code(*local.type)) return {};
    const auto* first = static_cast<const std::byte*>(local.data.get());
    const auto bytes = std::make_shared<const std::vector<std::byte>>(first, first + local.type->size);
    return {{bytes, bytes->data()}, nullptr, nullptr, local.id};
  }
  const auto type = std::make_shared<const EncodedType>(*local.type);
  if (!type->sound) return {};
  Bytes bytes;
  Encoder().encode(*local.type, local.data.get(), 1, bytes);
  StoredLocal stored{{type, &type->schema}, type->number, std::string(as_chars(bytes))};
  return {std::make_shared<const StoredLocal>(std::move(stored)), &decode_detached, nullptr, local.id};
}

SystemImage places_of_system(const SystemState& state) {
  SystemImage image{state.name};
  for (const auto& reader : state.readers) image.readers.push_back(reader->place());
  for (const auto& watch : state.watches) image.watches.push_back(watch->place(false));
  return image;
}

/// Gives the state readers and watches of its own, which have no code of a plugin, at these places.
void take_places(Core& core, SystemImage image, SystemState& state) {
  SystemState made = stand_in_for(core, image);
  std::erase_if(image.watches, [](const WatchPlace& place) { return place.budget && place.budget->spent; });
  go_to_places(made, image);
  state.readers = std::move(made.readers);
  state.watches = std::move(made.watches);
}

template <class F>
void for_each_term(SystemImage& image, F visit) {
  for (ReaderPlace& place : image.readers) {
    for (ReaderPlace::Filter& filter : place.filters) visit(filter.term);
  }
  for (WatchPlace& place : image.watches) std::ranges::for_each(place.terms, visit);
}

}  // namespace

void detach_locals(std::vector<LocalValue>& locals, const Unload& unload) {
  for (LocalValue& local : locals) {
    if (local.type != nullptr && depends_on(*local.type, unload.module)) local = detached_local(local);
    if (unload.module.holds(local.decode)) local = {};
  }
}

void await_next_version(Core& core, const SystemState& system, bool with_places, const SystemState* heir) {
  for (const auto& [key, loop] : system.loops) {
    if (loop != nullptr && with_places) await_next_version(core, **loop, true);
  }
  if (with_places ? system.empty() : system.locals.empty()) return;
  // If it has yet to take what is awaited under its name, that is the one for its next version too.
  SystemStates::Awaited& awaited = core.systems.awaited;
  if (!core.systems.give_to_newcomers()) return;

  SystemImage image = image_of(system, Locals::borrowed);
  if (!with_places) {
    image.readers.clear();
    image.watches.clear();
  }
  // So that a change of their layout visits this world, even if it has no values.
  for_each_term(image, [&](const Term& term) { core.plugins.note(*term.component.component()); });
  auto state = make_lasting<SystemState>(SystemState{.name = system.name, .awaits_plugin = true});
  std::ranges::transform(image.locals, std::back_inserter(state->stored_locals), detached_local);
  take_places(core, std::move(image), *state);
  awaited.states.push_back(std::move(state));
  awaited.since = heir != nullptr ? heir->serial - 1 : next_serial();
}

bool awaits_plugin(const Core& core, std::string_view system) {
  return std::ranges::any_of(core.systems.awaited.states,
                             [&](const auto& state) { return state->awaits_plugin && state->name == system; });
}

void move_unnoticed(Core& core, FunctionRef<void()> move, const Component* from, const Component* to) {
  std::vector<std::pair<std::shared_ptr<SystemState>, SystemImage>> waiting;
  for (const auto& state : core.systems.awaited.states) waiting.emplace_back(state, places_of_system(*state));
  move();
  for (auto& [state, image] : waiting) {
    // What hooks have done meanwhile to other types is news, so only the readers of this one are touched.
    bool follows_it = from == nullptr;
    for_each_term(image, [&](Term& term) {
      const Component& named = *term.component.component();
      if (&named.link_type() != from || (named.relation != nullptr && to->size != 0)) return;
      term.component = named.relation != nullptr ? to->id().related() : to->id();
      follows_it = true;
    });
    if (!follows_it) continue;
    if (to != nullptr) core.plugins.note(*to);
    take_places(core, std::move(image), *state);
  }
}

}  // namespace quire::detail
