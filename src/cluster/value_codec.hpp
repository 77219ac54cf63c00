#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "core/types/encoding/decode.hpp"
#include "core/types/encoding/encode.hpp"
#include "core/types/staged_values.hpp"

namespace quire::detail::clustering {

using EntityMap = FunctionRef<Entity(Entity)>;

/// The encoding of files, for values whose Entity fields are to mean something outside their world.
class ValueCodec {
 public:
  /// The encoding is the value's memory, and has no Entity.
  [[nodiscard]] bool is_plain(const Component& component) {
    return component.size == 0 ||
           (component.trivial && !component.holds_entities && encoder_.is_plain(*component.type));
  }
  Result<void> encode(const Component& component, const void* value, EntityMap map, Bytes& out);
  /// Reads what this program has encoded.
  Result<StagedValues> decode(const Component& component, ByteReader& in, EntityMap map);
  /// Copies the listed fields, even of a type that has no copy constructor.
  Result<StagedValues> copy(const Component& component, const void* value);
  /// A hash of the listed fields, which does not depend on the order that `map` takes keys out of.
  [[nodiscard]] std::uint64_t hash(const Component& component, const void* value, EntityMap map, std::uint64_t seed);

 private:
  struct Form {
    explicit Form(const TypeInfo& described);

    EncodedType type;
    Budget budget;
    Walker walker;
    const EntityMap* map = nullptr;
    /// Null if the type is not sound.
    std::unique_ptr<Decoder> decoder;
  };

  Form& form_of(const Component& component) { return forms_.try_emplace(&component, *component.type).first->second; }

  Encoder encoder_{max_value_depth};
  std::map<const Component*, Form> forms_;
  Bytes hashed_;
};

[[nodiscard]] std::uint64_t hash_bytes(ByteSpan bytes, std::uint64_t seed = 0) noexcept;

}  // namespace quire::detail::clustering
