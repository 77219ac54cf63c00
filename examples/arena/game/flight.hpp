// How things move. The server and a predicting client run the same code.
#pragma once

#include <cstdint>

#include "game/components.hpp"

namespace arena {

/// What a pilot does during one step.
struct Controls {
  /// From -127, hard to the left, to 127.
  std::int8_t turn = 0;
  bool thrust = false;
  bool brake = false;
  bool fire = false;
};
QUIRE_FIELDS(Controls, (turn, thrust, brake, fire));

/// Radians a second, at full lock.
inline constexpr float turn_rate = 4.2F;

/// One step. What is outside the arena is pushed back in.
inline void drift(Transform& transform, Motion& motion) {
  const vec2 at = place(transform);
  if (glm::length(at) > arena_radius && glm::dot(at, motion.velocity) > 0) {
    motion.velocity = glm::reflect(motion.velocity, glm::normalize(at));
  }
  transform = pose(at + (motion.velocity * step), heading(transform) + (motion.spin * step));
}

/// One step of a ship, which moves only by this.
inline void fly(Transform& transform, Motion& motion, Helm& helm, Controls controls) {
  constexpr float thrust = 620;
  constexpr float top_speed = 430;
  motion.spin = turn_rate * controls.turn / 127;
  if (controls.thrust) motion.velocity += direction(heading(transform)) * (thrust * step);
  motion.velocity = limited(motion.velocity * (controls.brake ? 0.94F : 0.992F), top_speed);
  helm.thrusting = controls.thrust;
  drift(transform, motion);
}

}  // namespace arena
