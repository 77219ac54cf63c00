#include "quire/cluster/detail/exact_sum.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace quire::detail::clustering {

void ExactSum::add(double term) noexcept {
  const auto bits = std::bit_cast<std::uint64_t>(term);
  const auto exponent = static_cast<unsigned>(bits >> 52) & 0x7FF;
  if (exponent == 0x7FF) {
    words_[digits] += term < 0 ? 0 : 1;
    words_[digits + 1] += term > 0 ? 0 : 1;
    return;
  }
  constexpr std::uint64_t leading_one = std::uint64_t{1} << 52;
  const std::uint64_t mantissa = (bits & (leading_one - 1)) | (exponent != 0 ? leading_one : 0);
  const unsigned place = exponent != 0 ? exponent - 1 : 0;
  const std::uint64_t upper = mantissa >> (32 - (place % 32));
  const std::int64_t sign = bits >> 63 != 0 ? -1 : 1;
  words_[place / 32] += sign * static_cast<std::int64_t>((mantissa << (place % 32)) & 0xFFFFFFFF);
  words_[(place / 32) + 1] += sign * static_cast<std::int64_t>(upper & 0xFFFFFFFF);
  words_[(place / 32) + 2] += sign * static_cast<std::int64_t>(upper >> 32);
}

std::span<std::int64_t> ExactSum::carried_words() noexcept {
  for (std::size_t i = 0; i + 1 < digits; ++i) {
    words_[i + 1] += words_[i] >> 32;
    words_[i] &= 0xFFFFFFFF;
  }
  return words_;
}

double ExactSum::rounded() const noexcept {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (words_[digits] != 0) return words_[digits + 1] != 0 ? std::numeric_limits<double>::quiet_NaN() : infinity;
  if (words_[digits + 1] != 0) return -infinity;

  ExactSum magnitude = *this;
  const bool is_negative = magnitude.carried_words()[digits - 1] < 0;
  for (std::int64_t& word : magnitude.words_) word = is_negative ? -word : word;
  const std::span<const std::int64_t> words = magnitude.carried_words();
  // The 64 highest bits, with all lower ones folded into the last, round as the whole number would.
  std::uint64_t highest = 0;
  int dropped = 0;
  for (std::size_t place = digits * 32; place-- != 0;) {
    const auto next = static_cast<std::uint64_t>(words[place / 32] >> (place % 32)) & 1;
    if (highest >> 63 == 0) {
      highest <<= 1;
    } else {
      ++dropped;
    }
    highest |= next;
  }
  const double sum = std::ldexp(static_cast<double>(highest), dropped - 1074);
  return is_negative ? -sum : sum;
}

}  // namespace quire::detail::clustering
