#pragma once

#include "codec/image.hpp"
#include "core/event_channels.hpp"

namespace quire::detail {

/// What the copies of one Snapshot share.
struct SnapshotData {
  Shared<WorldImage> image;
  /// Apart from the image, which the world may keep alive.
  EventState events;
  std::size_t copied_bytes;
};

}  // namespace quire::detail
