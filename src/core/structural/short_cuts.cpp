// The commonest structural calls, in a world that is not busy. Where the types are trivial and nothing observes them,
// they only copy bytes and flip bits. Anything else goes on to world_changes.cpp.

#include "core/structural/row_changes.hpp"
#include "quire/core/world.hpp"

namespace quire {

using namespace detail;

namespace {

bool is_idle(const Core* core) noexcept { return core != nullptr && core->view.depth() == 0; }

SparseSet* plain_pool(Core* core, const Bundle& bundle) noexcept {
  SparseSet* pool = is_idle(core) ? core->pools.find_lone(bundle) : nullptr;
  return pool != nullptr && pool->plain() ? pool : nullptr;
}

/// Where to write a row's value, which it then has. Null unless the component is plain and its page has an entry for
/// it.
[[gnu::always_inline]] inline std::byte* open_slot(Core& core, const ColumnIndex& index, Location location) noexcept {
  const ColumnEntry& entry = index.slot(page_of(location));
  if (entry.page != page_of(location) || !index.plain) return nullptr;
  Page& page = core.pages[page_of(location)];
  const std::uint32_t row = row_of(location);
  std::byte* const slot = entry.values + (row * index.table->size);
  if (!entry.has(row)) {
    core.pages.set_present(page, const_cast<std::uint64_t*>(entry.mask), *index.table, row, true);
  } else {
    entry.versions[row >> chunk_bits] = core.version;
  }
  return slot;
}

/// A removal must look at the parked form too, if the world has ever had that.
bool may_be_parked(const Core& core, const Component& component) noexcept {
  const Component* parked = component.parked.load(std::memory_order_relaxed);
  return parked != nullptr && core.pages.tables.find(*parked) != nullptr;
}

bool is_plain_to_remove(const Core& core, const ColumnIndex& index) noexcept {
  return index.plain && !may_be_parked(core, *index.table->component);
}

/// Removes a value that has a lifetime or an observer, from a column that has a mask.
[[gnu::noinline]] Removal remove_in_place(Core& core, Entity entity, const ColumnIndex& index, Location row) {
  const ColumnEntry& entry = index.slot(page_of(row));
  if (entry.page != page_of(row) || entry.mask == core.pages.tables.all_rows()) return Removal::not_short;
  const ColumnTable& table = *index.table;
  if (may_be_parked(core, *table.component)) return Removal::not_short;
  if (!entry.has(row)) return Removal::absent;
  std::byte* const value = entry.values + (row_of(row) * table.size);
  auto* const mask = const_cast<std::uint64_t*>(entry.mask);
  at_once(core, [&] {
    core.observers.run_hooks(HookKind::remove, entity, table.observed, value);
    core.pages.set_present(core.pages[page_of(row)], mask, table, row_of(row), false);
    if (table.observed != nullptr) table.observed->membership_changed(entity);
    destroy(*table.component, value);
  });
  return Removal::done;
}

[[gnu::always_inline]] inline Removal remove_from_row(Core& core, const ColumnIndex& index,
                                                      Location location) noexcept {
  if (!is_plain_to_remove(core, index)) return Removal::not_short;
  const ColumnEntry& entry = index.slot(page_of(location));
  if (entry.page != page_of(location)) return index.incomplete ? Removal::not_short : Removal::absent;
  if (entry.mask == core.pages.tables.all_rows()) return Removal::not_short;
  if (!entry.has(row_of(location))) return Removal::absent;
  core.pages.set_present(core.pages[page_of(location)], const_cast<std::uint64_t*>(entry.mask), *index.table,
                         row_of(location), false);
  return Removal::done;
}

[[gnu::noinline]] bool clear_plain_masks(const Page& page, std::uint32_t row) noexcept {
  const auto is_plain = [](const Column& column) {
    return column.component().trivial && column.table->observed == nullptr;
  };
  if (!std::ranges::all_of(page.guests(), is_plain)) return false;
  PageStore::clear_masks(page, row);
  return true;
}

/// False, with nothing done, if the despawn needs more than the entity's page and record.
[[gnu::always_inline]] inline bool despawn_plain(Core& core, Entity entity) noexcept {
  Record* record = core.entities.find_plain(entity, Record::in_pools | Record::rewound);
  if (record == nullptr) return false;
  const Location location = record->location;
  Page& page = core.pages[page_of(location)];
  if (!page.archetype->trivial || page.archetype->observed) return false;
  if (page.masks != 0 && !clear_plain_masks(page, row_of(location))) return false;
  core.entities.release_plain(entity, *record);
  core.pages.vacate(page, location);
  return true;
}

/// False, with nothing done, if the despawn has to do with pools, links or on_remove.
[[gnu::noinline]] bool despawn_in_place(Core& core, Entity entity) {
  Record* record = core.entities.find_plain(entity, Record::in_pools);
  if (record == nullptr || core.observers.any_hooks(HookKind::remove) || core.queue.guard != nullptr) return false;
  at_once(core, [&] { erase_row(core, entity, *record); });
  return true;
}

[[gnu::noinline]] void* set_in_loop(Core& core, Entity entity, const ColumnIndex& index, Location location, bool adds) {
  if (index.table == nullptr || !may_queue_short(core)) return nullptr;
  const Component& component = *index.table->component;
  if (core.pages.value(location, component) != nullptr && !core.queue.has_waiting(entity))
    return open_slot(core, index, location);
  return core.queue.push_short(adds ? CommandKind::add : CommandKind::set, entity, &component);
}

[[gnu::noinline]] Removal remove_in_loop(Core& core, Entity entity, const ColumnIndex& index, Location location) {
  if (!is_plain_to_remove(core, index) || !may_queue_short(core)) return Removal::not_short;
  const bool present = core.pages.value(location, *index.table->component) != nullptr;
  if (present || core.queue.has_waiting(entity))
    core.queue.push_short(CommandKind::remove, entity, index.table->component);
  return present ? Removal::done : Removal::absent;
}

}  // namespace

void Queue::apply_short() noexcept {
  for (; next_short_ != short_.size(); ++next_short_, ++applied_) {
    const ShortCommand& command = short_[next_short_];
    const Record* record = core_.entities.find(command.entity);
    if (record == nullptr || page_of(record->location) == 0) return;
    if (command.kind == CommandKind::despawn) {
      if (!despawn_plain(core_, command.entity)) return;
      continue;
    }
    const ColumnIndex& index = core_.pages.tables.index(*command.component);
    if (command.kind == CommandKind::remove) {
      if (remove_from_row(core_, index, record->location) == Removal::not_short) return;
      continue;
    }
    std::byte* slot = open_slot(core_, index, record->location);
    if (slot == nullptr) return;
    copy_small(slot, static_cast<const std::byte*>(command.value), index.table->size);
  }
}

Entity World::try_spawn_plain(const Bundle& bundle, void** places) {
  if (!is_idle(core_) || bundle.any_pooled) return {};
  Core& core = *core_;
  const SpawnPlan& plan = core.archetypes.spawn_plan(bundle);
  const std::uint32_t id = plan.target->open_page;
  if (id == 0 || plan.target->observed) return {};

  Page& page = core.pages[id];
  const std::uint32_t row = page.first_free_row();
  const Entity entity = core.entities.create(location_of(id, row));
  const Column* const columns = page.columns;
  for (const SpawnPlan::Item& item : plan.items) *places++ = columns[item.column].data + (row * item.size);
  core.pages.occupy(page, row, entity);
  return entity;
}

Entity World::spawn_bundle(const Bundle& bundle, const ComponentValue* values) {
  if (!is_idle(core_) || bundle.any_pooled || bundle.has_needs) return spawn_any(bundle, values);
  Core& core = *core_;
  const Entity entity = core.entities.create(0);
  at_once(core, [&] {
    bool made = false;
    const OnExit undo([&] {
      if (!made) unspawn(core, entity);
    });
    place_paged(core, entity, bundle, values, Insertion::set, &made);
  });
  return entity;
}

bool World::despawn(Entity entity) {
  return (is_idle(core_) && (despawn_plain(*core_, entity) || despawn_in_place(*core_, entity))) || despawn_any(entity);
}

bool World::set_bundle(Entity entity, const Bundle& bundle, const ComponentValue* values) {
  const Record* record =
      is_idle(core_) && bundle.size() == 1 && !bundle.has_needs ? core_->entities.find(entity) : nullptr;
  const auto insert = [&] {
    return insert_in_place(*core_, entity, record->location, *values, Insertion::set, nullptr);
  };
  return (record != nullptr && at_once(*core_, insert)) || set_any(entity, bundle, values);
}

void* World::try_set_paged(Entity entity, std::uint32_t key, bool adds) {
  const Record* record = core_ != nullptr ? core_->entities.find(entity) : nullptr;
  if (record == nullptr) return nullptr;
  const ColumnIndex& index = core_->view.index(key);
  if (!is_idle(core_)) return set_in_loop(*core_, entity, index, record->location, adds);
  return open_slot(*core_, index, record->location);
}

void* World::try_set_pooled(Entity entity, const Bundle& bundle) noexcept {
  SparseSet* pool = plain_pool(core_, bundle);
  Record* record = pool != nullptr ? core_->entities.find(entity) : nullptr;
  if (record == nullptr) return nullptr;
  core_->entities.flag(entity, *record, Record::in_pools);
  return pool->try_set(entity);
}

bool World::remove_bundle(Entity entity, const Bundle& bundle) {
  SparseSet* pool = bundle.lone_pooled != nullptr ? plain_pool(core_, bundle) : nullptr;
  return pool != nullptr ? pool->erase_plain(entity) : remove_any(entity, bundle);
}

Removal World::try_remove_paged(Entity entity, std::uint32_t key) {
  const Record* record = core_ != nullptr ? core_->entities.find(entity) : nullptr;
  if (record == nullptr) return Removal::not_short;
  const ColumnIndex& index = core_->view.index(key);
  if (!is_idle(core_)) return remove_in_loop(*core_, entity, index, record->location);
  return index.plain ? remove_from_row(*core_, index, record->location)
                     : remove_in_place(*core_, entity, index, record->location);
}

}  // namespace quire
