#pragma once

#include <quire/cluster.hpp>
#include <string>

namespace flock {

/// The edge of the square that the birds live on. It wraps around.
inline constexpr float side = 400;

struct Position {
  float x, y;
};
QUIRE_COMPONENT(Position, "flock::position", (x, y));

/// Every rank calls it. Rank 0 writes a PNG of all the birds, and of each rank's part in a colour of its own.
quire::Result<void> draw(quire::World& world, const quire::cluster::Cluster& cluster, const std::string& path);

}  // namespace flock
