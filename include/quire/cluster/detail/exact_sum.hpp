#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace quire::detail::clustering {

/// A sum with no rounding, held as a fixed-point number that spans every double. It takes 2^30 terms between carries.
class ExactSum {
 public:
  void add(double term) noexcept;
  void add_integer(std::uint64_t term) noexcept {
    words_[0] += static_cast<std::int64_t>(term & 0xFFFFFFFF);
    words_[1] += static_cast<std::int64_t>(term >> 32);
  }

  /// Adding these word by word adds the sums.
  [[nodiscard]] std::span<std::int64_t> carried_words() noexcept;
  /// The double that is nearest to the terms of add.
  [[nodiscard]] double rounded() const noexcept;
  /// The terms of add_integer, modulo 2^64.
  [[nodiscard]] std::uint64_t integer() const noexcept {
    return static_cast<std::uint64_t>(words_[0]) + (static_cast<std::uint64_t>(words_[1]) << 32);
  }

 private:
  /// Each is worth 2^32 times the one before it, and the first 2^-1074.
  static constexpr std::size_t digits = 68;
  /// After the digits come the counts of the terms that were +infinity and -infinity. A NaN counts as both.
  std::array<std::int64_t, digits + 2> words_{};
};

}  // namespace quire::detail::clustering
