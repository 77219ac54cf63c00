// Adds a world's unread events and the state of its systems to a document.
#include <algorithm>

#include "core/access/events.hpp"
#include "core/access/system_state.hpp"
#include "core/base/memory.hpp"
#include "core/types/encoding/encode.hpp"
#include "core/types/encoding/walker.hpp"
#include "core/types/values.hpp"
#include "save/gather.hpp"
#include "save/saved_schedule.hpp"

namespace quire::detail {
namespace {

SavedTerm saved_term(const Term& term) {
  const Component& component = term.component.component()->stands_for();
  const auto kind = std::ranges::find(saved_term_kinds, term.kind, &SavedTermKind::kind);
  return {component.link_type().name, std::string(kind->name), component.relation != nullptr, term.clause};
}

SavedReader saved_reader(const ReaderPlace& place) {
  SavedReader saved{{}, place.has_run, place.unvisited};
  for (const ReaderPlace::Filter& filter : place.filters) {
    saved.filters.push_back({saved_term(filter.term), filter.unseen ? *filter.unseen : std::vector<Entity>()});
  }
  return saved;
}

SavedWatch saved_watch(const WatchPlace& place) {
  SavedWatch saved{{},
                   {},
                   place.lists_everyone,
                   {},
                   place.asked_who_entered,
                   place.asked_who_left,
                   place.reports_everyone,
                   place.dropped_departures};
  std::ranges::transform(place.terms, std::back_inserter(saved.terms), saved_term);
  for (const WatchPlace::Member& one : place.members) saved.members.push_back({one.index, one.entity, one.unreported});
  for (const auto& block : place.left) saved.left.insert(saved.left.end(), block->begin(), block->end());
  std::ranges::sort(saved.left);
  return saved;
}

class ScheduleGatherer {
 public:
  ScheduleGatherer(const Core& core, Omissions& omissions, SchemaBuilder& types, Document& document)
      : core_(core), omissions_(omissions), types_(types), document_(document) {}

  Result<void> run() {
    std::vector<EventChannel*> channels = event_channels(core_);
    std::ranges::sort(channels, {},
                      [](const EventChannel* channel) { return std::string_view(channel->type->stands_for().name); });
    for (const EventChannel* channel : channels) add_events(*channel);
    for (const SystemState* state : systems_to_store(core_)) {
      if (state->in_files || omissions_.program() != nullptr) add_system(*state);
    }
    const std::set<std::string> left_out = omissions_.left_out();
    saved_.left_out.assign(left_out.begin(), left_out.end());
    if (!saved_.systems.empty() || !saved_.events.empty() || !saved_.left_out.empty()) {
      const ComponentId id = ComponentId::of<SavedSchedule>();
      add_value(std::string(id.name()), id.name(), id.type(), &saved_);
    }
    return status_;
  }

 private:
  [[nodiscard]] bool has_simulating_reader(const EventChannel& channel) const {
    const EventChannel* real =
        omissions_.program() != nullptr ? find_event_channel(*omissions_.program(), *channel.type) : &channel;
    return real != nullptr && std::ranges::any_of(real->readers, &EventChannel::Reader::simulates);
  }

  void encode(std::string_view title, const TypeInfo& type, const void* values, std::size_t count, Bytes& out) {
    if (status_ && count != 0) status_ = encode_to_load(encoder_, title, type, values, count, out);
  }

  void verify(const Component& type, ByteSpan values, std::size_t count) {
    if (status_ && may_refuse_values(*type.type)) status_ = check_accepted(type, values, count);
  }

  void add_resource(std::string name, std::uint32_t type, ByteSpan bytes) {
    document_.resources.push_back({static_cast<std::uint32_t>(document_.components.size()), {bytes}});
    document_.components.push_back({std::move(name), type});
  }

  void add_value(std::string name, std::string_view title, const TypeInfo& type, const void* value) {
    Bytes& bytes = document_.buffers.emplace_back();
    encode(title, type, value, 1, bytes);
    add_resource(std::move(name), types_.add(type), bytes);
  }

