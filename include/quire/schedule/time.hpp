#pragma once

#include <cstdint>

#include "quire/core/describe.hpp"

namespace quire {

/// The resource that a schedule keeps current. Files and checksums hold only `tick` and `scale`, since the rest follows
/// the frame rate.
struct Time {
  /// The seconds that this run of a system stands for: the fixed step inside one, and otherwise the tick's own, scaled.
  float delta = 0;
  /// How many times the physics stages have run, or begun to: once in a tick, and once in each fixed step.
  std::uint64_t tick = 0;
  /// How far the frame is from the last fixed step to the next, from 0 to 1, for interpolation. 1 in a plain tick.
  float alpha = 1;
  /// Multiplies the time that tick and frame are given. Fixed steps keep their length, and come more or less often.
  float scale = 1;
  /// The seconds that frame has been given and has not yet run as fixed steps.
  double remainder = 0;
};
QUIRE_COMPONENT(Time, "quire::time", (QUIRE_SKIP(delta), tick, QUIRE_SKIP(alpha), scale, QUIRE_SKIP(remainder)),
                resource_only, debuggable, guest_readonly);

}  // namespace quire
