#include <cstdint>
#include <cstdlib>

#include "lua/fuzz/checks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Short enough that neither matcher meets its limit of depth, where the two may differ.
  constexpr std::size_t longest_pattern = 96;
  if (size < 2) return 0;
  const std::string_view rest(reinterpret_cast<const char*>(data) + 2, size - 2);
  const std::string_view pattern = rest.substr(0, data[0] % longest_pattern);
  const std::string_view replacement = rest.substr(pattern.size(), data[1] % 8);
  const auto [own, theirs] =
      lua_fuzz::match_both(rest.substr(pattern.size() + replacement.size()), pattern, replacement);
  if (own != theirs) std::abort();
  return 0;
}
