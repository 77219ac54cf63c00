#include "guest/codegen/text.hpp"

#include <cmath>
#include <limits>

#include "core/types/numbers.hpp"
#include "core/types/visit.hpp"
#include "guest/manifest/types.hpp"

namespace quire::detail::manifests {
namespace {

/// U+202A to U+202E and U+2066 to U+2069 can make code show in another order than it is compiled in.
bool starts_with_direction_mark(std::string_view prose) {
  const std::string_view character = prose.substr(0, 3);
  return (character >= "\xE2\x80\xAA" && character <= "\xE2\x80\xAE") ||
         (character >= "\xE2\x81\xA6" && character <= "\xE2\x81\xA9");
}

std::string string_literal(std::string_view string) {
  std::string literal = "::std::string(\"";
  for (const char letter : string) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ' || code >= 0x7F) {
      literal += text("\\", code >> 6, (code >> 3) & 7, code & 7);
    } else {
      if (letter == '"' || letter == '\\' || letter == '?') literal += '\\';
      literal += letter;
    }
  }
  return text(literal, "\", ", string.size(), ")");
}

std::string float_literal(const TypeInfo& layout, const void* value) {
  const bool single = layout.size == sizeof(float);
  const double number = load_floating(value, layout.size);
  if (!std::isfinite(number)) {
    return text(std::signbit(number) ? "-" : "", "::std::numeric_limits<", single ? "float" : "double",
                ">::", std::isnan(number) ? "quiet_NaN()" : "infinity()");
  }
  std::string digits;
  print_value(layout, value, digits);
  return text(digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", single ? "f" : "");
}

/// What goes between the braces of an element's type.
std::string initializers(const TypeInfo& layout, const void* value) {
  std::string list;
  if (layout.kind == TypeKind::floating) return float_literal(layout, value);
  if (layout.kind == TypeKind::unsigned_integer) return text(load_unsigned(value, layout.size), "U");
  if (layout.kind == TypeKind::signed_integer) {
    const std::int64_t number = load_signed(value, layout.size);
    return number == std::numeric_limits<std::int64_t>::min() ? text(number + 1, " - 1") : text(number);
  }
  for (std::size_t i = 0; i < layout.length; ++i) {
    const void* element = static_cast<const std::byte*>(value) + (i * layout.element->size);
    list += text(i == 0 ? "" : ", ", initializers(*layout.element, element));
  }
  return list;
}

std::string element_type(const manifest::Type& type, std::string_view enum_name) {
  if (type.enumeration) return std::string(enum_name);
  const std::string_view plain = find_builtin(type.name)->cpp_name;
  return plain.empty() ? text("::quire::manifest::", type.name) : std::string(plain);
}

std::string element_value(const manifest::Type& type, const void* value, std::string_view enum_name) {
  const TypeInfo& layout = element_layout(type);
  if (layout.kind == TypeKind::boolean) return load_as<bool>(value) ? "true" : "false";
  if (layout.kind == TypeKind::string) return string_literal(*static_cast<const std::string*>(value));
  if (layout.kind == TypeKind::floating) return float_literal(layout, value);
  return text(element_type(type, enum_name), "{", initializers(layout, value), "}");
}

}  // namespace

std::string comment_line(std::string_view prose) {
  std::string line;
  for (std::size_t i = 0; i < prose.size(); ++i) {
    const auto code = static_cast<unsigned char>(prose[i]);
    if (starts_with_direction_mark(prose.substr(i))) {
      i += 2;
    } else {
      line += code < ' ' || code == 0x7F ? ' ' : prose[i];
    }
  }
  line.erase(line.find_last_not_of(' ') + 1);
  // Either ending would join the next line to the comment.
  if (line.ends_with('\\') || line.ends_with("?\?/")) line += " .";
  return line;
}

std::string cpp_comment(std::string_view prose, std::string_view indent) {
  std::string comment;
  while (!prose.empty()) {
    const std::size_t end = std::min(prose.find('\n'), prose.size());
    const std::string line = comment_line(prose.substr(0, end));
    comment += text(indent, line.empty() ? "///" : "/// ", line, "\n");
    prose.remove_prefix(std::min(end + 1, prose.size()));
  }
  return comment;
}

std::string cpp_type(const manifest::Type& type, std::string_view enum_name) {
  std::string element = element_type(type, enum_name);
  if (type.container == manifest::Container::none) return element;
  return text("::std::", type.container == manifest::Container::vector ? "vector<" : "optional<", element, ">");
}

std::string cpp_value(const manifest::Type& type, const void* value, std::string_view enum_name) {
  if (type.container == manifest::Container::none) return element_value(type, value, enum_name);
  const TypeInfo& layout = *type.layout;
  std::string list;
  const auto append = [&](const void* element) {
    list += text(list.empty() ? "" : ", ", element_value(type, element, enum_name));
  };
  if (layout.kind == TypeKind::custom) {
    for (const bool bit : *static_cast<const std::vector<bool>*>(value)) append(&bit);
  } else {
    const CompoundValue elements(DescribedValue(layout, value));
    for (std::size_t i = 0; i < elements.size; ++i) append(elements[i].data);
  }
  return text(cpp_type(type, enum_name), "{", list, "}");
}

}  // namespace quire::detail::manifests
