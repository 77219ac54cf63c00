// What core does for the cluster beside the calls of core/access.
#pragma once

#include <cstdint>

#include "core/access/system_state.hpp"

namespace quire::detail {

/// Puts the change readers and watches of a state at the places of an image that was taken of it, and uses those up.
void go_to_places(SystemState& state, SystemImage& image);
/// Orders the sources of each target by their keys, and leaves the order of each source's targets. It runs no hooks,
/// and counts as no change. The relation has been used, and the world is not busy.
void sort_sources(Core& core, const Component& tag, FunctionRef<std::uint64_t(Entity)> key_of);

}  // namespace quire::detail
