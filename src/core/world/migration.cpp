#include "core/world/migration.hpp"

#include <algorithm>
#include <deque>

#include "core/access/capture.hpp"
#include "core/access/changes.hpp"
#include "core/access/links.hpp"
#include "core/types/encoding/decode.hpp"
#include "core/types/encoding/encode.hpp"
#include "core/world/core.hpp"
#include "core/world/index_state.hpp"
#include "core/world/waiting_systems.hpp"

namespace quire::detail {

namespace {

/// The entities that have the component, after a null one if it is a resource.
std::vector<Entity> holders_of(const Core& core, const Component& component) {
  std::vector<Entity> holders(core.resources.find(component) != nullptr ? 1 : 0);
  if (const SparseSet* pool = core.pools.find(component)) {
    holders.insert(holders.end(), pool->ids(), pool->ids() + pool->size());
  }
  const ColumnTable* table = core.pages.tables.find(component);
  std::vector<std::uint32_t> ids = table != nullptr ? table->pages : std::vector<std::uint32_t>();
  core.pages.sort(ids);
  for (const std::uint32_t id : ids) {
    const Page& page = core.pages[id];
    page.for_each_run(*core.pages.column(id, component), [&](std::uint32_t first, std::uint32_t count) {
      holders.insert(holders.end(), page.ids + first, page.ids + first + count);
    });
  }
  return holders;
}

const void* value_held(const Core& core, Entity holder, const Component& component) {
  return holder ? core.find(holder, component) : core.resources.find(component);
}

void give_value(World& world, Entity holder, const ComponentValue& value) {
  if (holder) {
    world.set(holder, ComponentValues(&value, 1));
  } else {
    world.set_resource(value);
  }
}

std::vector<LinkEnds> links_of(const Core& core, const Component& component) {
  return LinkView(core, component).in_order();
}

/// Moves the links of one relation to another. `value_of` gives the new value of each.
void move_links(Core& core, std::span<const LinkEnds> links, FunctionRef<ComponentValue(std::size_t)> value_of) {
  for (std::size_t i = 0; i < links.size(); ++i) relate_stored(core, links[i], value_of(i));
}

/// The events of a type that a reader may yet get, oldest first.
std::vector<const void*> unread_events(const Core& core, const Component& type) {
  std::vector<const void*> events;
  const EventChannel* channel = core.events.find(type);
  if (channel == nullptr) return events;
  for (std::size_t i = channel->read_by_all(); i < channel->published.size(); ++i) {
    events.push_back(channel->published.at(i));
  }
  for (std::size_t i = 0; i < channel->sent.size(); ++i) events.push_back(channel->sent.at(i));
  return events;
}

/// Replaces the unread events of one type with `made`, which has a value of another for each. The readers that are
/// awaited keep their places.
void move_events(Core& core, const Component& from, const Component& to, std::span<void* const> made) {
  if (!made.empty()) {
    const EventChannel& old = *core.events.find(from);
    const std::size_t first = old.read_by_all();
    EventChannel& channel = core.events.ensure(to);
    for (const auto& [name, cursor] : old.awaited) {
      channel.awaited.emplace(name, channel.published.size() + cursor - first);
    }
    for (std::size_t i = 0; i < made.size(); ++i) {
      (first + i < old.published.size() ? channel.published : channel.sent).move_in(made[i], 1);
    }
  }
  core.events.discard(from);
}

void encode_events(Core& core, const Component& component) {
  std::vector<std::string> kept;
  Encoder encoder;
  for (const void* event : unread_events(core, component)) {
    Bytes bytes;
    encoder.encode(*component.type, event, 1, bytes);
    kept.emplace_back(as_chars(bytes));
  }
  if (kept.empty()) return;
  std::vector<void*> made(kept.size());
  std::ranges::transform(kept, made.begin(), [](std::string& event) { return &event; });
  const auto type = std::make_shared<EncodedType>(*component.type);
  move_events(core, component, process().registry.encoded_form(component, type), made);
}

/// True of an external component for which the plugin has an on_remove hook. Without that, its values would leak.
bool is_freed_by(const Core& core, const Module& plugin, const Component& component) {
  Observed* observed = component.attributes.external ? core.observers.find(component) : nullptr;
  return observed != nullptr && std::ranges::any_of(observed->hooks_of(HookKind::remove), [&](const auto& hook) {
           return plugin.holds(hook->function.code());
         });
}

/// Runs a plugin's on_add hooks, and then its on_set hooks, for those of the sorted entities that have the components.
void announce_to(Core& core, const Module& plugin, std::span<const Entity> entities) {
  std::vector<Observed*> subjects;
  core.observers.for_each([&](Observed& observed) { subjects.push_back(&observed); });
  std::ranges::sort(subjects, {}, &Observed::rank);
  for (const HookKind kind : {HookKind::add, HookKind::set}) {
    for (Observed* observed : subjects) {
      // A copy, because a hook may connect and disconnect others.
      auto hooks = observed->hooks_of(kind);
      hooks.remove_if([&](const std::shared_ptr<Hook>& hook) { return !plugin.holds(hook->function.code()); });
      if (hooks.empty()) continue;
      for (const Entity holder : holders_of(core, *observed->component)) {
        if (!std::ranges::binary_search(entities, holder)) continue;
        core.observers.announce(holder, *observed->component, hooks);
      }
    }
  }
}

/// The values and the unread events of one component in one world, on their way to another.
class Transfer {
 public:
  Transfer(Core& core, const Component& from, const Component& to) : core_(core), from_(from), to_(to) {}

