// What the fuzz targets do with an input. They abort if a promise is broken.
#pragma once

#include <cstddef>
#include <span>

namespace fuzz {

/// An input is a list of edits to the packets of a match, whose checks are then mended. Returns how many were refused.
std::size_t check_session(std::span<const std::byte> input);
/// An input is a list of edits to the blocks of a replay file, whose checks are then mended.
void check_replay(std::span<const std::byte> input);

}  // namespace fuzz
