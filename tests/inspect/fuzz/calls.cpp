#include <cstdint>
#include <string>

#include "inspect/fuzz/checks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // The first byte picks a sound call, and the second where the rest is written over it, so no corpus is needed.
  if (size < 2) return 0;
  std::string input(fuzz::seed_calls[data[0] % fuzz::seed_calls.size()]);
  const std::string_view rest(reinterpret_cast<const char*>(data) + 2, size - 2);
  fuzz::check_call(input.replace(data[1] % input.size(), data[0] < 128 ? rest.size() : 0, rest));
  return 0;
}
