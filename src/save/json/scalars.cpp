#include "save/json/scalars.hpp"

#include <charconv>
#include <cmath>
#include <limits>

#include <cerrno>
#include <clocale>
#include <cstdlib>
#include "core/base/utf8.hpp"
#include "core/types/encoding/convert_number.hpp"
#include "core/types/numbers.hpp"
#include "save/json/writer.hpp"

namespace quire::detail {
namespace {

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;

template <class Number, class... Base>
void print_digits(Number number, std::string& out, Base... base) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number, base...).ptr);
}

template <class Float>
void print_real(BitsOf<Float> bits, std::string& out) {
  const auto number = std::bit_cast<Float>(bits);
  if (bits == std::bit_cast<BitsOf<Float>>(std::numeric_limits<Float>::quiet_NaN())) {
    out += "\"nan\"";
  } else if (std::isnan(number)) {
    out += "\"nan:";
    print_digits(bits, out, 16);
    out += '"';
  } else if (std::isinf(number)) {
    out += number < 0 ? "\"-inf\"" : "\"inf\"";
  } else {
    const std::size_t start = out.size();
    print_digits(number, out);
    // Other tools would take it for an integer, and lose the sign of a zero.
    if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
  }
}

template <class Float>
bool encode_real(const JsonValue& value, Bytes& out) {
  using Limits = std::numeric_limits<Float>;
  std::optional<Float> number;
  if (value.kind == JsonKind::number) number = parse_all<Float>(value.chars);
  if (value.chars == "inf") number = Limits::infinity();
  if (value.chars == "-inf") number = -Limits::infinity();
  if (value.chars == "nan") number = Limits::quiet_NaN();
  if (number) {
    put_fixed(out, *number);
    return true;
  }
  const auto bits =
      value.chars.starts_with("nan:") ? parse_all<BitsOf<Float>>(value.chars.substr(4), 16) : std::nullopt;
  if (!bits || !std::isnan(std::bit_cast<Float>(*bits))) return false;
  put_fixed(out, *bits);
  return true;
}

bool encode_integer(const NumberType& type, const JsonValue& value, Bytes& out) {
  if (value.kind != JsonKind::number) return false;
  std::uint64_t bits = 0;
  bool fits = false;
  if (const auto positive = parse_all<std::uint64_t>(value.chars)) {
    fits = convert_number({TypeKind::unsigned_integer, 8}, &*positive, type, &bits);
  } else if (const auto negative = parse_all<std::int64_t>(value.chars)) {
    fits = convert_number({TypeKind::signed_integer, 8}, &*negative, type, &bits);
  } else if (const auto real = parse_all<double>(value.chars)) {
    // From here up, a double may have been rounded from another whole number.
    fits = std::abs(*real) < 0x1p53 && convert_number({TypeKind::floating, 8}, &*real, type, &bits);
  }
  put_bytes(out, &bits, type.size);
  return fits;
}

bool encode_entity(const JsonValue& value, Bytes& out) {
  std::optional<Entity> entity = value.chars == "null" ? Entity{} : parse_entity(value.chars);
  if (const std::optional<std::uint64_t> bits = parse_unsigned(value)) entity = Entity::from_bits(*bits);
  if (entity) put_fixed(out, entity->bits());
  return entity.has_value();
}

void print_text(std::string_view chars, std::string& out) {
  if (is_utf8(chars)) {
    print_quoted(chars, out);
    return;
  }
  std::string hex;
  for (const char letter : chars) hex += {hex_digits[(letter >> 4) & 15], hex_digits[letter & 15]};
  out += Json::object({{"hex", hex}}).text();
}

bool encode_text(const JsonValue& value, Bytes& out) {
  if (value.kind == JsonKind::string) {
    put_string(out, value.chars);
    return true;
  }
  const JsonValue* hex = value.size == 1 ? value.find("hex") : nullptr;
  if (hex == nullptr || hex->kind != JsonKind::string || hex->chars.size() % 2 != 0) return false;
  put_varint(out, hex->chars.size() / 2);
  for (std::size_t at = 0; at < hex->chars.size(); at += 2) {
    const auto byte = parse_all<std::uint8_t>(hex->chars.substr(at, 2), 16);
    if (!byte) return false;
    put_fixed(out, *byte);
  }
  return true;
}

}  // namespace

