#include "inspect/filter.hpp"

#include <algorithm>
#include <charconv>
#include <compare>

#include "core/numbers.hpp"
#include "save/json_scalars.hpp"

namespace quire::detail::inspection {
namespace {

constexpr std::size_t comparison_work = 8;

/// Empty unless all of the literal is such a number.
template <class Number>
std::optional<std::partial_ordering> order_as(Number value, std::string_view literal) {
  Number other{};
  const auto [end, error] = std::from_chars(literal.data(), literal.data() + literal.size(), other);
  if (error != std::errc{} || end != literal.data() + literal.size()) return std::nullopt;
  return value <=> other;
}

/// In the value's own type where the literal fits that, so that 0.1 equals the float 0.1 and large ids stay exact.
template <class Number>
std::optional<std::partial_ordering> order_number(Number value, std::string_view literal) {
  const auto exact = order_as(value, literal);
  return exact ? exact : order_as(static_cast<double>(value), literal);
}

std::optional<std::partial_ordering> order_of(const Encoded& value, std::string_view literal) {
  const ByteSpan bytes = value.bytes;
  const std::vector<StoredMember>& members = value.stored().members;
  if (const auto member = std::ranges::find(members, literal, &StoredMember::name); member != members.end()) {
    if (value.stored().kind != TypeKind::signed_integer)
      return load_unsigned(bytes.data(), bytes.size()) <=> member->bits;
    return load_signed(bytes.data(), bytes.size()) <=> load_signed(&member->bits, bytes.size());
  }
  switch (value.stored().kind) {
    case TypeKind::boolean:
      if (literal != "true" && literal != "false") return std::nullopt;
      return (bytes[0] != std::byte{0}) <=> (literal == "true");
    case TypeKind::signed_integer:
      return order_number(load_signed(bytes.data(), bytes.size()), literal);
    case TypeKind::unsigned_integer:
      return order_number(load_unsigned(bytes.data(), bytes.size()), literal);
    case TypeKind::floating:
      return bytes.size() == sizeof(float) ? order_number(load_as<float>(bytes.data()), literal)
                                           : order_number(load_as<double>(bytes.data()), literal);
    case TypeKind::entity: {
      const std::optional<Entity> other = literal == "null" ? Entity{} : parse_entity(literal);
      if (!other) return std::nullopt;
      return load_as<std::uint64_t>(bytes.data()) <=> other->bits();
    }
    case TypeKind::string:
      return ByteReader(bytes).string() <=> literal;
    default:
      return std::nullopt;
  }
}

/// A step that a structure's type lacks is a mistake. One that a list or a map lacks only fails to match.
Result<void> check_path(const Test& test, const Encoded& whole) {
  const StoredType* type = &whole.stored();
  for (const std::string& step : test.path) {
    const auto field = std::ranges::find(type->fields, step, &StoredField::name);
    if (field == type->fields.end() && !type->has_element()) {
      std::string message = text(test.spelling, ": there is no field \"", excerpt(step), "\"");
      for (const StoredField& other : type->fields) {
        message += text(&other == type->fields.data() ? ", only " : ", ", other.name);
      }
      return Error(ErrorCode::invalid_argument, shortened(message, 400));
    }
    type = &(*whole.schema)[field != type->fields.end() ? field->type : type->element];
  }
  return {};
}

Result<bool> compare(const Test& test, Subject& subject, Entity entity, std::size_t& work) {
  work += comparison_work;
  const Result<Encoded> part = subject.read(entity, test.kind, test.path);
  if (!part) {
    const Result<Encoded> whole = subject.read(entity, test.kind, {});
    if (!whole) return located(test.spelling, whole.error());
    work += (4 * comparison_work) + (whole->bytes.size() / 16);
    if (const Result<void> checked = check_path(test, *whole); !checked) return checked.error();
    return false;
  }

  // What holds one value stands for it, so `name = "ship"` needs no field.
  Encoded value = *part;
  while (value.stored().kind == TypeKind::optional || value.stored().fields.size() == 1) {
    const std::size_t parts = for_each_part(Encoded(value), [&](std::string_view, const Encoded& only) {
      value = only;
      return true;
    });
    if (parts == 0) return false;
  }
  work += value.bytes.size() / 16;

  const std::optional<std::partial_ordering> order = order_of(value, test.literal);
  if (!order) {
    const StoredType& type = value.stored();
    if (!type.members.empty()) {
      return Error(ErrorCode::invalid_argument,
                   text(test.spelling, " is an enum with no member \"", excerpt(test.literal), "\""));
    }
    return Error(ErrorCode::invalid_argument,
                 type.kind >= TypeKind::structure
                     ? text(test.spelling, " has several parts. Name one of them after a dot")
                     : text(test.spelling, " is of type ", kind_name(type.kind, type.least_size),
                            ", and cannot be compared with \"", excerpt(test.literal), "\""));
  }
  const std::string_view symbol = test.comparison;
  if (symbol == "!=") return !std::is_eq(*order);
  return (symbol[0] == '<' && std::is_lt(*order)) || (symbol[0] == '>' && std::is_gt(*order)) ||
         (symbol.back() == '=' && std::is_eq(*order));
}

}  // namespace

std::vector<KindId> Filter::columns() const {
  std::vector<KindId> kinds;
  for (const std::vector<Test>& term : terms) {
    for (const Test& test : term) {
      const bool absent = test.negated && test.comparison.empty();
      if (!absent && std::ranges::find(kinds, test.kind) == kinds.end()) kinds.push_back(test.kind);
    }
  }
  return kinds;
}

Result<bool> Filter::matches(Subject& subject, Entity entity, std::size_t& work) const {
  for (const std::vector<Test>& term : terms) {
    bool passed = false;
    for (auto test = term.begin(); test != term.end() && !passed; ++test) {
      ++work;
      bool holds = subject.has(entity, test->kind);
      if (holds && !test->comparison.empty()) {
        const Result<bool> compared = compare(*test, subject, entity, work);
        if (!compared) return compared;
        holds = *compared;
      }
      passed = holds != test->negated;
    }
    if (!passed) return false;
  }
  return true;
}

}  // namespace quire::detail::inspection
