// A keyframe is a binary save from which a simulation goes on exactly as from a snapshot. Beside all that a file holds,
// it has the transient types, and the arrangement of the pages as the resource "quire::arrangement".
#pragma once

#include "core/types/encoding/budget.hpp"
#include "core/types/encoding/bytes.hpp"
#include "quire/codec/snapshot.hpp"

namespace quire::detail {

struct Batch;

/// A new world that is as a snapshot of `program` has it, with none of its systems and hooks.
[[nodiscard]] Result<World> world_at(const World& program, const Snapshot& snapshot);
/// The keyframe of one of a world's snapshots. An error that names each type that it cannot hold.
[[nodiscard]] Result<Bytes> write_keyframe(const World& program, const Snapshot& snapshot);
/// A copy of `program` that is as the keyframe has it, for a snapshot. Resources keep the members that they skip, and
/// those that are transient or undescribed stay unless the keyframe has them. `memory_limit` is as in LoadOptions.
[[nodiscard]] Result<World> read_keyframe(const World& program, ByteSpan keyframe, std::uint64_t memory_limit);

/// As load_memory, for a world that has no hooks.
Result<void> load_keyframe(World& world, ByteSpan keyframe, std::uint64_t memory_limit);
/// Moves the arrangement from among a keyframe's staged resources to Batch::arrangement.
Result<void> stage_arrangement(Batch& batch, Budget& budget);

}  // namespace quire::detail
