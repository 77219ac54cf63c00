// What must hold of any input. A check that fails aborts.
#pragma once

#include <cstddef>
#include <span>

namespace fuzz {

/// True if the file loaded.
bool check_file(std::span<const std::byte> file);
/// Checks the input as it is, and then its body behind a right header and checksum, which a fuzzer would never find.
bool check_binary(std::span<const std::byte> input);

}  // namespace fuzz
