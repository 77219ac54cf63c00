#pragma once

#include <quire/quire.hpp>

namespace demo {

/// The galaxy's core is at the origin, and its rim about 1 away.
struct Position {
  float x, y;
};
QUIRE_COMPONENT(Position, "demo::position", (x, y), quire::debuggable);

struct Velocity {
  float x, y;
};
QUIRE_COMPONENT(Velocity, "demo::velocity", (x, y), quire::debuggable);

/// Seconds until the particle dies.
struct Life {
  float left;
};
QUIRE_COMPONENT(Life, "demo::life", (left), quire::debuggable);

/// From 0 for an old red star to 1 for a young blue one.
struct Colour {
  float blueness;
};
QUIRE_COMPONENT(Colour, "demo::colour", (blueness), quire::debuggable);

/// A brief flare. It comes and goes often, so it is pooled: adding it moves nothing else.
struct Burning {
  float left;
};
QUIRE_COMPONENT(Burning, "demo::burning", (left), quire::pooled, quire::debuggable);

/// Marks a particle that has fallen near the core, where gas slows it.
struct Captured {};
QUIRE_COMPONENT(Captured, "demo::captured", ());

}  // namespace demo
