#include "net/wire/rounding.hpp"

#include <algorithm>

namespace quire::detail::replication {

namespace {

constexpr std::int64_t unit_length = std::int64_t{1} << rotation_bits;

/// The number that brings the length closest to 1 from below.
std::int64_t fourth_number(const ValuePart& part, const std::array<std::int64_t, 3>& steps) noexcept {
  std::int64_t rest = unit_length * unit_length;
  for (const std::int64_t count : steps) {
    const std::int64_t number = count * (std::int64_t{1} << (rotation_bits + part.exponent));
    rest -= number * number;
  }
  if (rest <= 0) return 0;
  auto root = static_cast<std::int64_t>(std::sqrt(static_cast<double>(rest)));
  while (root * root > rest) --root;
  while ((root + 1) * (root + 1) <= rest) ++root;
  return root;
}

}  // namespace

Quaternion load_quaternion(const ValuePart& part, const std::byte* at) noexcept {
  Quaternion rotation{};
  for (std::size_t i = 0; i < 4; ++i) rotation[i] = load_real(part, at + (i * part.width));
  return rotation;
}

void store_quaternion(const ValuePart& part, std::byte* at, const Quaternion& rotation) noexcept {
  for (std::size_t i = 0; i < 4; ++i) store_real(part, at + (i * part.width), rotation[i]);
}

void store_steps(const ValuePart& part, std::byte* at, std::uint64_t count) noexcept {
  if (part.form != ValuePart::Form::real) return void(std::memcpy(at, &count, part.width));
  (part.width == sizeof(float) ? RealSteps<float>::store : RealSteps<double>::store)(at, part.exponent, count);
}

void round_real(const ValuePart& part, std::byte* at) noexcept {
  const double number = load_real(part, at);
  const double steps = std::abs(number) * power_of_two(-part.exponent);
  const std::uint64_t even = part.width == sizeof(float) ? RealSteps<float>::even_steps : RealSteps<double>::even_steps;
  if (!std::isless(steps, static_cast<double>(even))) return;
  auto whole = static_cast<std::int64_t>(steps);
  whole += steps - static_cast<double>(whole) >= 0.5 ? 1 : 0;
  store_real(part, at, static_cast<double>(number < 0 ? -whole : whole) * power_of_two(part.exponent));
}

FixedQuaternion fixed_quaternion(const ValuePart& part, const std::byte* at) noexcept {
  FixedQuaternion fixed{};
  for (std::size_t i = 0; i < 4; ++i) {
    const double number = load_real(part, at + (i * part.width));
    fixed[i] = std::abs(number) <= 2 ? static_cast<std::int64_t>(number * static_cast<double>(unit_length)) : 0;
  }
  return fixed;
}

std::uint32_t largest_of(const FixedQuaternion& rotation) noexcept {
  const auto size = [](std::int64_t number) { return std::abs(number); };
  return static_cast<std::uint32_t>(std::ranges::max_element(rotation, {}, size) - rotation.begin());
}

std::array<std::int64_t, 3> steps_beside(const ValuePart& part, const FixedQuaternion& rotation,
                                         std::uint32_t largest) noexcept {
  const int shift = rotation_bits + part.exponent;
  std::array<std::int64_t, 3> steps{};
  for (std::uint32_t i = 0; i < 3; ++i)
    steps[i] = (rotation[i < largest ? i : i + 1] + (std::int64_t{1} << (shift - 1))) >> shift;
  return steps;
}

void round_rotation(const ValuePart& part, std::byte* at) noexcept {
  const Quaternion rotation = load_quaternion(part, at);
  double square = 0;
  for (const double number : rotation) square += number * number;
  if (!std::islessequal(std::abs(square - 1), power_of_two(part.exponent))) return;
  const double scale = static_cast<double>(unit_length) / std::sqrt(square);
  FixedQuaternion fixed{};
  for (std::size_t i = 0; i < 4; ++i) fixed[i] = static_cast<std::int64_t>(rotation[i] * scale);
  const std::uint32_t largest = largest_of(fixed);
  unpack_rotation(part, {largest, fixed[largest] < 0, steps_beside(part, fixed, largest)}, at);
}

void unpack_rotation(const ValuePart& part, const PackedRotation& packed, std::byte* at) noexcept {
  const std::int64_t most = std::int64_t{1} << -part.exponent;
  std::array<std::int64_t, 3> steps{};
  Quaternion rotation{};
  for (std::uint32_t i = 0; i < 3; ++i) {
    steps[i] = std::clamp(packed.others[i], -most, most);
    rotation[i < packed.largest ? i : i + 1] = static_cast<double>(steps[i]) * power_of_two(part.exponent);
  }
  const std::int64_t fourth = fourth_number(part, steps);
  rotation[packed.largest] = static_cast<double>(packed.negative ? -fourth : fourth) * power_of_two(-rotation_bits);
  store_quaternion(part, at, rotation);
}

std::optional<PackedRotation> pack_rotation(const ValuePart& part, const std::byte* at) noexcept {
  const FixedQuaternion fixed = fixed_quaternion(part, at);
  const std::uint32_t first = largest_of(fixed);
  // Rounding may have made another number the largest.
  for (std::uint32_t i = 0; i < 4; ++i) {
    const std::uint32_t largest = (first + i) % 4;
    const PackedRotation packed{largest, fixed[largest] < 0, steps_beside(part, fixed, largest)};
    std::array<std::byte, sizeof(Quaternion)> again{};
    unpack_rotation(part, packed, again.data());
    if (std::equal(at, at + (4 * part.width), again.begin())) return packed;
  }
  return std::nullopt;
}

}  // namespace quire::detail::replication
