#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include "quire/core/entity.hpp"

namespace quire {
namespace detail {

/// The finaliser of SplitMix64. It is one to one, and each bit of the input reaches all of the output.
constexpr std::uint64_t scramble_bits(std::uint64_t bits) noexcept {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

template <class T>
concept RandomKey = std::integral<T> || std::is_enum_v<T> || requires(const T& key) {
  { key.bits() } -> std::same_as<std::uint64_t>;
};

template <RandomKey T>
constexpr std::uint64_t bits_of_key(T key) noexcept {
  if constexpr (std::is_class_v<T>) {
    return key.bits();
  } else {
    return static_cast<std::uint64_t>(key);
  }
}

}  // namespace detail

/// Random numbers that follow from a few keys alone, such as a seed, the tick and an entity. So they are the same on
/// any thread and platform, and in a replay, with no state to save. They are not for secrets.
class Random {
 public:
  using result_type = std::uint64_t;

  /// A key counts by its value and its place, and not by its type.
  template <detail::RandomKey... Keys>
    requires(sizeof...(Keys) != 0)
  constexpr explicit Random(Keys... keys) noexcept {
    ((stream_ = detail::scramble_bits(stream_ + step + detail::bits_of_key(keys))), ...);
  }

  /// The next 64 bits.
  constexpr std::uint64_t operator()() noexcept {
    // Scrambling twice keeps one stream from being another that starts later.
    return detail::scramble_bits(stream_ ^ detail::scramble_bits(++counter_ * step));
  }
  static constexpr std::uint64_t(min)() noexcept { return 0; }
  static constexpr std::uint64_t(max)() noexcept { return ~std::uint64_t{0}; }

  /// From `low` up to but not including `high`, or `low` if they are equal. A failure if `high` is lower, or if either
  /// is not finite.
  [[nodiscard]] float uniform(float low, float high);
  [[nodiscard]] double uniform(double low, double high);
  template <class Low, class High>
    requires(!std::is_same_v<Low, High> && std::is_floating_point_v<std::common_type_t<Low, High>>)
  [[nodiscard]] auto uniform(Low low, High high) {
    using Real = std::common_type_t<Low, High>;
    return uniform(static_cast<Real>(low), static_cast<Real>(high));
  }
  /// From `lowest` to `highest`, both included, each as likely. A failure if `highest` is lower.
  template <std::integral Low, std::integral High,
            class T = std::conditional_t<std::is_same_v<Low, High>, Low, std::common_type_t<Low, High>>>
  [[nodiscard]] T uniform(Low lowest, High highest) {
    const auto low = static_cast<T>(lowest);
    const auto high = static_cast<T>(highest);
    if (high < low) fail_on_empty_range();
    const std::uint64_t chosen =
        static_cast<std::uint64_t>(low) + up_to(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low));
    return static_cast<T>(chosen);
  }
  /// True with that probability: never for 0 or less, and always for 1 or more.
  [[nodiscard]] bool chance(double probability) { return uniform(0.0, 1.0) < probability; }

 private:
  static constexpr std::uint64_t step = 0x9E3779B97F4A7C15;

  [[noreturn]] static void fail_on_empty_range();
  std::uint64_t up_to(std::uint64_t highest) noexcept;

  std::uint64_t stream_ = 0;
  std::uint64_t counter_ = 0;
};

}  // namespace quire
