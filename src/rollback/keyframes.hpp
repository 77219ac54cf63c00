// The world at one tick, for a peer that joins late and for a replay.
#pragma once

#include "quire/codec/snapshot.hpp"
#include "rollback/input_codec.hpp"

namespace quire::detail::rolling {

struct Keyframe {
  Tick tick = 0;
  std::uint64_t checksum = 0;
  Bytes bytes{};
};

/// A snapshot that makes `program` as the keyframe has it. An error if that is not the world that it was made from.
[[nodiscard]] Result<Snapshot> snapshot_of(const World& program, const Keyframe& keyframe, std::uint64_t memory_limit);

}  // namespace quire::detail::rolling
