// The encoding of a replicated value, cut into the parts that change apart from each other.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/types/encoding/bytes.hpp"
#include "core/types/encoding/schema.hpp"
#include "quire/core/attributes.hpp"

namespace quire::detail::replication {

struct ValuePart {
  enum class Form : std::uint8_t {
    /// A bool, an enum or an Entity, which follows no trend.
    symbol,
    integer,
    real,
    quaternion,
    /// A string, a container, a variant or a long array.
    bytes,
  };
  static constexpr std::int16_t exact = INT16_MIN;

  [[nodiscard]] bool takes_precision() const noexcept { return form == Form::real || form == Form::quaternion; }
  [[nodiscard]] bool is_number() const noexcept { return form <= Form::real; }

  Form form = Form::bytes;
  /// Of one number.
  std::uint8_t width = 0;
  bool is_signed = false;
  bool is_angle = false;
  /// Its numbers are multiples of 2 to this power, which floating point holds with no error at any size.
  std::int16_t exponent = exact;
  /// The first of its entries among a value's codes. A rotation has three.
  std::uint32_t code = 0;
  /// In the plan's schema.
  std::uint32_t type = 0;
};

class ValuePlan {
 public:
  /// Where each part starts in one value, and where the last ends.
  using Starts = std::span<const std::uint32_t>;

  /// A plan whose numbers are exact.
  explicit ValuePlan(const TypeInfo& type);

  /// Sets the precision of the numbers under a path of fields. An error if there is no such field, or no such step.
  Result<void> set_precision(const FieldPrecision& precision);
  Result<void> set_angle(std::string_view field);
  void write_precision(Bytes& out) const;
  /// False if it is malformed.
  [[nodiscard]] bool read_precision(ByteReader& in);

  [[nodiscard]] std::span<const ValuePart> parts() const noexcept { return parts_; }
  [[nodiscard]] std::uint32_t codes() const noexcept { return codes_; }
  [[nodiscard]] bool is_exact() const noexcept { return is_exact_; }
  /// False if a value has no parts, as when it holds a variant that an exception has emptied.
  [[nodiscard]] bool can_split(ByteSpan value) const;
  /// For a value that has been checked. The result may lie in `scratch`.
  [[nodiscard]] Starts split(ByteSpan value, std::vector<std::uint32_t>& scratch) const {
    return starts_.empty() ? walk(value, scratch) : Starts(starts_);
  }

  /// Makes a value what clients get of it.
  void round(std::span<std::byte> value) const;
  /// Gives `written` the exact numbers of `existing` of which it has only the rounded form. Those that its writer had
  /// in `last`, which may be empty, it has changed on purpose.
  void keep_exact(std::span<std::byte> written, ByteSpan existing, ByteSpan last) const;
  /// Makes `from` the value that lies `share` of the way to `to`. What is not floating-point stays.
  void blend(std::span<std::byte> from, ByteSpan to, double share) const;

 private:
  void add(const TypeInfo& type, const std::string& path, SchemaBuilder& types);
  void add_part(ValuePart part, const std::string& path);
  [[nodiscard]] Starts walk(ByteSpan value, std::vector<std::uint32_t>& starts) const;
  Result<void> for_each_under(std::string_view field, FunctionRef<void(ValuePart&)> visit);

  Schema schema_;
  std::vector<ValuePart> parts_;
  /// For each part, the fields that lead to it, each followed by a dot.
  std::vector<std::string> paths_;
  /// Empty if they differ from value to value.
  std::vector<std::uint32_t> starts_;
  std::uint32_t codes_ = 0;
  bool is_exact_ = true;
};

}  // namespace quire::detail::replication
