// Turrets choose and follow their targets, and guns fire.
#include <algorithm>

#include "game/bodies.hpp"
#include "game/game.hpp"
#include "game/pilots.hpp"

namespace arena {
namespace {

using quire::GlobalTransform;

constexpr float turret_turn_rate = 5;
constexpr float bolt_range = 850;

void choose_targets(quire::Query<Turret, const GlobalTransform, quire::Up<const Team>>& turrets, Places& places,
                    Solids& solids) {
  const Bodies bodies(places, solids);
  turrets.each([&](Turret& turret, const GlobalTransform& global, const Team& team) {
    turret.target = {};
    float nearest = INFINITY;
    for (const Body& body : bodies.touching(place(global), turret.range)) {
      const float distance = glm::distance(body.at, place(global));
      if (body.side == Side::nobody || body.side == team.side || distance >= nearest) continue;
      nearest = distance;
      turret.target = body.entity;
    }
  });
}

void aim_turrets(quire::Query<const Turret, Gun, Transform, const GlobalTransform, quire::Up<const Team>>& turrets,
                 quire::Lookup<const GlobalTransform>& globals, quire::Lookup<const Motion>& motions) {
  turrets.each([&](const Turret& turret, Gun& gun, Transform& local, const GlobalTransform& global, const Team&) {
    float off = turn_between(heading(local), 0);
    const GlobalTransform* target = globals.get(turret.target);
    if (target != nullptr) {
      const vec2 offset = place(*target) - place(global);
      off = turn_between(heading(global), lead(offset, motions.get(turret.target)->velocity, gun.speed));
    }
    gun.trigger = target != nullptr && std::abs(off) < 0.15F;
    const float most = turret_turn_rate * step;
    if (std::abs(off) > 0.001F) local = pose(place(local), heading(local) + std::clamp(off, -most, most));
  });
}

void fire_guns(quire::World& world) {
  world.query<Gun, const GlobalTransform>().each([&](Entity mount, Gun& gun, const GlobalTransform& global) {
    const Entity parent = world.target<quire::ChildOf>(mount);
    const Entity craft = parent ? parent : mount;
    gun.reload = std::max(0.0F, gun.reload - (world.has<Chilled>(craft) ? step / 3 : step));
    const auto* team = world.get<Team>(craft);
    if (!gun.trigger || gun.reload > 0 || team == nullptr || world.has<Wrecked>(craft)) return;
    gun.reload = gun.period;

    const auto* charged = world.get<Charged>(craft);
    const Bolt bolt{craft, gun.damage, charged != nullptr ? charged->charge : Charge::plain};
    const auto* orders = world.get<Orders>(mount);  // a turret aims by what the server knows
    const Lag lag{orders != nullptr ? orders->lag : 0};
    const int extra = world.has<Spread>(mount) ? 1 : 0;
    for (int i = -extra; i <= extra; ++i) {
      const float angle = heading(global) + (0.14F * static_cast<float>(i));
      quire::Vessel::at(world, pose(place(global) + (direction(angle) * 16.0F), angle))
          .with(quire::NetworkIdentity{}, bolt, lag, *team, Motion{direction(angle) * gun.speed},
                Lifetime{bolt_range / gun.speed})
          .build();
    }
  });
}

}  // namespace

void add_weapon_systems(quire::GameWorld& game) {
  game.add_system(quire::Stage::physics, "choose targets", choose_targets);
  game.add_system(quire::Stage::physics, "aim turrets", aim_turrets);
  game.add_system(quire::Stage::physics, "fire guns", fire_guns);
}

}  // namespace arena
