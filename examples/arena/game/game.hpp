// The rules of the game. Only the server runs them.
#pragma once

#include <cstdint>
#include <vector>

#include "game/hangar.hpp"

namespace arena {

/// Gives the world its systems and the resources that they need. Call it before start_match or a load.
/// The server says where pilots saw what they shot at.
void install_rules(quire::GameWorld& game, Hangar hangar, const quire::net::Server& server);
void start_match(quire::World& world, std::uint64_t seed);

// The parts of install_rules, a file each.
void add_pilot_systems(quire::GameWorld& game);
void add_raider_systems(quire::GameWorld& game);
void add_rock_systems(quire::GameWorld& game);
void add_collision_systems(quire::GameWorld& game, const quire::net::Server& server);
void add_weapon_systems(quire::GameWorld& game);
void add_damage_systems(quire::GameWorld& game);
void add_effect_systems(quire::GameWorld& game);

/// Keeps apart the random numbers of things that happen in one step.
enum class Occasion : std::uint8_t { rocks, wave, launch, destruction };

/// The random numbers for something that happens in this step.
inline quire::Random random_for(const quire::World& world, Occasion occasion, Entity subject = {}) {
  return quire::Random(world.resource<Seed>()->value, world.resource<quire::Time>()->tick, occasion, subject.bits());
}

void scatter_rocks(quire::World& world);
/// Spawns the pieces of a rock, if it is large enough to have any.
void shatter_rock(quire::World& world, quire::Random& random, Entity rock);

/// Where the ships are that have a pilot: a resource for the systems that ask again and again.
struct Beacons {
  struct Beacon {
    vec2 at;
    bool wrecked;
  };

  /// Infinite if there is no ship.
  [[nodiscard]] float distance(vec2 from) const {
    float least = INFINITY;
    for (const Beacon& ship : ships) least = std::min(least, glm::distance(from, ship.at));
    return least;
  }

  std::vector<Beacon> ships;
};
QUIRE_COMPONENT(Beacons, "arena::beacons", (QUIRE_SKIP(ships)), quire::transient);

/// An event.
struct Hit {
  Entity victim;
  Entity attacker;
  float damage = 0;
  Charge charge = Charge::plain;
};
QUIRE_COMPONENT(Hit, "arena::hit", (victim, attacker, damage, charge));

/// An event: a ship has reached a crate.
struct Catch {
  Entity ship;
  Gift gift;
};
QUIRE_COMPONENT(Catch, "arena::catch", (ship, gift));

}  // namespace arena
