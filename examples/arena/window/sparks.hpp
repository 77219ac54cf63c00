#pragma once

#include <string>

#include "window/canvas.hpp"

namespace arena {

struct Spark {
  vec2 at{};
  vec2 velocity{};
  vec3 colour{};
  /// The seconds that it has left. It dims during the last half second.
  float life = 0;
};
QUIRE_COMPONENT(Spark, "arena::spark", (at, velocity, colour, life));

/// Particles. They are only for show, so they live in a world of their own.
class Sparks {
 public:
  /// Moves them with a compute shader if it may and can, and otherwise with a query. It prints which.
  explicit Sparks(bool try_gpu);
  Sparks(const Sparks&) = delete;
  Sparks& operator=(const Sparks&) = delete;

  void emit(const Spark& spark);
  void advance(float seconds) { schedule_.tick(seconds); }
  void draw(Canvas& canvas) const;

 private:
  quire::World world_;
  quire::Schedule schedule_{world_, {.threads = 1}};
};

/// Adds the system "move", and returns the name of the device that it runs on.
quire::Result<std::string> move_sparks_on_gpu(quire::Schedule& schedule);

}  // namespace arena
