#pragma once

#include "window/canvas.hpp"

namespace arena {

struct Spark {
  vec2 at;
  vec2 velocity;
  vec3 colour;
  /// The seconds that it has left. It dims during the last half second.
  float life;
};
QUIRE_COMPONENT(Spark, "arena::spark", (at, velocity, colour, life));

/// The part of the arena that the window shows.
struct Camera {
  vec2 centre{};
  vec2 half_size{};
};

/// Particles. They are only for show, and live in a world of their own.
class Sparks {
 public:
  virtual ~Sparks() = default;
  virtual void emit(const Spark& spark) = 0;
  virtual void advance(float seconds) = 0;
  virtual void draw(Canvas& canvas, const Camera& camera) = 0;
};

std::unique_ptr<Sparks> make_cpu_sparks();

}  // namespace arena