  void add_events(const EventChannel& channel) {
    const Component& type = channel.type->stands_for();
    const std::size_t first = channel.read_by_all();
    const std::size_t published = channel.published.size() - first;
    const bool any_unread = published + channel.sent.size() != 0;
    // The first save shows the mistake, and not the rare one that meets an unread event.
    if ((!any_unread || omissions_.program() != nullptr) && !has_simulating_reader(channel)) return;
    if (!omissions_.admit(type, "the events of") || !any_unread) return;
    const EncodedType* unloaded = channel.type->encoded_type.get();
    if (status_) status_ = unloaded != nullptr ? unloaded->sound : check_makeable(type);

    Bytes& bytes = document_.buffers.emplace_back();
    put_varint(bytes, published + channel.sent.size());
    const std::size_t start = bytes.size();
    const auto add = [&](const std::byte* events, std::size_t count) {
      if (unloaded == nullptr) return encode(type.name, *type.type, events, count, bytes);
      for (const std::string& event : std::span(reinterpret_cast<const std::string*>(events), count)) {
        put_bytes(bytes, as_byte_span(event));
      }
    };
    add(channel.published.at(first), published);
    add(channel.sent.at(0), channel.sent.size());
    if (unloaded == nullptr) verify(type, ByteSpan(bytes).subspan(start), published + channel.sent.size());
    StoredType list;
    list.kind = TypeKind::vector;
    list.element = unloaded != nullptr ? types_.add(unloaded->schema, unloaded->number) : types_.add(*type.type);
    list.entry_size = 2 * type.type->size;
    document_.schema.types.push_back(std::move(list));
    add_resource(events_resource(type.name), static_cast<std::uint32_t>(document_.schema.types.size() - 1), bytes);

    SavedChannel& saved = saved_.events.emplace_back(SavedChannel{type.name, published, {}});
    for (const EventImage::Cursor& place : cursors_of(channel, first))
      saved.readers.push_back({place.name, place.cursor});
  }

  /// Returns the name of its resource, or nothing if it is left out.
  std::string add_local(const SystemState& state, const LocalValue& local) {
    if (local.data == nullptr || (local.id && omissions_.is_asked_for(*local.id.component()))) return {};
    std::string name = local_resource(locals_);
    if (local.decode != nullptr) {
      const auto& encoded = *static_cast<const StoredLocal*>(local.data.get());
      Bytes& bytes = document_.buffers.emplace_back();
      put_bytes(bytes, as_byte_span(encoded.bytes));
      add_resource(name, types_.add(*encoded.schema, encoded.type), bytes);
    } else if (local.type != nullptr && local.type->kind != TypeKind::opaque) {
      add_value(name, text("a Local of the system \"", state.name, "\""), *local.type, local.data.get());
      if (local.id.component()->kind != TypeKind::opaque) verify(*local.id.component(), document_.buffers.back(), 1);
    } else {
      omissions_.add_loss(text("the Local<", local.id.name(), "> of the system \"", state.name,
                               "\", which has no description (a Scratch needs none)"));
      return {};
    }
    ++locals_;
    return name;
  }

  void add_system(const SystemState& state) {
    const SystemImage image =
        image_of(state, Locals::borrowed, [&](const Component& type) { return !omissions_.holds(type.stands_for()); });
    SavedSystem saved{image.name, {}, {}, {}};
    std::ranges::transform(image.readers, std::back_inserter(saved.readers), saved_reader);
    std::ranges::transform(image.watches, std::back_inserter(saved.watches), saved_watch);
    for (const LocalValue& local : image.locals) saved.locals.push_back(add_local(state, local));
    document_.readers += saved.readers.size();
    document_.watches += saved.watches.size();
    saved_.systems.push_back(std::move(saved));
  }

  const Core& core_;
  Omissions& omissions_;
  SchemaBuilder& types_;
  Document& document_;
  Encoder encoder_{max_value_depth};
  SavedSchedule saved_;
  std::size_t locals_ = 0;
  Result<void> status_;
};

}  // namespace

Result<void> gather_schedule(const Core& core, Omissions& omissions, SchemaBuilder& types, Document& document) {
  return ScheduleGatherer(core, omissions, types, document).run();
}

}  // namespace quire::detail
