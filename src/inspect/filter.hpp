// The queries that people type, such as `position !frozen burning|stunned health.hp < 20`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/subject.hpp"

namespace quire::detail::inspection {

inline constexpr std::size_t max_query_size = 4096;
inline constexpr std::size_t max_query_tests = 64;

/// That an entity has a component, and perhaps that a part of it compares so with a literal.
struct Test {
  KindId kind = 0;
  bool negated = false;
  std::vector<std::string> path{};
  /// One of = != < <= > >=, or empty.
  std::string comparison{};
  /// A string's contents, or else as it was typed.
  std::string literal{};
  /// As it was typed, for messages.
  std::string spelling{};
};

struct Filter {
  /// An entity matches if it passes one test of each term.
  std::vector<std::vector<Test>> terms;

  /// Errors give the column.
  [[nodiscard]] static Result<Filter> parse(std::string_view query, const std::vector<Kind>& kinds);

  /// The components that a match may have, each once, in the order named.
  [[nodiscard]] std::vector<KindId> columns() const;
  /// Adds to `work` about what it cost, in checks of one component. An error if a comparison makes no sense.
  [[nodiscard]] Result<bool> matches(Subject& subject, Entity entity, std::size_t& work) const;
};

}  // namespace quire::detail::inspection
