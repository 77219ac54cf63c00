// Who touches whom. What comes of it is for the readers of the events.
#include "game/game.hpp"
#include "game/grid.hpp"

namespace arena {
namespace {

using Solids =
    quire::Query<const Transform, const Collider, const Team, quire::With<Hull, Motion>, quire::Without<Wrecked>>;

void fill_grid(Solids& solids, quire::Res<Grid>& grid) {
  grid->clear();
  solids.each([&](Entity entity, const Transform& transform, const Collider& collider, const Team& team) {
    grid->insert({entity, place(transform), collider.radius, team.side});
  });
}

/// Returns the speed at which they met.
float bounce(const Grid::Body& a, Motion& of_a, const Grid::Body& b, Motion& of_b) {
  constexpr float least_parting_speed = 20;
  const vec2 normal = direction(angle_of(b.at - a.at));
  const float closing = glm::dot(of_a.velocity - of_b.velocity, normal);
  if (closing <= -least_parting_speed) return 0;
  const vec2 push = normal * (closing + std::max(closing * 0.8F, least_parting_speed));
  const float share_of_a = (b.radius * b.radius) / ((a.radius * a.radius) + (b.radius * b.radius));
  of_a.velocity -= push * share_of_a;
  of_b.velocity += push * (1 - share_of_a);
  return closing;
}

void collide_bodies(Solids& solids, quire::Res<const Grid>& grid, quire::Lookup<Motion>& motions,
                    quire::EventWriter<Hit>& hits) {
  solids.each([&](Entity entity, const Transform& transform, const Collider& collider, const Team& team) {
    const Grid::Body self{entity, place(transform), collider.radius, team.side};
    grid->touching(self.at, self.radius, [&](const Grid::Body& other) {
      if (other.entity <= entity) return;  // each pair once
      const float speed = bounce(self, *motions.get(entity), other, *motions.get(other.entity));
      if (speed < 40 || self.side == other.side || (self.side != Side::pilots && other.side != Side::pilots)) return;
      const float damage = 4 + (speed * 0.04F);
      hits.send({entity, other.entity, damage});
      hits.send({other.entity, entity, damage});
    });
  });
}

void land_bolts(quire::Query<const Bolt, const Transform, const Team>& bolts, quire::Res<const Grid>& grid,
                quire::EventWriter<Hit>& hits, quire::Commands& commands) {
  bolts.each([&](Entity entity, const Bolt& bolt, const Transform& transform, const Team& team) {
    Entity victim;
    grid->touching(place(transform), 5, [&](const Grid::Body& body) {
      if (body.side != team.side) victim = body.entity;
    });
    if (!victim) return;
    hits.send({victim, bolt.shooter, bolt.damage, bolt.charge});
    commands.despawn(entity);
  });
}

void catch_crates(quire::Query<const Crate, const Transform>& crates, quire::Res<const Grid>& grid,
                  quire::EventWriter<Catch>& catches, quire::Commands& commands) {
  crates.each([&](Entity entity, const Crate& crate, const Transform& transform) {
    grid->touching(place(transform), 26, [&](const Grid::Body& body) {
      if (body.side != Side::pilots) return;
      catches.send({body.entity, crate.gift});
      commands.despawn(entity);
    });
  });
}

}  // namespace

void add_collision_systems(quire::GameWorld& game) {
  game.add_system(quire::Stage::physics, "fill grid", fill_grid);
  game.add_system(quire::Stage::physics, "collide bodies", collide_bodies);
  game.add_system(quire::Stage::physics, "land bolts", land_bolts);
  game.add_system(quire::Stage::physics, "catch crates", catch_crates);
}

}  // namespace arena
