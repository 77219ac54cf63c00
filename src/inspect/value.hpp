// Encoded values, their parts, and how the page sees them. A world and a file look the same from here.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "codec/bytes.hpp"
#include "codec/schema.hpp"
#include "inspect/reply.hpp"
#include "quire/core/detail/function.hpp"

namespace quire::detail::inspection {

inline constexpr std::size_t max_shown_string = 4096;
inline constexpr std::uint64_t max_edit_memory = 64 << 20;

/// Leads to a part of a value. A step is the name of a field or an alternative, an element's number, or a map's key as
/// JSON.
using Path = std::span<const std::string>;

/// A checked value. It owns nothing.
struct Encoded {
  const Schema* schema = nullptr;
  std::uint32_t type = 0;
  ByteSpan bytes;

  /// A duration is its count.
  [[nodiscard]] const StoredType& stored() const noexcept;
};

/// Calls `visit(step, part)` until it is false. Returns how many parts there are.
std::size_t for_each_part(const Encoded& value, FunctionRef<bool(std::string_view, const Encoded&)> visit);
/// The error `not_found` if the value has no such part.
[[nodiscard]] Result<Encoded> part_at(Encoded value, Path path);
/// Empty for a step that is not a number.
[[nodiscard]] std::optional<std::size_t> element_number(std::string_view step);

/// Empty if the encoding is longer than `max_size`.
[[nodiscard]] std::optional<std::string> json_of(const Encoded& value, std::size_t max_size,
                                                 std::optional<std::size_t> indent = {});
/// The encoding of `value` with one part replaced by what the JSON says. Errors start with `place`.
[[nodiscard]] Result<Bytes> replace_part(const Encoded& value, Path path, std::string_view json,
                                         std::string_view place);

/// Makes the trees that the page shows. Numbers are text in them, since JavaScript would round those of 64 bits.
class ValueTrees {
 public:
  /// Shows this many elements of each list.
  explicit ValueTrees(std::size_t elements) noexcept : elements_(elements) {}

  [[nodiscard]] Json tree(std::string_view step, const Encoded& value);

 private:
  std::size_t elements_;
  /// About the bytes that all trees together may still take.
  std::ptrdiff_t room_ = 512 << 10;
};

}  // namespace quire::detail::inspection
