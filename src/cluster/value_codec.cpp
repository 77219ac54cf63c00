#include "cluster/value_codec.hpp"

#include <xxhash.h>

#include <cstring>
#include <utility>

#include "core/base/support.hpp"

namespace quire::detail::clustering {

std::uint64_t hash_bytes(ByteSpan bytes, std::uint64_t seed) noexcept {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

ValueCodec::Form::Form(const TypeInfo& described) : type(described), walker(type.schema, budget) {
  if (!type.sound) return;
  decoder = std::make_unique<Decoder>(type.schema, budget,
                                      DecodeRules{.map_entity = [this](Entity entity) { return (*map)(entity); }});
}

Result<void> ValueCodec::encode(const Component& component, const void* value, EntityMap map, Bytes& out) {
  const std::size_t start = out.size();
  if (!encoder_.encode(*component.type, value, 1, out)) return located(component.name, too_deep_error());
  if (!component.holds_entities) return {};
  Form& form = form_of(component);
  if (!form.type.sound) return located(component.name, form.type.sound.error());
  form.walker.for_each_entity(form.type.number, ByteSpan(out).subspan(start), [&](std::size_t offset) {
    Entity entity;
    std::memcpy(&entity, &out[start + offset], sizeof(entity));
    entity = map(entity);
    std::memcpy(&out[start + offset], &entity, sizeof(entity));
  });
  return {};
}

Result<StagedValues> ValueCodec::decode(const Component& component, ByteReader& in, EntityMap map) {
  Form& form = form_of(component);
  if (!form.type.sound) return located(component.name, form.type.sound.error());
  if (!component.trivial && !component.id().has_default()) {
    return Error(ErrorCode::incompatible,
                 text(component.name, " has no default value. Give it a default constructor or quire::make_default"));
  }
  form.map = &map;
  StagedValues value(component, 1);
  const Result<void> read = form.decoder->decode(form.decoder->match(form.type.number, *component.type), component.name,
                                                 in, value.add_default());
  if (!read) return read.error();
  return {std::move(value)};
}

Result<StagedValues> ValueCodec::copy(const Component& component, const void* value) {
  const auto same = [](Entity entity) { return entity; };
  Bytes bytes;
  if (const Result<void> encoded = encode(component, value, same, bytes); !encoded) return encoded.error();
  ByteReader in(bytes);
  return decode(component, in, same);
}

std::uint64_t ValueCodec::hash(const Component& component, const void* value, EntityMap map, std::uint64_t seed) {
  seed = hash_bytes(as_byte_span(component.name), seed);
  if (is_plain(component)) return hash_bytes({static_cast<const std::byte*>(value), component.size}, seed);
  hashed_.clear();
  // Of a value that is too deep, the part that was encoded counts.
  const bool is_whole = static_cast<bool>(encode(component, value, map, hashed_));
  if (is_whole && component.holds_entities && !component.trivial) {
    ByteReader in(hashed_);
    if (const Result<StagedValues> sorted = decode(component, in, [](Entity entity) { return entity; })) {
      hashed_.clear();
      encoder_.encode(*component.type, sorted->value(0).value, 1, hashed_);
    }
  }
  return hash_bytes(hashed_, seed);
}

}  // namespace quire::detail::clustering
