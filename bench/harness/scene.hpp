// The components and the inputs that all contestants share.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "harness/workload.hpp"

namespace bench {

inline constexpr std::size_t usual_entities = 100'000;
inline constexpr std::size_t million = 1'000'000;

struct Position {
  float x, y, z;
};
struct Velocity {
  float x, y, z;
};
struct Pose {
  float values[10];
};
struct Mass {
  float value;
};
struct Health {
  int hp, max;
};
template <std::size_t Number>
struct Extra {
  float value;
};

/// A power of two: products with it are exact, so checksums agree whether or not a compiler fuses the multiply.
inline constexpr float dt = 1.0f / 64;

/// What a pass does to one entity.
inline void advance(Position& position, const Velocity& velocity) {
  position.x += velocity.x * dt;
  position.y += velocity.y * dt;
  position.z += velocity.z * dt;
}

inline Position position_of(std::size_t i) { return {static_cast<float>(static_cast<int>(i)), 1, 2}; }
inline Velocity velocity_of(std::size_t i) { return {static_cast<float>(static_cast<int>(i & 7)), 1, -1}; }
inline Health health_of(std::size_t i) { return {static_cast<int>(i), 100}; }

/// How many passes one timed run makes, so that it lasts long enough for the clock.
inline std::size_t passes_for(std::size_t entities) { return (4 * million + entities - 1) / entities; }

/// Checksums are sums of these, which makes them independent of the order of visits.
template <class Vector>
std::uint64_t digest(const Vector& v) {
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  return scramble(scramble(scramble(bits(v.x)) + bits(v.y)) + bits(v.z));
}

/// Moves a random choice of `count` values, in random order, to the front. One seed always makes the same moves.
template <class T>
void shuffle_front(std::vector<T>& values, std::size_t count, std::uint64_t seed) {
  for (std::size_t i = 0; i < count; ++i) {
    std::swap(values[i], values[i + scramble(scramble(seed) + i) % (values.size() - i)]);
  }
}

template <class T>
void shuffle(std::vector<T>& values) {
  shuffle_front(values, values.size(), 0);
}

/// Draws distinct numbers below a limit, in the same sequence for every contestant.
class Lottery {
 public:
  explicit Lottery(std::size_t limit) : numbers_(limit) {
    for (std::size_t i = 0; i < limit; ++i) numbers_[i] = static_cast<std::uint32_t>(i);
  }

  std::vector<std::uint32_t> draw(std::size_t count) {
    shuffle_front(numbers_, count, ++draws_);
    return {numbers_.data(), numbers_.data() + count};
  }

 private:
  std::vector<std::uint32_t> numbers_;
  std::uint64_t draws_ = 0;
};

/// Calls `give` with an Extra<N> for each bit N, of the lowest Count, that is set in `bits`.
template <std::size_t Count, class Give>
void for_each_extra(std::uint64_t bits, Give give) {
  [&]<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
    ((bits >> Numbers & 1 ? give(Extra<Numbers>{}) : void()), ...);
  }(std::make_index_sequence<Count>());
}

}  // namespace bench
