#pragma once

#include <cstdint>

#include "game/geometry.hpp"

namespace arena {

/// Random numbers. As a described resource, they are saved with the match.
struct Dice {
  std::uint64_t state = 0;

  float between(float low, float high) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    return low + ((high - low) * static_cast<float>(state >> 40) / (1 << 24));
  }
  int below(int count) { return static_cast<int>(between(0, static_cast<float>(count))) % count; }
  bool chance(float probability) { return between(0, 1) < probability; }
  float angle() { return between(-pi, pi); }
  /// A point in a disc.
  vec2 within(float radius) {
    const vec2 way = direction(angle());
    return way * radius * std::sqrt(between(0, 1));
  }
};
QUIRE_COMPONENT(Dice, "arena::dice", (state), quire::resource_only);

}  // namespace arena
