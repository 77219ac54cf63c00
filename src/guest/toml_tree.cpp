#include "guest/toml_tree.hpp"

#include <algorithm>
#include <tuple>

#include "guest/manifest_report.hpp"

// A private copy of toml++, under a name that cannot meet the copy that a game has built with other settings.
#define toml quire_toml  // NOLINT(readability-identifier-naming)
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
// Some malformed keys break its assertions on their way to a proper error. With NDEBUG those become assumptions.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

namespace quire::detail::manifests {
namespace {

/// The index of the last character of the string that opens at `first`.
std::size_t end_of_string(std::string_view source, std::size_t first) {
  const char quote = source[first];
  const std::string fence(source.substr(first, 3) == std::string(3, quote) ? 3 : 1, quote);
  std::size_t at = first + fence.size();
  while (at < source.size() && !source.substr(at).starts_with(fence))
    at += quote == '"' && source[at] == '\\' ? 2U : 1U;
  if (fence.size() == 1 || at >= source.size()) return at;
  return std::min(source.find_first_not_of(quote, at), source.size()) - 1;
}

/// toml++ does not limit dotted keys, and destroys the tables that they make by recursion.
bool check_dotted_keys(std::string_view source, const std::string& file, Report& report) {
  std::size_t dots = 0;
  for (std::size_t at = 0; at < source.size(); ++at) {
    const char next = source[at];
    if (next == '"' || next == '\'') {
      at = end_of_string(source, at);
    } else if (next == '#') {
      at = std::min(source.find('\n', at), source.size()) - 1;
    } else if (next == '\n' || next == ',' || next == '=') {
      dots = 0;
    } else if (next == '.' && ++dots == max_depth) {
      const auto line = static_cast<std::uint32_t>(std::ranges::count(source.substr(0, at), '\n') + 1);
      return report.fail(ErrorCode::limit_exceeded, {&file, line, 1}, "a key has more than ", max_depth, " parts");
    }
  }
  return true;
}

Place place_of(const toml::source_region& region, const std::string& file) {
  return {&file, std::max(region.begin.line, 1U), std::max(region.begin.column, 1U)};
}

bool convert(const toml::node& from, Node& node, const std::string& file, Report& report, std::size_t depth) {
  node.place = place_of(from.source(), file);
  if (depth > max_depth) {
    return report.fail(ErrorCode::limit_exceeded, node.place, "tables nest more than ", max_depth, " deep");
  }
  if (!report.spend(sizeof(Node), node.place)) return false;
  if (const toml::table* table = from.as_table()) {
    node.children.reserve(table->size());
    for (const auto& [key, value] : *table) {
      Node& child = node.children.emplace_back();
      child.key = key.str();
      child.key_place = place_of(key.source(), file);
      if (!convert(value, child, file, report, depth + 1)) return false;
    }
    std::ranges::sort(node.children, {},
                      [](const Node& child) { return std::pair(child.key_place.line, child.key_place.column); });
  } else if (const toml::array* array = from.as_array()) {
    node.kind = Node::Kind::array;
    node.children.reserve(array->size());
    for (const toml::node& element : *array) {
      if (!convert(element, node.children.emplace_back(), file, report, depth + 1)) return false;
    }
  } else if (const auto* string = from.as_string()) {
    node.kind = Node::Kind::string;
    node.string = string->get();
  } else if (const auto* integer = from.as_integer()) {
    node.kind = Node::Kind::integer;
    node.integer = integer->get();
  } else if (const auto* floating = from.as_floating_point()) {
    node.kind = Node::Kind::floating;
    node.floating = floating->get();
  } else if (const auto* boolean = from.as_boolean()) {
    node.kind = Node::Kind::boolean;
    node.integer = boolean->get() ? 1 : 0;
  } else {
    node.kind = Node::Kind::date;
  }
  return true;
}

}  // namespace

std::optional<Node> parse_toml(std::string_view source, const std::string& file, Report& report) {
  if (source.starts_with("\xFF\xFE") || source.starts_with("\xFE\xFF")) {
    report.fail(ErrorCode::corrupt, {&file}, "the file is UTF-16. Save it as UTF-8");
    return {};
  }
  if (!check_dotted_keys(source, file, report)) return {};
  const toml::parse_result parsed = toml::parse(source);
  if (!parsed) {
    report.fail(ErrorCode::corrupt, place_of(parsed.error().source(), file),
                "this is not valid TOML: ", parsed.error().description());
    return {};
  }
  Node root;
  if (!convert(parsed.table(), root, file, report, 0)) return {};
  root.key_place = {&file};
  return root;
}

}  // namespace quire::detail::manifests
