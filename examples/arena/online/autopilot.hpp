#pragma once

#include "game/flight.hpp"

namespace arena {

/// Flies a ship by what a client can see: to crates, at raiders, and otherwise through the rocks.
Controls autopilot(const quire::World& world, Entity ship);

}  // namespace arena
