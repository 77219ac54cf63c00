#pragma once

#include <quire/quire.hpp>

namespace demo {

/// The galaxy's core is at the origin, and its rim about 1 away.
struct Position {
  float x, y;
};

struct Velocity {
  float x, y;
};

/// Seconds until the particle dies.
struct Life {
  float left;
};

/// From 0 for an old red star to 1 for a young blue one.
struct Colour {
  float blueness;
};

/// A brief flare. It comes and goes often, so it is pooled: adding it moves nothing else.
struct Burning {
  float left;
};
QUIRE_COMPONENT(Burning, "demo::burning", (left), quire::pooled);

/// Marks a particle that has fallen near the core, where gas slows it.
struct Captured {};

}  // namespace demo
