// The one message that a player sends.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "game/flight.hpp"

namespace arena {

/// Every input that the server has not yet been seen to apply, so that a lost packet costs nothing.
struct Inputs {
  /// The number of the first. They count up from 1.
  std::uint32_t first = 1;
  std::vector<Controls> controls;
};
QUIRE_FIELDS(Inputs, (first, controls));

/// How long either side may be silent.
inline constexpr std::chrono::seconds patience{20};

}  // namespace arena