void print_scalar(const StoredType& type, ByteReader& in, std::string& out) {
  if (type.kind == TypeKind::string) {
    print_text(in.string(), out);
    return;
  }
  const ByteSpan bytes = in.take(type.least_size);
  const std::uint64_t bits = load_unsigned(bytes.data(), bytes.size());
  if (const StoredMember* member = type.member(bits)) {
    print_quoted(member->name, out);
  } else if (type.kind == TypeKind::boolean) {
    out += bits != 0 ? "true" : "false";
  } else if (type.kind == TypeKind::signed_integer) {
    print_digits(load_signed(bytes.data(), bytes.size()), out);
  } else if (type.kind == TypeKind::floating && bytes.size() == sizeof(float)) {
    print_real<float>(static_cast<std::uint32_t>(bits), out);
  } else if (type.kind == TypeKind::floating) {
    print_real<double>(bits, out);
  } else if (type.kind == TypeKind::entity && bits >> 48 == 0) {
    print_quoted(to_string(Entity::from_bits(bits)), out);
  } else {
    print_digits(bits, out);
  }
}

bool encode_scalar(const StoredType& type, const JsonValue& value, Bytes& out, std::string* expected) {
  const auto expect = [&](const auto&... parts) {
    if (expected != nullptr) *expected = text(parts...);
    return false;
  };
  switch (type.kind) {
    case TypeKind::boolean:
      put_varint(out, value.chars == "true" ? 1 : 0);
      return value.kind == JsonKind::boolean || expect("true or false");
    case TypeKind::floating:
      return (type.least_size == sizeof(float) ? encode_real<float>(value, out) : encode_real<double>(value, out)) ||
             expect("a number that fits ", kind_name(type.kind, static_cast<std::size_t>(type.least_size)),
                    R"(, "inf", "-inf" or "nan")");
    case TypeKind::entity:
      return encode_entity(value, out) || expect("an entity such as \"7v0\", or null");
    case TypeKind::string:
      return encode_text(value, out) || expect("a string");
    default:
      return encode_integer({type.kind, static_cast<std::size_t>(type.least_size)}, value, out) ||
             expect("a whole number that fits ", kind_name(type.kind, static_cast<std::size_t>(type.least_size)),
                    type.least_size == 8 ? " (from 2^53 up, without a point or an exponent)" : "");
  }
}

std::optional<Entity> parse_entity(std::string_view chars) {
  const std::size_t mark = chars.find('v');
  if (mark == std::string_view::npos) return std::nullopt;
  const auto index = parse_all<std::uint32_t>(chars.substr(0, mark));
  const auto generation = parse_all<std::uint32_t>(chars.substr(mark + 1));
  if (!index || !generation || *index > Entity::max_index || *generation > Entity::max_generation) return std::nullopt;
  return Entity::from_parts(*index, *generation);
}

std::optional<std::uint64_t> parse_unsigned(const JsonValue& value) {
  Bytes bytes;
  if (!encode_integer({TypeKind::unsigned_integer, sizeof(std::uint64_t)}, value, bytes)) return std::nullopt;
  return load_as<std::uint64_t>(bytes.data());
}

#ifdef QUIRE_PARSES_REALS_WITH_STRTOD

template <class Real>
static std::optional<Real> parse_real(std::string_view chars, Real (*parse)(const char*, char**, locale_t)) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string whole(chars);
  char* end = nullptr;
  errno = 0;
  const Real number = parse(whole.c_str(), &end, plain);
  const bool fits = errno != ERANGE || (number != 0 && std::isfinite(number));
  return fits && !whole.empty() && end == whole.data() + whole.size() ? std::optional(number) : std::nullopt;
}

template <>
std::optional<float> parse_all<float>(std::string_view chars) {
  return parse_real(chars, strtof_l);
}
template <>
std::optional<double> parse_all<double>(std::string_view chars) {
  return parse_real(chars, strtod_l);
}

#endif

}  // namespace quire::detail
