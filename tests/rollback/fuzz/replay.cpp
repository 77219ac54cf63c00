#include <cstdint>

#include "rollback/fuzz/checks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::check_replay(std::as_bytes(std::span(data, size)));
  return 0;
}
