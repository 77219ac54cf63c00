// The canonical encoder and its decoder, for two ends that have the same types.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <unordered_map>

#include "core/types/encoding/decode.hpp"
#include "core/types/encoding/encode.hpp"
#include "core/types/registry/unload.hpp"
#include "core/types/values.hpp"
#include "net/wire/scratch.hpp"
#include "net/wire/value_plan.hpp"

namespace quire::detail::replication {

using MapEntity = FunctionRef<Entity(Entity)>;
using OwnedValue = std::unique_ptr<TemporaryValue>;

/// A hash that is equal in every process for types with the same fields, in the same order and of the same types, and
/// with the same number for each name of an enum.
[[nodiscard]] std::uint64_t layout_hash(const TypeInfo& type);

/// The component must be copyable.
[[nodiscard]] OwnedValue copy_of(const Component& component, const void* value);

/// For comparing values. All that are too deep are alike.
[[nodiscard]] inline std::string_view as_key(std::optional<ByteSpan> encoded) noexcept {
  return as_chars(encoded.value_or(ByteSpan()));
}

class ValueCodec {
 public:
  ValueCodec() = default;
  ValueCodec(const ValueCodec&) = delete;
  ValueCodec& operator=(const ValueCodec&) = delete;

  /// Good until the next call, and while the value stays as it is. Empty if the value is too deep.
  [[nodiscard]] std::optional<ByteSpan> encode(const Component& component, const void* value);
  /// Encodes with each Entity mapped. Good until the next call, and empty if the value is too deep.
  [[nodiscard]] std::optional<ByteSpan> encode(const Component& component, const void* value, MapEntity map);
  /// `encoded`, unless the receiver would run out of the memory that it allows for decoding that.
  [[nodiscard]] std::optional<ByteSpan> if_within_budget(const Component& component, std::optional<ByteSpan> encoded);
  void trim() noexcept { free_buffers(encoded_); }
  [[nodiscard]] bool is_plain(const Component& component);

  /// Limits the memory that reading may ask for from now on, to suit an input of this size.
  void expect(std::size_t input_size);
  /// That limit has been passed.
  [[nodiscard]] bool exhausted() const noexcept { return budget_.exceeded(); }
  /// Reads a value and returns its bytes.
  [[nodiscard]] Result<ByteSpan> check(const Component& component, ByteReader& in);
  /// The members that are not sent are copied from `existing`, if there is one.
  [[nodiscard]] Result<OwnedValue> decode(const Component& component, ByteReader& in, const void* existing,
                                          MapEntity map);

  /// Two encodings that have been checked, and how far to go from the first to the second.
  struct Between {
    ByteSpan from;
    ByteSpan to;
    double share;
  };
  /// Calls `take`, which may move from it, with the value that lies between two. It does not if a Codec refuses that.
  void sample(const Component& component, const ValuePlan& plan, const Between& values, MapEntity map,
              FunctionRef<void(void*)> take);

 private:
  /// What it has learnt of types, by their addresses.
  struct Plans {
    Encoder encoder{max_value_depth};
    Schema schema;
    SchemaBuilder builder{schema};
    std::unordered_map<const Component*, bool> may_refuse;
    std::optional<Decoder> decoder;
  };

  /// Returns `job(plans)`. They start afresh after an exception, which may leave one half made, and after an unload,
  /// since the next plugin may put other types at the same addresses.
  template <class Job>
  auto with_plans(Job job);
  std::uint32_t stored_type(Plans& known, const Component& component);

  Bytes encoded_;
  Budget budget_;
  std::unique_ptr<Plans> plans_;
  const MapEntity* map_ = nullptr;
  std::atomic<bool> unloaded_ = false;
  UnloadListener listener_{{.release = [this](const Unload& /*unload*/) { unloaded_ = true; }}};
};

}  // namespace quire::detail::replication
