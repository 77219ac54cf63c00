#include "inspect/value.hpp"

#include <charconv>

#include "codec/walker.hpp"
#include "save/json_values.hpp"

namespace quire::detail::inspection {
namespace {

/// JsonEncoder marks a field that the JSON leaves out. Empty if it marked none.
std::string_view omitted_field(const Schema& before, const Schema& after) {
  for (std::size_t type = 0; type < before.types.size(); ++type) {
    const std::vector<StoredField>& fields = before.types[type].fields;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].omittable != after.types[type].fields[i].omittable) return fields[i].name;
    }
  }
  return {};
}

/// A key that a map anywhere in the value has twice, or nothing. Equal keys are neighbours in an encoding.
std::string repeated_key(const Encoded& value) {
  std::string found;
  std::optional<std::string_view> last_key;
  ByteReader in(value.bytes);
  const bool is_map = value.stored().kind == TypeKind::map;
  if (is_map) in.varint();
  const std::byte* entry = in.rest().data();
  for_each_part(value, [&](std::string_view step, const Encoded& part) {
    const std::string_view key = as_chars({entry, part.bytes.data()});
    entry = part.bytes.data() + part.bytes.size();
    found = is_map && std::exchange(last_key, key) == key ? excerpt(step) : repeated_key(part);
    return found.empty();
  });
  return found;
}

/// A line number says nothing about text of one line.
Error without_line(const Error& error, std::string_view json) {
  constexpr std::string_view first_line = "line 1, ";
  if (json.find('\n') != std::string_view::npos || !error.message().starts_with(first_line)) return error;
  return {error.code(), error.message().substr(first_line.size())};
}

}  // namespace

const StoredType& Encoded::stored() const noexcept {
  const StoredType& own = (*schema)[type];
  return own.kind == TypeKind::duration ? (*schema)[own.element] : own;
}

std::size_t for_each_part(const Encoded& value, FunctionRef<bool(std::string_view, const Encoded&)> visit) {
  const StoredType& type = value.stored();
  if (type.kind < TypeKind::structure) return 0;
  Budget unlimited;
  Walker walker(*value.schema, unlimited);
  ByteReader in(value.bytes);
  const auto next = [&](std::uint32_t part) { return Encoded{value.schema, part, walker.next(part, in)}; };

  if (type.kind == TypeKind::structure) {
    std::size_t present = 0;
    for (const StoredField& field : type.fields) {
      if (field.omittable && !in.flag()) continue;
      ++present;
      if (!visit(field.name, next(field.type))) return type.fields.size();
    }
    return present;
  }
  if (type.kind == TypeKind::variant) {
    const StoredField& held = type.fields[Walker::read_alternative(type, in)];
    visit(held.name, next(held.type));
    return 1;
  }
  const std::size_t count = walker.read_length(type, in);
  for (std::size_t i = 0; i < count; ++i) {
    std::string step = text(i);
    if (type.kind == TypeKind::map) step = json_of(next(type.key), max_shown_string).value_or(text("long key ", step));
    if (!visit(step, next(type.element))) break;
  }
  return count;
}

Result<Encoded> part_at(Encoded value, Path path) {
  for (const std::string& wanted : path) {
    std::optional<Encoded> found;
    for_each_part(value, [&](std::string_view step, const Encoded& part) {
      if (step == wanted) found = part;
      return !found;
    });
    if (!found) return Error(ErrorCode::not_found, text("it has no part \"", excerpt(wanted), "\""));
    value = *found;
  }
  return value;
}

std::optional<std::size_t> element_number(std::string_view step) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(step.data(), step.data() + step.size(), number);
  return error == std::errc{} && end == step.data() + step.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::string> json_of(const Encoded& value, std::size_t max_size, std::optional<std::size_t> indent) {
  // The walk pays for empty structures, which take no bytes and yet are printed.
  Budget budget(max_size);
  ByteReader walked(value.bytes);
  if (value.bytes.size() > max_size || !Walker(*value.schema, budget).skip(value.type, 1, walked)) return std::nullopt;
  std::string json;
  ByteReader in(value.bytes);
  print_json(*value.schema, value.type, in, indent, json);
  return json;
}

Result<Bytes> replace_part(const Encoded& value, Path path, std::string_view json, std::string_view place) {
  const Result<Encoded> part = part_at(value, path);
  if (!part) return located(place, part.error());
  Budget budget(max_edit_memory);
  const Result<JsonTree> tree = JsonTree::parse(json, budget);
  if (!tree) return located(place, tree.error());

  const auto start = static_cast<std::size_t>(part->bytes.data() - value.bytes.data());
  Bytes whole;
  put_bytes(whole, value.bytes.first(start));
  Schema schema = *value.schema;
  JsonEncoder encoder(schema, 0, budget);
  if (const Result<void> encoded = encoder.encode(part->type, tree->root(), place, whole); !encoded) {
    return without_line(encoded.error(), json);
  }
  if (encoder.changed_schema()) {
    return Error(ErrorCode::invalid_argument,
                 text(place, ": the field \"", omitted_field(*value.schema, schema), "\" is missing"));
  }
  if (const std::string key = repeated_key({&schema, part->type, ByteSpan(whole).subspan(start)}); !key.empty()) {
    return Error(ErrorCode::invalid_argument, text(place, ": the key ", key, " is there twice"));
  }
  put_bytes(whole, value.bytes.subspan(start + part->bytes.size()));

  Walker walker(schema, budget);
  ByteReader in(whole);
  if (!walker.skip(value.type, 1, in)) return located(place, walker.error());
  return whole;
}

Json ValueTrees::tree(std::string_view step, const Encoded& value) {
  constexpr std::ptrdiff_t node_size = 48;
  const StoredType& type = value.stored();
  const std::string_view type_name = type.members.empty() ? kind_name(type.kind, type.least_size) : "enum";
  room_ -= node_size + std::ssize(step);
  if (type.kind < TypeKind::structure) {
    if (const std::optional<std::string> json = json_of(value, max_shown_string)) {
      room_ -= std::ssize(*json);
      return Json::object({{"step", step}, {"type", type_name}, {"json", *json}});
    }
    const std::string_view chars = ByteReader(value.bytes).string();
    return Json::object({{"step", step}, {"type", type_name}, {"start", shortened(chars, 80)}, {"size", chars.size()}});
  }

  JsonArray parts;
  const std::size_t size = for_each_part(value, [&](std::string_view inner, const Encoded& part) {
    if (room_ <= 0 || (type.kind != TypeKind::structure && parts.size() == elements_)) return false;
    parts.push_back(tree(inner, part));
    return true;
  });
  return Json::object({{"step", step}, {"type", type_name}, {"size", size}, {"parts", parts}});
}

}  // namespace quire::detail::inspection
