#pragma once

#include "core/storage/capture/image.hpp"
#include "core/types/registry/process.hpp"
#include "core/types/registry/unload.hpp"
#include "core/world/event_rewind.hpp"
#include "core/world/system_rewind.hpp"

namespace quire::detail {

/// What the copies of one Snapshot share.
struct SnapshotData {
  Shared<WorldImage> image;
  /// Events and systems are kept apart from the image, which the world may keep alive.
  std::vector<EventImage> events;
  std::vector<SystemImage> systems;
  std::uint64_t lineage;
  std::size_t copied_bytes;
  /// From Observers::snapshot_token.
  std::shared_ptr<const void> token;
  /// The name of a component whose values it had to destroy because their plugin was unloaded.
  std::string lost{};
  /// Null if it holds nothing that needs a type's code.
  std::unique_ptr<UnloadListener> unload_listener{};
  std::uint64_t serial = next_serial();
};

/// Makes a new snapshot let go of a plugin's values when that is unloaded.
void listen_for_unloads(SnapshotData& snapshot);
/// An error that names the component if a plugin or a mod has left the snapshot behind.
Result<void> check_not_stale(const SnapshotData& snapshot, const Core& core);

}  // namespace quire::detail
