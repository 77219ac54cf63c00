#include "net/wire/update.hpp"

namespace quire::detail::replication {

// A steady spin goes round a great circle. The weights are the first two terms of the sines that say where it leads.
FixedQuaternion UpdateModel::guess_rotation(const ValuePart& part, const std::byte* base,
                                            const std::byte* earlier) const noexcept {
  constexpr std::int64_t one = 1 << 16;
  FixedQuaternion guess = fixed_quaternion(part, base);
  if (earlier == nullptr || trend_ > 4 * one) return guess;
  const FixedQuaternion before = fixed_quaternion(part, earlier);
  std::int64_t square = 0;
  for (std::size_t i = 0; i < 4; ++i) square += ((guess[i] - before[i]) * (guess[i] - before[i])) >> rotation_bits;
  if (square > std::int64_t{1} << (rotation_bits - 1)) return guess;
  const auto weight = [&](std::int64_t arcs) {
    return arcs - ((((arcs * (((arcs * arcs) >> 16) - one)) >> 16) * square / 6) >> rotation_bits);
  };
  const std::int64_t of_base = weight(trend_ + one);
  const std::int64_t of_earlier = weight(trend_);
  for (std::size_t i = 0; i < 4; ++i) guess[i] = ((of_base * guess[i]) - (of_earlier * before[i])) >> 16;
  return guess;
}

}  // namespace quire::detail::replication
