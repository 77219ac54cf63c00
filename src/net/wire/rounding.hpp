// Rounding numbers and rotations to a precision, and the whole numbers that stand for them on the wire. What a client
// works out here is in integers, or exact, so that it gets the server's bits on any machine.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "core/types/numbers.hpp"
#include "net/wire/value_plan.hpp"

namespace quire::detail::replication {

using Quaternion = std::array<double, 4>;
/// A quaternion's numbers, in units of 2 to the minus rotation_bits.
using FixedQuaternion = std::array<std::int64_t, 4>;
inline constexpr int rotation_bits = 24;

/// The lowest and the highest exponent of a part.
[[nodiscard]] constexpr std::pair<int, int> exponents_of(ValuePart::Form form) noexcept {
  return form == ValuePart::Form::quaternion ? std::pair(-20, -5) : std::pair(-100, 100);
}

[[nodiscard]] inline double power_of_two(int exponent) noexcept {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

[[nodiscard]] inline double load_real(const ValuePart& part, const std::byte* at) noexcept {
  return part.width == sizeof(float) ? load_as<float>(at) : load_as<double>(at);
}
inline void store_real(const ValuePart& part, std::byte* at, double number) noexcept {
  if (part.width == sizeof(double)) return void(std::memcpy(at, &number, sizeof(number)));
  const auto narrow = static_cast<float>(number);
  std::memcpy(at, &narrow, sizeof(narrow));
}
[[nodiscard]] Quaternion load_quaternion(const ValuePart& part, const std::byte* at) noexcept;
void store_quaternion(const ValuePart& part, std::byte* at, const Quaternion& rotation) noexcept;

/// Counts a floating-point number's steps from zero: those of its precision, and once its own spacing is wider, those.
/// Infinities and NaNs lie at the far ends.
template <class Real>
struct RealSteps {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr Bits sign = Bits{1} << ((8 * sizeof(Real)) - 1);
  static constexpr std::uint64_t even_steps = std::uint64_t{1} << fraction_bits;

  /// The bits of the lowest number whose own spacing is one step.
  static Bits first_uneven(int exponent) noexcept {
    return static_cast<Bits>(exponent + fraction_bits + std::numeric_limits<Real>::max_exponent - 1) << fraction_bits;
  }

  static std::uint64_t count(const std::byte* at, int exponent) noexcept {
    const auto bits = load_as<Bits>(at);
    const Bits size = bits & ~sign;
    const std::uint64_t negative = bits != size ? ~std::uint64_t{0} : 0;
    if (exponent == ValuePart::exact) return size ^ negative;
    const std::uint64_t steps = size >= first_uneven(exponent)
                                    ? even_steps + (size - first_uneven(exponent))
                                    : static_cast<std::uint64_t>(static_cast<std::int64_t>(std::bit_cast<Real>(size) *
                                                                                           power_of_two(-exponent)));
    return (steps ^ negative) - negative;
  }

  static void store(std::byte* at, int exponent, std::uint64_t count) noexcept {
    const std::uint64_t negative = 0 - (count >> 63);
    auto size = static_cast<Bits>(count ^ negative);
    if (const std::uint64_t steps = (count ^ negative) - negative; exponent != ValuePart::exact) {
      size = steps >= even_steps
                 ? static_cast<Bits>(steps - even_steps + first_uneven(exponent))
                 : std::bit_cast<Bits>(static_cast<Real>(static_cast<double>(steps) * power_of_two(exponent)));
    }
    const Bits bits = (size & ~sign) | (static_cast<Bits>(negative) & sign);
    std::memcpy(at, &bits, sizeof(bits));
  }
};

/// For a part that is one number, and has been rounded. The result is in two's complement.
[[nodiscard, gnu::always_inline]] inline std::uint64_t count_steps(const ValuePart& part,
                                                                   const std::byte* at) noexcept {
  if (part.form == ValuePart::Form::real) {
    return part.width == sizeof(float) ? RealSteps<float>::count(at, part.exponent)
                                       : RealSteps<double>::count(at, part.exponent);
  }
  const std::uint64_t bits = load_unsigned(at, part.width);
  const std::uint64_t sign = part.is_signed ? std::uint64_t{1} << ((8 * part.width) - 1) : 0;
  return (bits ^ sign) - sign;
}
/// The inverse of count_steps. Any count gives some number.
void store_steps(const ValuePart& part, std::byte* at, std::uint64_t count) noexcept;

void round_real(const ValuePart& part, std::byte* at) noexcept;

/// A rotation as three numbers. The fourth is the largest, and follows from its sign and the length of 1.
struct PackedRotation {
  std::uint32_t largest = 0;
  bool negative = false;
  /// In steps.
  std::array<std::int64_t, 3> others{};
};

/// It leaves as it is a quaternion whose length is not 1.
void round_rotation(const ValuePart& part, std::byte* at) noexcept;
/// Empty for a quaternion that round_rotation has not made.
[[nodiscard]] std::optional<PackedRotation> pack_rotation(const ValuePart& part, const std::byte* at) noexcept;
/// Any numbers give some quaternion.
void unpack_rotation(const ValuePart& part, const PackedRotation& packed, std::byte* at) noexcept;
/// A number that is above 2 in size, or a NaN, gives 0.
[[nodiscard]] FixedQuaternion fixed_quaternion(const ValuePart& part, const std::byte* at) noexcept;
/// The three numbers beside `largest`, to the nearest step.
[[nodiscard]] std::array<std::int64_t, 3> steps_beside(const ValuePart& part, const FixedQuaternion& rotation,
                                                       std::uint32_t largest) noexcept;
[[nodiscard]] std::uint32_t largest_of(const FixedQuaternion& rotation) noexcept;

}  // namespace quire::detail::replication
