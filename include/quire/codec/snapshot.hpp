#pragma once

#include <cstddef>
#include <memory>

#include "quire/core/error.hpp"
#include "quire/core/world.hpp"

namespace quire {
namespace detail {
struct SnapshotData;
}

/// All that decides a world's future, as it was at one moment. It never changes, may outlive its world, and is cheap
/// to copy. Any number of threads may restore one, each into its own world.
class Snapshot {
 public:
  /// Holds nothing, and is `false`: an unused place in a ring.
  Snapshot() = default;

  explicit operator bool() const noexcept { return data_ != nullptr; }
  /// How many entities it holds.
  [[nodiscard]] std::size_t size() const noexcept;
  /// The bytes of ids, values and links that taking it copied. It shares the rest with earlier snapshots.
  [[nodiscard]] std::size_t copied_bytes() const noexcept;

 private:
  friend Result<Snapshot> snapshot(const World& world);
  friend Result<void> restore(World& world, const Snapshot& snapshot);

  std::shared_ptr<const detail::SnapshotData> data_;
};

/// Copies the chunks of 256 rows that were written since the world's last snapshot or restore, and shares the others.
/// It holds the readers' places and the Local values of the simulating systems too, and nothing that is external.
///
/// An error that names the type if a component, a resource, an unread event or a Local cannot be copied. It is `busy`
/// while a loop or a hook of the world is running, on any thread, or a simulating system's commands are waiting.
Result<Snapshot> snapshot(const World& world);

/// Makes the world as the snapshot has it, rewriting only the chunks that differ. The same calls then give the same
/// values, ids and order of visits as they did after the snapshot. Pointers to components are no longer good.
///
/// Simulating systems go back to where they were. Other change readers are told what differs. on_remove sees the old
/// world and the other hooks the finished one; all that they do to it is undone, except to external types. If a copy or
/// on_remove throws, nothing is restored.
///
/// An error, with nothing changed, inside a loop or a hook, for an empty snapshot, and for one of a world that has
/// another index range.
Result<void> restore(World& world, const Snapshot& snapshot);

/// A world of trivially copyable types keeps its last snapshot alive, so that the next is cheap even if the caller has
/// dropped that one. This lets go of it.
void drop_snapshot_cache(World& world);

}  // namespace quire
