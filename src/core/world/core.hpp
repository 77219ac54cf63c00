#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>

#include "core/access/world_ref.hpp"
#include "core/observe/observed_stores.hpp"
#include "core/query/open_loops.hpp"
#include "core/query/plan_cache.hpp"
#include "core/types/registry/task.hpp"
#include "core/types/registry/unload.hpp"
#include "core/world/event_channels.hpp"
#include "core/world/lineage.hpp"
#include "core/world/queue.hpp"
#include "core/world/system_states.hpp"
#include "quire/core/world.hpp"

namespace quire::detail {

class IndexState;
class NameIndex;

/// All the parts of a world. It stays at one address when the World moves. Other modules know it only by name.
struct Core final : ObservedStores {
  /// With `shared`, it takes its memory from there in place of the options', so that the two can swap their stores.
  Core(World& world, const WorldOptions& options, Memory* shared = nullptr);
  ~Core();

  void column_wanted(const Component& component) override;
  void archetype_made(Archetype& archetype) override;
  void pool_made(SparseSet& pool) override;

  /// How often a snapshot was restored.
  std::uint64_t restores = 0;
  Cause cause = Cause::call;
  Queue queue;
  EventChannels events;
  PlanCache plans;
  OpenLoops loops;
  SystemStates systems;
  /// The last temporary change reader that each range-for has run outside a system.
  std::map<LoopKey, std::shared_ptr<QueryState>> loop_cursors;
  /// Null until World::find is first called.
  std::unique_ptr<NameIndex> names;
  /// What `names` points at, for threads that only read.
  std::atomic<NameIndex*> ready_names = nullptr;
  /// Guards the making of `names` and of `indexes`.
  std::mutex indexes_mutex;
  /// A system that shares the world has called World::find, and so could not make the index.
  bool wants_names = false;
  /// In the order made. Use it under `indexes_mutex`.
  std::vector<std::shared_ptr<IndexState>> indexes;
  /// What World::record has called each set of components that it has met. Use it under `mutex`.
  std::map<std::vector<const Component*>, std::uint32_t> archetype_numbers;
  Lineage lineage;
  /// By index, the components that have ever had a page, a pool or a resource here, or were listed in a loaded file.
  IdMap<const Component*> used_types;
  std::shared_ptr<Anchor> anchor;
  /// The BaselineKeeper, once there has been a snapshot or a restore.
  std::shared_ptr<void> last_copy;
  /// By KeptFor.
  std::array<std::shared_ptr<void>, 2> kept_states;
  /// Belongs to the scene module: the rules that the world has.
  std::weak_ptr<void> rule_book;
  /// Where par_each runs outside a system, or null for the pool that the process shares.
  Executor* executor = nullptr;
  /// Last, so that an unload finds the rest whole.
  UnloadListener unload_listener;
};

[[nodiscard]] inline Core& core_of(const Plan& plan) { return plan.live_stores().whole; }
/// How many sets of paged components the entities have.
[[nodiscard]] std::size_t count_archetypes(const Core& core);
/// A failure if the query belongs to another world.
Plan& plan_of(const Core& core, const QueryHandle& query);

}  // namespace quire::detail
