#pragma once

#include "codec/image.hpp"
#include "core/event_rewind.hpp"
#include "core/system_rewind.hpp"

namespace quire::detail {

/// What the copies of one Snapshot share.
struct SnapshotData {
  Shared<WorldImage> image;
  /// These two are apart from the image, which the world may keep alive.
  std::vector<EventImage> events;
  std::vector<SystemImage> systems;
  std::uint64_t lineage;
  std::size_t copied_bytes;
};

}  // namespace quire::detail
