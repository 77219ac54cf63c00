#include "guest/suggestion.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/support.hpp"

namespace quire::detail {
namespace {

/// How many characters must be inserted, dropped or replaced.
std::size_t edits_between(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  constexpr std::size_t longest_name = 200;
  if (name.empty() || name.size() > longest_name) return {};
  const std::string as_last_segment = text("::", name);
  std::size_t fewest = std::min<std::size_t>(3, (name.size() + 2) / 3) + 1;
  std::string_view best;
  for (const std::string_view candidate : candidates) {
    std::size_t edits = fewest;
    if (candidate.ends_with(as_last_segment)) {
      edits = 1;
    } else if (candidate.size() < name.size() + fewest && name.size() < candidate.size() + fewest) {
      edits = edits_between(name, candidate);
    }
    if (edits >= fewest) continue;
    fewest = edits;
    best = candidate;
  }
  return best.empty() ? std::string() : text(". Did you mean \"", best, "\"?");
}

}  // namespace quire::detail