  /// Makes the new values, and changes nothing.
  Result<void> prepare() {
    // A type with no name is met at its first use, which may be anywhere. Its old values then stay.
    is_put_off_ = Task::sharing(core_) != nullptr || core_.queue.catch_up();
    if (is_put_off_ && to_.kind == TypeKind::opaque) return {};
    if (is_put_off_ && holders_of(core_, from_).empty() && links_of(core_, from_).empty()) return {};
    if (is_put_off_) {
      return Error(ErrorCode::busy, "a system, a loop or a hook is running. Load the plugin between ticks");
    }
    if (Result<void> checked = prepare_links(); !checked) return checked;
    // A file would not hold these either.
    if (from_.kind == TypeKind::opaque || to_.kind == TypeKind::opaque) return {};
    holders_ = holders_of(core_, from_);
    const std::vector<const void*> events = unread_events(core_, from_);
    has_link_values_ = !links_.empty() && (from_.size != 0 || to_.size != 0);
    if (holders_.empty() && events.empty() && !has_link_values_) return {};
    if (Result<void> checked = check_holders(); !checked) return checked;

    const auto old = from_.original != nullptr ? from_.encoded_type : std::make_shared<EncodedType>(*from_.type);
    if (!old->sound) return old->sound;
    Budget unlimited;
    DecodeRules rules;
    const bool may_lose = (to_.attributes.transient && !to_.attributes.lacks_store) || to_.attributes.external;
    rules.allow_loss = [may_lose](const std::string& /*path*/) { return may_lose; };
    Decoder decoder(old->schema, unlimited, std::move(rules));
    TypeMatch& match = decoder.match(old->number, *to_.type);
    Encoder encoder;
    Bytes bytes;
    std::vector<const void*> values(holders_.size());
    std::ranges::transform(holders_, values.begin(), [&](Entity holder) { return value_held(core_, holder, from_); });
    values.insert(values.end(), events.begin(), events.end());
    event_count_ = events.size();
    for (std::size_t i = 0; has_link_values_ && i < links_.size(); ++i)
      values.push_back(LinkView(core_, from_).value(links_[i].source, links_[i].target));
    for (const void* value : values) {
      bytes.clear();
      if (from_.original == nullptr) encoder.encode(*from_.type, value, 1, bytes);
      ByteReader in(from_.original != nullptr ? as_byte_span(*static_cast<const std::string*>(value)) : bytes);
      if (Result<void> read = decoder.decode(match, to_.name, in, add_default()); !read) return read;
    }
    return {};
  }

