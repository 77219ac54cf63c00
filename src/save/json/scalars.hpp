// How the text form spells numbers, entities and strings. Each reads back to the same bits.
#pragma once

#include <charconv>
#include <optional>
#include <string>

#include "core/types/encoding/bytes.hpp"
#include "core/types/encoding/schema.hpp"
#include "save/json/tree.hpp"

namespace quire::detail {

/// Empty unless all of the text is such a number.
template <class Number, class... Base>
std::optional<Number> parse_all(std::string_view chars, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(chars.data(), chars.data() + chars.size(), number, base...);
  return error == std::errc{} && end == chars.data() + chars.size() ? std::optional(number) : std::nullopt;
}

// Before its version 20, libc++ has no from_chars for floating point.
#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 200000
#define QUIRE_PARSES_REALS_WITH_STRTOD
template <>
std::optional<float> parse_all<float>(std::string_view chars);
template <>
std::optional<double> parse_all<double>(std::string_view chars);
#endif

/// Prints the next value, which is of a primitive type or an enum.
void print_scalar(const StoredType& type, ByteReader& in, std::string& out);
/// Appends the encoding. False if the JSON is not a value of that primitive type; `expected` then gets what would be.
[[nodiscard]] bool encode_scalar(const StoredType& type, const JsonValue& value, Bytes& out,
                                 std::string* expected = nullptr);

/// Reads "7v2".
[[nodiscard]] std::optional<Entity> parse_entity(std::string_view chars);
[[nodiscard]] std::optional<std::uint64_t> parse_unsigned(const JsonValue& value);

}  // namespace quire::detail
