// Runs migrations, and answers what they ask of their SavedValue.
#include <algorithm>

#include "codec/decode.hpp"

namespace quire::detail {

bool Decoder::read_and_migrate(TypeMatch& match, ByteReader& in, void* value) {
  const std::size_t field_count = match.fields.size();
  const ByteSpan start = in.rest();
  std::vector<Losses> losses(field_count);
  Migrating migrating{{}, std::vector<bool>(field_count)};
  {
    const OnExit restore([this, held = held_losses_, outer = migrating_, depth = depth_] {
      held_losses_ = held;
      migrating_ = outer;
      depth_ = depth;
    });
    for (std::size_t i = 0; i < field_count; ++i) {
      held_losses_ = &losses[i];
      if (!read_field(match, i, in, value)) return false;
    }
    if (in.failed()) return refuse(malformed_value_error());

    migrating.old = {match.from, in.since(start)};
    migrating_ = &migrating;
    ++depth_;  // a migration that reads `old` as its own type would never end
    const Result<void> migrated = match.migrate(value, SavedValue(*this, migrating.old));
    if (budget_.exceeded()) return refuse(budget_.error());
    if (!migrated) return refuse(migrated.error());
  }
  for (std::size_t i = 0; i < field_count; ++i) {
    if (migrating.looked_up[i]) continue;
    for (const auto& [lost_path, reason] : losses[i]) {
      if (!lose(lost_path, reason)) return false;
    }
  }
  return true;
}

bool Decoder::is_migrating(const SavedPart& part) const {
  return part.type == migrating_->old.type && part.bytes.data() == migrating_->old.bytes.data();
}

std::uint32_t Decoder::version(const SavedPart& part) { return schema_[part.type].version; }

std::optional<SavedPart> Decoder::field(const SavedPart& part, std::string_view name) {
  const std::vector<StoredField>& fields = schema_[part.type].fields;
  ByteReader in(part.bytes);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].omittable && !in.flag()) continue;
    const ByteSpan bytes = walker_.next(fields[i].type, in);
    if (fields[i].name != name) continue;
    if (is_migrating(part)) migrating_->looked_up[i] = true;
    return SavedPart{fields[i].type, bytes};
  }
  return std::nullopt;
}

std::vector<SavedPart> Decoder::elements(const SavedPart& part, bool keys) {
  const StoredType& type = schema_[part.type];
  const bool is_map = type.kind == TypeKind::map;
  std::vector<SavedPart> parts;
  if (type.kind < TypeKind::array || (keys && !is_map)) return parts;
  ByteReader in(part.bytes);
  const std::size_t count = walker_.read_length(type, in);
  if (!budget_.spend(count, sizeof(SavedPart) + sizeof(SavedValue))) return parts;
  for (std::size_t i = 0; i < count; ++i) {
    const SavedPart key{type.key, is_map ? walker_.next(type.key, in) : ByteSpan()};
    const SavedPart element{type.element, walker_.next(type.element, in)};
    parts.push_back(keys ? key : element);
  }
  return parts;
}

bool Decoder::read(const SavedPart& part, const TypeInfo& type, void* value) {
  Losses losses;
  const OnExit restore([this, held = held_losses_] { held_losses_ = held; });
  held_losses_ = &losses;
  ByteReader in(part.bytes);
  const bool whole = read(matches_.find(part.type, type), in, value) && losses.empty();
  if (whole && is_migrating(part)) migrating_->looked_up.assign(migrating_->looked_up.size(), true);
  return whole;
}

}  // namespace quire::detail
