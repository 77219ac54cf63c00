#include "core/access/capture.hpp"

#include "core/storage/capture/entity_capture.hpp"
#include "core/storage/capture/link_capture.hpp"
#include "core/storage/capture/page_capture.hpp"
#include "core/storage/capture/pool_capture.hpp"
#include "core/storage/capture/resource_capture.hpp"
#include "core/structural/restore/baseline.hpp"
#include "core/structural/restore/snapshot_data.hpp"

namespace quire::detail {
namespace {

/// Calls `visit(component, holder)` for each type that has a value. The holder is an entity that has it, and null for a
/// resource.
template <class F>
void for_each_stored_type(const Core& core, F&& visit) {
  for (const auto& table : core.pages.tables.all()) {
    for (const std::uint32_t id : table->pages) {
      const Page& page = core.pages[id];
      const Column& column = *core.pages.column(id, *table->component);
      if (page.count_with(column) == 0) continue;
      visit(*table->component, page.ids[next_bit(page.rows_with(column), 0, page.used, true)]);
      break;
    }
  }
  for (const SparseSet* pool : core.pools.all()) {
    if (pool->size() != 0 && !pool->component().attributes.external) visit(pool->component(), pool->ids()[0]);
  }
  for (const SparseSet* pool : core.relations.values.all()) {
    if (pool->size() != 0)
      visit(pool->component(), (*core.relations.find(pool->component()))[pool->ids()[0].index()].ends[0]);
  }
  for (const Component* component : core.resources.all()) {
    if (!is_external_resource(*component)) visit(*component, Entity{});
  }
}

/// True if no value has a lifetime.
Result<bool> check_copyable(const Core& core) {
  bool plain = true;
  std::string refusal;
  for_each_stored_type(core, [&](const Component& component, Entity holder) {
    plain = plain && component.trivial;
    if (is_copyable(component) || !refusal.empty()) return;
    refusal = text("cannot take a snapshot of ", holder ? to_string(holder) : "a resource", ": ",
                   why_not_copyable(component), ". If it is no part of the simulation, describe it as quire::external");
  });
  if (!refusal.empty()) return Error(ErrorCode::not_copyable, refusal);
  return plain;
}

Shared<WorldImage> capture_world(const Core& core, const Baseline& base, bool plain, std::size_t& copied) {
  // The entities go first, before a copy constructor can spawn.
  return std::make_shared<WorldImage>(
      WorldImage{capture_entities(core.entities, base, copied), capture_pages(core, base, copied),
                 capture_pools(core.pools, base, &WorldImage::pools, copied), capture_groups(core.pools),
                 capture_links(core.relations, base, copied),
                 capture_pools(core.relations.values, base, &WorldImage::link_values, copied),
                 capture_resources(core.resources, base, copied), plain});
}

}  // namespace

std::size_t entity_count(const SnapshotData& snapshot) noexcept { return snapshot.image->entities.size; }
std::size_t copied_bytes(const SnapshotData& snapshot) noexcept { return snapshot.copied_bytes; }

Result<std::shared_ptr<const SnapshotData>> capture_snapshot(Core& core, CaptureOf what) {
  const bool whole = what == CaptureOf::everything;
  BaselineKeeper& keeper = BaselineKeeper::of(core);
  const std::scoped_lock lock(keeper.mutex);
  if (core.queue.busy()) {
    return Error(ErrorCode::busy, "cannot take a snapshot while a loop or a hook is running. Take it after the loop");
  }
  if (const Result<void> applied = core.systems.check_settled(); whole && !applied) {
    return Error(applied.error().code(), "cannot take a snapshot: " + applied.error().message());
  }
  if (const Result<void> remade = core.systems.check_externals_return(false); !remade) {
    return Error(remade.error().code(), "cannot take a snapshot: " + remade.error().message());
  }
  const Result<bool> plain = check_copyable(core);
  if (!plain) return plain.error();

  if (const Result<void> fetched = core.stale.try_refresh_all(); !fetched) {
    return Error(fetched.error().code(), "cannot take a snapshot: " + fetched.error().message());
  }
  Scope scope(core);
  Result<std::vector<EventImage>> events = whole ? capture_events(core.events) : std::vector<EventImage>();
  if (!events) return events.error();
  Result<std::vector<SystemImage>> systems = whole ? capture_systems(core) : std::vector<SystemImage>();
  if (!systems) return systems.error();
  // Closed first, so that what a copy constructor writes belongs to the next snapshot.
  Baseline next;
  BaselineKeeper::close_version(core, next);
  std::size_t copied = 0;
  next.image = capture_world(core, keeper.get(), *plain, copied);

  const auto data =
      std::make_shared<SnapshotData>(SnapshotData{next.image, *std::move(events), *std::move(systems),
                                                  core.lineage.current(), copied, core.observers.snapshot_token()});
  listen_for_unloads(*data);
  keeper.set(std::move(next), core.entities);
  scope.finish();
  return std::shared_ptr<const SnapshotData>(data);
}

void drop_last_snapshot(Core& core) { BaselineKeeper::of(core).let_go(); }

}  // namespace quire::detail
