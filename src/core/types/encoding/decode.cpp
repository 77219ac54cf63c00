#include "core/types/encoding/decode.hpp"

#include "core/types/numbers.hpp"
#include "core/types/values.hpp"

namespace quire::detail {
namespace {

/// False if the type has no default constructor.
bool construct_blank(const TypeInfo& type, TemporaryValue& value) {
  if (type.lifetime.construct == nullptr) return false;
  type.lifetime.construct(type, value.get());
  value.adopt();
  return true;
}

constexpr std::string_view emptiness_reason = "it is empty, and the program's field is no longer optional";

std::string describe_number(const NumberType& number, const void* value) {
  TypeInfo type;
  type.kind = number.kind;
  type.size = number.size;
  std::string printed;
  print_value(type, value, printed);
  return printed;
}

}  // namespace

Decoder::Decoder(const Schema& schema, Budget& budget, DecodeRules rules)
    : schema_(schema),
      budget_(budget),
      rules_(std::move(rules)),
      walker_(schema, budget),
      matches_(schema, static_cast<bool>(rules_.map_entity)) {}

Result<void> Decoder::decode(TypeMatch& match, std::string_view name, ByteReader& in, void* value) {
  path_.assign(1, name);
  depth_ = 0;
  held_size_ = 0;
  if (!read(match, in, value)) return *std::exchange(error_, std::nullopt);
  return {};
}

bool Decoder::read(TypeMatch& match, ByteReader& in, void* value) {
  if (depth_ + schema_[match.from].height > max_value_depth) return refuse(too_deep_error());
  return convert(match, in, value) && (!in.failed() || refuse(malformed_value_error()));
}

bool Decoder::convert(TypeMatch& match, ByteReader& in, void* value) {
  using Way = TypeMatch::Way;
  const StoredType& old = schema_[match.from];
  switch (match.way) {
    case Way::verbatim: {
      const ByteSpan bytes = in.take(old.least_size);
      copy_small(static_cast<std::byte*>(value), bytes.data(), bytes.size());
      return true;
    }
    case Way::entity:
      *static_cast<Entity*>(value) = rules_.map_entity(Entity::from_bits(in.fixed<std::uint64_t>()));
      return true;
    case Way::string: {
      const std::string_view chars = in.string();
      if (!budget_.spend(chars.size())) return refuse(budget_.error());
      *static_cast<std::string*>(value) = chars;
      return true;
    }
    case Way::number:
      return read_number(match, in, value);
    case Way::enumeration:
      return read_enum(match, in, value);
    case Way::variant:
      return read_variant(match, in, value);
    case Way::structure:
      return read_structure(match, in, value);
    case Way::list:
      return read_list(match, in, value);
    case Way::map:
      return read_map(match, in, value);
    case Way::custom:
      return read_custom(match, in, value);
    case Way::wrap:
      return read_elements(match, match.from, 1, in, value);
    case Way::unwrap:
      return read_unwrapped(match, in, value);
    case Way::none:
      break;
  }
  const TypeInfo& wanted = match.to->kind == TypeKind::custom ? *match.to->element : *match.to;
  return drop(match.from, 1, in,
              text("its type has changed from ", kind_name(old.kind, static_cast<std::size_t>(old.least_size)), " to ",
                   kind_name(wanted.kind, wanted.size)));
}

bool Decoder::read_number(const TypeMatch& match, ByteReader& in, void* value) {
  const NumberType& from = match.old_number;
  const ByteSpan bytes = in.take(from.size);
  if (bytes.empty() || (from.kind == TypeKind::boolean && bytes[0] > std::byte{1})) {
    return refuse(malformed_value_error());
  }
  if (from == match.new_number) {
    copy_small(static_cast<std::byte*>(value), bytes.data(), bytes.size());
    return true;
  }
  return convert_number(from, bytes.data(), match.new_number, value) ||
         lose(path(),
              text("the value ", describe_number(from, bytes.data()), " would be narrowed to the ",
                   kind_name(match.new_number.kind, match.new_number.size), " ",
                   describe_number(match.new_number, value)),
              {match.from, bytes});
}

bool Decoder::read_enum(const TypeMatch& match, ByteReader& in, void* value) {
  const ByteSpan bytes = walker_.next(match.from, in);
  if (in.failed()) return refuse(malformed_value_error());
  const std::optional<std::string> loss = match.members->convert(bytes.data(), value);
  return !loss || lose(path(), *loss, {match.from, bytes});
}

bool Decoder::read_variant(TypeMatch& match, ByteReader& in, void* value) {
  const StoredType& type = schema_[match.from];
  const ByteReader start = in;
  const std::size_t index = Walker::read_alternative(type, in);
  if (in.failed()) return refuse(malformed_value_error());
  const StoredField& old = type.fields[index];
  const Field* alternative = match.fields[index];
  if (alternative == nullptr) {
    in = start;
    return drop(match.from, 1, in,
                text("the program's variant has no alternative \"", old.name, "\", so the value would be dropped. If ",
                     "that type was renamed, describe it with quire::formerly(\"", old.name, "\")"));
  }
  // An alternative that is already held keeps its skipped members, as any other field does.
  const ContainerAccess& access = *match.to->access;
  const auto new_index = static_cast<std::size_t>(alternative - match.to->fields.data());
  void* held = access.index(value) == new_index ? access.data(value) : access.emplace(value, new_index);
  if (held == nullptr) return refuse_for_lack_of_default();
  path_.emplace_back(old.name);
  ++depth_;
  const bool done = read(matches_.part(match, index, old.type, *alternative->type), in, held);
  --depth_;
  path_.pop_back();
  return done;
}

bool Decoder::read_structure(TypeMatch& match, ByteReader& in, void* value) {
  const StoredType& old = schema_[match.from];
  // A migration may read an old value into a scratch type, which has no version.
  if (old.version > match.version && (reads_ == nullptr || match.version != 0)) {
    return refuse({ErrorCode::too_new, text("it was saved at version ", old.version,
                                            ", which is newer than this program's version ", match.version)});
  }
  if (match.migrate) return read_and_migrate(match, in, value);
  for (std::size_t i = 0; i < old.fields.size(); ++i) {
    if (!read_field(match, i, in, value)) return false;
  }
  return true;
}

bool Decoder::read_field(TypeMatch& match, std::size_t index, ByteReader& in, void* value) {
  const StoredField& old = schema_[match.from].fields[index];
  if (old.omittable && !in.flag()) return true;
  const Field* field = match.fields[index];
  path_.emplace_back(old.name);
  ++depth_;
  const bool done = field != nullptr ? read(matches_.part(match, index, old.type, *field->type), in,
                                            static_cast<std::byte*>(value) + field->offset)
                                     : drop(old.type, 1, in, "the program has no such field, so it would be dropped");
  --depth_;
  path_.pop_back();
  return done;
}

bool Decoder::read_list(TypeMatch& match, ByteReader& in, void* value) {
  const StoredType& old = schema_[match.from];
  const ByteSpan start = in.rest();
  const std::size_t count = walker_.read_length(old, in);
  if (count == 0 && old.kind == TypeKind::optional && match.to->kind == TypeKind::array) {
    return in.failed() || lose(path(), emptiness_reason, {match.from, in.since(start)});
  }
  ++depth_;
  const bool done = read_elements(match, old.element, count, in, value);
  --depth_;
  return done;
}

bool Decoder::read_unwrapped(TypeMatch& match, ByteReader& in, void* value) {
  const ByteSpan start = in.rest();
  if (!in.flag()) return in.failed() || lose(path(), emptiness_reason, {match.from, in.since(start)});
  ++depth_;
  const bool done = read(matches_.part(match, 0, schema_[match.from].element, *match.to), in, value);
  --depth_;
  return done;
}

bool Decoder::read_elements(TypeMatch& match, std::uint32_t element, std::size_t count, ByteReader& in, void* value) {
  const TypeInfo& type = *match.to;
  const std::size_t stride = type.element->size;
  const std::size_t room = type.kind == TypeKind::array ? type.length : type.kind == TypeKind::optional ? 1 : count;
  const std::size_t kept = std::min(count, room);
  auto* first = static_cast<std::byte*>(value);
  if (type.kind != TypeKind::array) {
    if (!budget_.spend(kept, stride)) return refuse(budget_.error());
    type.access->clear(value);
    if (kept == 0) return true;
    if (type.access->resize == nullptr) return refuse_for_lack_of_default();
    type.access->resize(value, kept);
    first = static_cast<std::byte*>(type.access->data(value));
  }

  TypeMatch& part = matches_.part(match, 0, element, *type.element);
  if (part.way == TypeMatch::Way::verbatim) {
    const ByteSpan bytes = in.take(kept, schema_[element].least_size);
    if (!bytes.empty()) std::memcpy(first, bytes.data(), bytes.size());
  } else {
    for (std::size_t i = 0; i < kept; ++i) {
      if (!read(part, in, first + (i * stride))) return false;
    }
  }
  return kept == count ||
         drop(element, count - kept, in, text("only ", kept, " of its ", count, " elements would be kept"));
}

bool Decoder::read_map(TypeMatch& match, ByteReader& in, void* value) {
  const StoredType& old = schema_[match.from];
  const TypeInfo& type = *match.to;
  const std::size_t count = walker_.read_length(old, in);
  if (!budget_.spend(count, type.key->size + type.element->size + map_node_price)) return refuse(budget_.error());
  type.access->clear(value);
  ++depth_;
  const OnExit rise([&] { --depth_; });
  for (std::size_t i = 0; i < count; ++i) {
    TemporaryValue key(*type.key);
    TemporaryValue element(*type.element);
    if (!construct_blank(*type.key, key) || !construct_blank(*type.element, element)) {
      return refuse_for_lack_of_default();
    }
    const ByteSpan start = in.rest();
    if (!read(matches_.part(match, 1, old.key, *type.key), in, key.get())) return false;
    const ValueRun old_key{old.key, in.since(start)};
    const ByteSpan middle = in.rest();
    if (!read(matches_.part(match, 0, old.element, *type.element), in, element.get())) return false;
    if (type.access->insert(value, key.get(), element.get())) continue;
    if (!lose(path(), folded_keys_reason, old_key) ||
        !lose(path(), folded_keys_reason, {old.element, in.since(middle)})) {
      return false;
    }
  }
  return true;
}

bool Decoder::read_custom(TypeMatch& match, ByteReader& in, void* value) {
  const TypeInfo& type = *match.to;
  TemporaryValue stored(*type.element);
  if (!construct_blank(*type.element, stored)) {
    type.access->encode(value, stored.get());
    stored.adopt();
  }
  const ByteSpan start = in.rest();
  if (!read(matches_.part(match, 0, match.from, *type.element), in, stored.get())) return false;
  const bool is_set = type.access->size != nullptr;
  const std::size_t keys = is_set ? type.element->access->size(stored.get()) : 0;
  if (is_set && !budget_.spend(keys, map_node_price)) return refuse(budget_.error());
  if (const Result<void> decoded = type.access->decode(value, stored.get()); !decoded) return refuse(decoded.error());
  return !is_set || type.access->size(value) == keys || lose(path(), folded_keys_reason, {match.from, in.since(start)});
}

bool Decoder::drop(std::uint32_t type, std::size_t count, ByteReader& in, std::string_view reason) {
  const ByteSpan start = in.rest();
  if (!walker_.skip(type, count, in, depth_)) return refuse(walker_.error());
  return lose(path(), reason, {type, in.since(start), count});
}

std::string Decoder::path() const {
  std::string joined;
  for (const std::string_view step : path_) joined.append(joined.empty() ? "" : ".").append(step);
  return joined;
}

bool Decoder::lose(const std::string& path, std::string_view reason, const ValueRun& run) {
  if (held_losses_ != nullptr) {
    Loss& loss = (*held_losses_)[path];
    if (loss.runs.empty()) loss.reason = reason;
    loss.runs.push_back(run);
    held_size_ += sizeof(ValueRun);
    if (held_size_ > paid_held_size_) {
      paid_held_size_ = held_size_;
      if (!budget_.spend(sizeof(ValueRun))) return refuse(budget_.error());
    }
  } else if (!rules_.allow_loss || !rules_.allow_loss(path)) {
    error_.emplace(ErrorCode::would_lose_data, text(path, ": ", reason));
    return false;
  }
  return true;
}

bool Decoder::refuse(const Error& error) {
  error_ = located(path(), error);
  return false;
}

bool Decoder::refuse_for_lack_of_default() {
  return refuse({ErrorCode::incompatible, "its elements cannot be made. Give their type a default constructor"});
}

}  // namespace quire::detail
