#include "game/game.hpp"

#include "game/flight.hpp"

namespace arena {
namespace {

void move_bodies(quire::Query<Transform, Motion, quire::Without<Pilot>>& bodies) { bodies.each(drift); }

void expire(quire::Query<Lifetime>& mortals, quire::Commands& commands) {
  mortals.each([&](Entity entity, Lifetime& left) {
    left.seconds -= step;
    if (left.seconds <= 0) commands.despawn(entity);
  });
}

}  // namespace

void install_rules(quire::GameWorld& game, Hangar hangar, const quire::net::Server& server) {
  game.set_resource(std::move(hangar));
  game.set_resource(Beacons{});

  // Within a stage, systems act in the order added.
  add_pilot_systems(game);
  add_raider_systems(game);
  add_rock_systems(game);
  game.add_system(quire::Stage::physics, "move", move_bodies);
  game.add_system(quire::Stage::physics, "place turrets", [&game](quire::World&) { game.propagate_transforms(); });
  add_collision_systems(game, server);
  add_weapon_systems(game);
  add_damage_systems(game);
  add_effect_systems(game);
  game.add_system(quire::Stage::post_physics, "expire", expire);
}

void start_match(quire::World& world, std::uint64_t seed) {
  world.set_resource(Seed{seed});
  world.set_resource(Match{});
  world.set_resource(Countdown{});
  scatter_rocks(world);
}

}  // namespace arena
