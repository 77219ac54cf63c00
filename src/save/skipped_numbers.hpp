// A snapshot holds the members that descriptions skip. Those that are plain numbers mean the same in another process,
// so a keyframe holds them too, as the resource "quire::skipped".
#pragma once

#include "quire/core/world.hpp"

namespace quire::detail {

/// Gives the world that resource, unless it would be empty.
void pack_skipped_numbers(World& world);
/// Takes the resource of a world that has just been loaded, and writes the numbers back unnoticed.
Result<void> unpack_skipped_numbers(World& world);

}  // namespace quire::detail
