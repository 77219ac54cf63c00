// Ships, and the people who come and go in them.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>

#include "game/flight.hpp"

namespace arena {

/// The inputs that a ship has yet to fly. It is neither saved nor sent.
struct Orders {
  struct Order {
    std::uint32_t number;
    Controls controls;
  };

  /// Takes those of a run of inputs that it has not had before.
  void take(std::uint32_t first, std::span<const Controls> inputs);

  std::deque<Order> waiting;
  std::uint32_t newest = 0;
  /// How many it may fly now. It grows with time, so sending more inputs makes no ship much faster.
  float allowance = 0;
  /// As in Lag, for the latest input.
  float lag = 0;
};
QUIRE_COMPONENT(Orders, "arena::orders", (QUIRE_SKIP(waiting), newest, allowance, lag), quire::transient);

/// The ship of that name, docked or not, or null.
Entity find_ship(const quire::World& world, const std::string& name);
/// Puts a client at the helm of the ship of that name, which is built if there is none.
Entity board(quire::World& world, const std::string& name, quire::net::ClientId client);
/// Takes a ship out of the game, and keeps it a while for its pilot.
void dock(quire::World& world, Entity ship);

}  // namespace arena
