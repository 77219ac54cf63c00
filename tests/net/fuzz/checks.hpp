// What the fuzz targets do with an input. They abort if a promise is broken.
#pragma once

#include <cstddef>
#include <span>

namespace fuzz {

/// An input is a list of edits to the packets of a recorded session, whose checksums are then mended.
/// Returns how many packets were refused.
std::size_t check_client(std::span<const std::byte> input);
std::size_t check_server(std::span<const std::byte> input);

}  // namespace fuzz