  void commit() {
    if (is_put_off_) return;
    std::vector<void*> events;
    events.reserve(event_count_);
    for (std::size_t i = 0; i < event_count_; ++i) events.push_back(values_[holders_.size() + i].get());
    move_events(core_, from_, to_, events);
    move_unnoticed(core_, [&] { move_values(); }, &from_, &to_);
    if (from_.original != nullptr) return;
    core_.pools.ungroup(from_);
    core_.plugins.note_replaced(from_);
    if (ColumnTable* table = core_.pages.tables.find(from_)) {
      table->replaced = true;
      core_.pages.tables.publish(*table);
    }
  }

 private:
  void move_values() {
    World& world = *core_.owner;
    for (std::size_t i = 0; i < holders_.size(); ++i) {
      give_value(world, holders_[i], ComponentValue::moved_from(to_.id(), values_[i].get()));
    }
    move_links(core_, links_, [&](std::size_t i) {
      return has_link_values_ ? ComponentValue::moved_from(to_.id(), values_[holders_.size() + event_count_ + i].get())
                              : ComponentValue::default_of(to_.id());
    });
    remove_values(core_, from_);
  }

  Result<void> prepare_links() {
    links_ = links_of(core_, from_);
    const Attributes& before = from_.stands_for().attributes;
    const bool is_stricter = (to_.attributes.exclusive && !before.exclusive) ||
                             (to_.attributes.acyclic && !before.acyclic) ||
                             (to_.attributes.symmetric && !before.symmetric);
    // An undescribed value has no fields to go by.
    const bool is_lost =
        (from_.kind == TypeKind::opaque || to_.kind == TypeKind::opaque) && (from_.size != 0 || to_.size != 0);
    if (links_.empty() || (!is_lost && !is_stricter)) return {};
    return Error(ErrorCode::would_lose_data, "it has links, which the new type may not take. Remove them first");
  }

  Result<void> check_holders() const {
    if (!to_.trivial && !to_.id().has_default()) {
      return Error(ErrorCode::incompatible, "it has no default value. Give it a constructor or quire::make_default");
    }
    if (holders_.empty()) return {};
    const bool for_resources_only = to_.attributes.resource_only || to_.described_as_relation();
    if ((holders_.back() && for_resources_only) || (!holders_.front() && to_.attributes.entity_only)) {
      return Error(ErrorCode::would_lose_data, "its attributes no longer allow it where it is. Remove it first");
    }
    return {};
  }

  void* add_default() {
    TemporaryValue& made = values_.emplace_back(*to_.type);
    if (to_.id().has_default()) {
      construct_default(to_, made.get());
    } else {
      std::memset(made.get(), 0, to_.type->size);
    }
    made.adopt();
    return made.get();
  }

