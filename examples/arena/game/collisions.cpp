// Who touches whom. What comes of it is for the readers of the events.
#include "game/bodies.hpp"
#include "game/game.hpp"

namespace arena {
namespace {

/// Returns the speed at which they met.
float bounce(const Body& a, Motion& of_a, const Body& b, Motion& of_b) {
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

void collide_bodies(Places& places, Solids& solids, quire::Lookup<Motion>& motions, quire::EventWriter<Hit>& hits) {
  const Bodies bodies(places, solids);
  solids.each([&](Entity entity, const Transform& transform, const Collider& collider, const Team& team) {
    const Body self{entity, place(transform), collider.radius, team.side};
    for (const Body& other : bodies.touching(self.at, self.radius)) {
      if (other.entity <= entity) continue;  // each pair once
      const float speed = bounce(self, *motions.get(entity), other, *motions.get(other.entity));
      if (speed < 40 || self.side == other.side || (self.side != Side::pilots && other.side != Side::pilots)) continue;
      const float damage = 4 + (speed * 0.04F);
      hits.send({entity, other.entity, damage});
      hits.send({other.entity, entity, damage});
    }
  });
}

using Bolts = quire::Query<const Bolt, const Transform, const Team, quire::Optional<const Lag>>;

/// The first body that a bolt touches, where its shooter saw that body.
Entity victim_of(const quire::net::Server& server, const Bodies& bodies, vec2 at, Side side, float lag) {
  constexpr float bolt_radius = 5;
  constexpr float fastest_body = 600;
  for (Body body : bodies.touching(at, bolt_radius + (fastest_body * step * lag))) {
    if (body.side == side) continue;
    const double then = static_cast<double>(server.tick() + 1) - lag;
    if (const auto seen = lag >= 1 ? server.as_of<Transform>(then, body.entity) : std::nullopt) body.at = place(*seen);
    if (glm::distance(at, body.at) < bolt_radius + body.radius) return body.entity;
  }
  return {};
}

void catch_crates(quire::Query<const Crate, const Transform>& crates, Places& places, Solids& solids,
                  quire::EventWriter<Catch>& catches, quire::Commands& commands) {
  const Bodies bodies(places, solids);
  crates.each([&](Entity entity, const Crate& crate, const Transform& transform) {
    for (const Body& body : bodies.touching(place(transform), 26)) {
      if (body.side != Side::pilots) continue;
      catches.send({body.entity, crate.gift});
      commands.despawn(entity);
    }
  });
}

}  // namespace

void add_collision_systems(quire::GameWorld& game, const quire::net::Server& server) {
  const auto land_bolts = [&server](Bolts& bolts, Places& places, Solids& solids, quire::EventWriter<Hit>& hits,
                                    quire::Commands& commands) {
    const Bodies bodies(places, solids);
    bolts.each([&](Entity entity, const Bolt& bolt, const Transform& transform, const Team& team, const Lag* lag) {
      const Entity victim = victim_of(server, bodies, place(transform), team.side, lag != nullptr ? lag->ticks : 0);
      if (!victim) return;
      hits.send({victim, bolt.shooter, bolt.damage, bolt.charge});
      commands.despawn(entity);
    });
  };
  game.add_system(quire::Stage::physics, "collide bodies", collide_bodies);
  game.add_system(quire::Stage::physics, "land bolts", land_bolts);
  game.add_system(quire::Stage::physics, "catch crates", catch_crates);
}

}  // namespace arena
