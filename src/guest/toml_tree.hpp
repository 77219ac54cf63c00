// A TOML document whose tables keep their written order.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quire::detail::manifests {

class Report;

struct Place {
  const std::string* file = nullptr;
  std::uint32_t line = 1;
  std::uint32_t column = 1;
};

struct Node {
  enum class Kind : std::uint8_t { table, array, string, integer, floating, boolean, date };

  Kind kind = Kind::table;
  /// Empty for the root and for the elements of an array.
  std::string key;
  Place key_place;
  Place place;

  std::string string;
  /// A boolean too.
  std::int64_t integer = 0;
  double floating = 0;
  std::vector<Node> children;

  /// Null unless this is a table with that key.
  [[nodiscard]] const Node* find(std::string_view wanted) const {
    for (const Node& child : children) {
      if (child.key == wanted) return &child;
    }
    return nullptr;
  }
};

/// Empty after it has reported an error. The tree points at `file`.
[[nodiscard]] std::optional<Node> parse_toml(std::string_view source, const std::string& file, Report& report);

}  // namespace quire::detail::manifests