  Core& core_;
  const Component& from_;
  const Component& to_;
  bool is_put_off_ = false;
  std::vector<Entity> holders_;
  /// For the holders, then the events, and then the links.
  std::deque<TemporaryValue> values_;
  std::size_t event_count_ = 0;
  std::vector<LinkEnds> links_;
  bool has_link_values_ = false;
};

/// The components whose values now belong to this one.
std::vector<const Component*> earlier_versions(const Component& component) {
  std::vector<const Component*> versions{component.encoded};
  for (const Component* other : component.namesakes) {
    const bool only_in_plugins = std::ranges::all_of(other->providers, &Provider::is_plugin);
    const bool is_replaced = other->providers.empty() ? other->declared_type != nullptr && other->declarations == 0
                                                      : only_in_plugins && other->spelling == component.spelling;
    if (!other->unloaded && (!is_replaced || !other->described || other->shared)) continue;
    versions.push_back(other->encoded);
    versions.push_back(other);
  }
  std::erase(versions, nullptr);
  return versions;
}

Result<void> check_unused(const Core& core, const Component& old) {
  const std::string* user = nullptr;
  UnloadListener::for_each([&](const UnloadListener::Owner& owner) {
    if (user == nullptr && owner.user_of) user = owner.user_of(core, old);
  });
  if (user == nullptr) return {};
  return Error(ErrorCode::busy,
               text("the system \"", *user, "\" still uses the old layout. Remove it first. If it is of a plugin that ",
                    "dlclose has left loaded, build that with -fno-gnu-unique or use load_plugin"));
}

}  // namespace

void encode_values(Core& core, const Component& component) {
  const std::vector<Entity> holders = holders_of(core, component);
  const std::vector<LinkEnds> links = links_of(core, component);
  if (holders.empty() && links.empty()) return;
  const Component& encoded = process().registry.encoded_form(component, std::make_shared<EncodedType>(*component.type));
  Encoder encoder;
  Bytes bytes;
  const auto move = [&] {
    for (const Entity holder : holders) {
      // A hook may have removed it.
      const void* value = value_held(core, holder, component);
      if (value == nullptr) continue;
      bytes.clear();
      encoder.encode(*component.type, value, 1, bytes);
      std::string kept(as_chars(bytes));
      give_value(*core.owner, holder, ComponentValue::moved_from(encoded.id(), &kept));
    }
    std::string kept;
    move_links(core, links, [&](std::size_t i) {
      bytes.clear();
      encoder.encode(*component.type, LinkView(core, component).value(links[i].source, links[i].target), 1, bytes);
      kept = as_chars(bytes);
      return ComponentValue::moved_from(encoded.id(), &kept);
    });
    remove_values(core, component);
  };
  move_unnoticed(core, move, &component, &encoded);
}

void remove_values(Core& core, const Component& component) {
  World& world = *core.owner;
  for (const LinkEnds& link : links_of(core, component)) world.unrelate(component.id(), link.source, link.target);
  if (Relation* relation = core.relations.find(component)) {
    Scope scope(core);
    relation->unlink_dormant();
    scope.finish();
  }
  for (const Entity holder : holders_of(core, component)) {
    if (holder) world.remove(holder, component.id());
  }
  // Last, because the destructors of the others may use it.
  if (core.resources.find(component) != nullptr) world.remove_resource(component.id());
}

Result<void> migrate(std::span<const Component* const> components) {
  Registry& registry = process().registry;
  const auto hold = registry.hold();
  std::deque<Transfer> transfers;
  Result<void> status;
  const auto prepare = [&](const Component& to) {
    for (const Component* from : earlier_versions(to)) {
      UnloadListener::for_each([&](const UnloadListener::Owner& owner) {
        if (!status || owner.core == nullptr || registry.current(to, owner.core->plugins.copy()) != &to) return;
        status = check_unused(*owner.core, *from);
        if (status && owner.core->plugins.may_hold(*from)) {
          status = transfers.emplace_back(*owner.core, *from, to).prepare();
        }
      });
    }
  };
  for (const Component* component : components) {
    prepare(*component);
    // Parked values come back with their original, though the new version may never name Parked<T>.
    const auto was_parked = [](const Component* version) { return version->parked != nullptr; };
    if (component->described && (was_parked(component) || std::ranges::any_of(component->namesakes, was_parked))) {
      if (const Component& parked = registry.parked_form(*component); parked.spelling.empty()) prepare(parked);
    }
    if (status) continue;
    const bool is_loss = status.error().code() == ErrorCode::would_lose_data;
    return Error(status.error().code(),
                 text("the values of ", component->name,
                      " cannot be carried over to the plugin's new version: ", status.error().message(),
                      is_loss ? ". Remove the values before the reload, or describe how they migrate" : ""));
  }
  for (Transfer& transfer : transfers) transfer.commit();
  return {};
}

Result<void> take_in(const Component& component) {
  if (!process().registry.any_stale()) return {};
  const Component* const arrival = &component;
  std::vector<const Component*>* arrivals = thread_state().arrivals;
  if (arrivals == nullptr) return migrate({&arrival, 1});
  if (std::ranges::count(*arrivals, arrival) == 0) arrivals->push_back(arrival);
  return {};
}

Result<void> migrate_after(FunctionRef<Result<void>()> load) {
  std::vector<const Component*> arrivals;
  {
    const OnExit done([outer = std::exchange(thread_state().arrivals, &arrivals)] { thread_state().arrivals = outer; });
    if (Result<void> loaded = load(); !loaded) return loaded;
  }
  return migrate(arrivals);
}

bool is_dropped_by(const Core& core, const Unload& unload, const Component& component) {
  if (std::ranges::count(unload.components, &component) == 0) return false;
  return Unload::fate_of(component) == Unload::Fate::dropped || is_freed_by(core, unload.module, component);
}

void set_up_plugin(Core& core, const Module& plugin, FunctionRef<void()> setup) {
  std::vector<const Component*>& dropped = core.plugins.dropped_externals;
  std::vector<Entity> before = dropped.empty() ? std::vector<Entity>() : core.entities.live();
  std::ranges::sort(before);
  setup();
  const auto is_back = [&](const Component* one) {
    return process().registry.current(*one, core.plugins.copy()) != nullptr;
  };
  if (core.queue.catch_up() || std::erase_if(dropped, is_back) == 0) return;
  keep_only_externals_of(core, [&] { announce_to(core, plugin, before); });
}

void release_plugin(Core& core, const Unload& unload) {
  // A world of the plugin's own copy of the library ends with the plugin.
  if (unload.module.holds(core.plugins.copy())) return;
  std::vector<const Component*> used = unload.components;
  std::erase_if(used, [&](const Component* component) { return !core.plugins.may_hold(*component); });
  const bool has_code = core.plugins.forget_code(unload.module);
  if (used.empty() && !has_code) return;
  if (core.queue.catch_up()) unload.refuse("a loop or a hook is running in a world that it has used");

  const auto remove = [&](Unload::Fate fate) {
    for (const Component* component : used) {
      if (Unload::fate_of(*component) != fate) continue;
      if (fate == Unload::Fate::encoded) encode_values(core, *component);
      remove_values(core, *component);
    }
  };
  std::vector<const Component*>& dropped = core.plugins.dropped_externals;
  for (const Component* component : used) {
    if (!component->attributes.external || !is_dropped_by(core, unload, *component)) continue;
    if (std::ranges::count(dropped, component) == 0) dropped.push_back(component);
    for (const Entity holder : holders_of(core, *component)) {
      if (holder) core.owner->remove(holder, component->id());
    }
  }
  // Its hooks see what is dropped, so that they can free what that stands for, and may then have added more.
  remove(Unload::Fate::dropped);
  core.observers.disconnect_from(unload.module);
  std::erase_if(core.indexes, [&](const std::shared_ptr<IndexState>& index) {
    const bool goes = unload.module.holds(index->key().identity) ||
                      std::ranges::count(unload.components, index->key().component.component()) != 0;
    if (goes) index->close();
    return goes;
  });
  remove(Unload::Fate::dropped);
  remove(Unload::Fate::encoded);
  for (const Component* component : used) {
    if (Unload::fate_of(*component) == Unload::Fate::encoded) encode_events(core, *component);
    if (unload.takes(*component)) core.events.discard(*component);
  }
  for (const auto& state : core.systems.awaited.states) detach_locals(state->stored_locals, unload);
  core.last_copy.reset();
  core.kept_states = {};
  if (core.rule_book.expired()) core.rule_book.reset();
}

}  // namespace quire::detail
