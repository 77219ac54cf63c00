// Capture: copies of a whole world, or of a tree of its entities. Each store copies and puts back its own state.
#pragma once

#include <memory>

#include "quire/core/world.hpp"

namespace quire::detail {

struct SnapshotData;

enum class CaptureOf : std::uint8_t {
  everything,
  /// No events and no state of systems, so it can be taken between two systems. It is only for looking at.
  values,
};

/// All that decides the world's future. It shares the chunks that were not written since the last capture or restore.
[[nodiscard]] Result<std::shared_ptr<const SnapshotData>> capture_snapshot(Core& core,
                                                                           CaptureOf what = CaptureOf::everything);
/// Makes the world as the snapshot has it. After an error nothing has changed.
Result<void> restore_snapshot(Core& core, std::shared_ptr<const SnapshotData> snapshot);
/// Runs code that calls hooks, and undoes what a restore would undo of its own hooks' work. The world is not busy.
void keep_only_externals_of(Core& core, FunctionRef<void()> hooks);
[[nodiscard]] std::size_t entity_count(const SnapshotData& snapshot) noexcept;
/// What capturing it had to copy.
[[nodiscard]] std::size_t copied_bytes(const SnapshotData& snapshot) noexcept;
/// From now on the world's last snapshot lives only as long as its owners.
void drop_last_snapshot(Core& core);

/// Prefab::capture of only the components and relations that `keep` accepts. Descendants need ChildOf to be one.
[[nodiscard]] Result<Prefab> capture_prefab(const World& world, Entity root, FunctionRef<bool(ComponentId)> keep);

/// Calls `visit(id, values)` for each of a prefab's entities, the root first, with the id that it had.
void for_each_model(const Prefab& prefab, FunctionRef<void(Entity, ComponentValues)> visit);
/// Calls `visit(source, target, value)` for each of a prefab's links, in the order in which they were made.
void for_each_link(const Prefab& prefab, FunctionRef<void(Entity, Entity, const ComponentValue&)> visit);
/// The components of a prefab's root.
[[nodiscard]] const Bundle& root_bundle(const Prefab& prefab);
/// An error that names the component if a plugin has left the prefab behind.
Result<void> check_not_stale(const Prefab& prefab, const Core& core);

}  // namespace quire::detail
