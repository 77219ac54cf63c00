// Birds that gather at roosts, follow and feed an elder, carry chicks, and die.
#include "flock.hpp"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <quire/cluster.hpp>
#include <string>

#include "run.hpp"

namespace flock {

using quire::Entity;
using quire::cluster::Cluster;
using quire::cluster::GlobalId;

struct Bird {
  std::uint32_t age = 0;
  float energy = 0;
  /// It may be anywhere, or dead.
  Entity leader{};
};
QUIRE_COMPONENT(Bird, "flock::bird", (age, energy, leader));

struct Velocity {
  float x, y;
};
QUIRE_COMPONENT(Velocity, "flock::velocity", (x, y));

/// What a bird has made of the others. It acts on that later, so that no one reads what is being written.
struct Plan {
  Velocity velocity{};
  Entity leader{};
  std::uint32_t crowd = 0;
};
QUIRE_COMPONENT(Plan, "flock::plan", (velocity, leader, crowd));

/// It has no position until it leaves its parent.
struct Chick {
  std::uint32_t age = 0;
};
QUIRE_COMPONENT(Chick, "flock::chick", (age));

/// The event from a follower to its leader.
struct Gift {
  float energy;
};
QUIRE_COMPONENT(Gift, "flock::gift", (energy));

struct Seed {
  std::uint64_t value;
};
QUIRE_COMPONENT(Seed, "flock::seed", (value));

constexpr float sight = 5;
constexpr float top_speed = 2;
constexpr std::array<Position, 4> roosts{{{70, 80}, {150, 60}, {90, 190}, {392, 300}}};

/// The shortest way, which may cross an edge.
Velocity way(const Position& from, const Position& to) {
  return {std::remainder(to.x - from.x, side), std::remainder(to.y - from.y, side)};
}

float length(const Velocity& v) { return std::sqrt((v.x * v.x) + (v.y * v.y)); }

void push(Velocity& velocity, const Velocity& direction, float strength) {
  const float scale = strength / std::max(length(direction), 0.01F);
  velocity = {velocity.x + (scale * direction.x), velocity.y + (scale * direction.y)};
}

void look(quire::Query<Plan, const Position, const Velocity, const Bird>& birds, quire::SpatialIndex<Position>& places,
          quire::Lookup<const Position>& positions, quire::Lookup<const Bird>& others) {
  birds.par_each([&](Entity self, Plan& plan, const Position& position, const Velocity& velocity, const Bird& bird) {
    const Position* leader = positions.get(bird.leader);
    plan = {.velocity = velocity, .leader = leader != nullptr ? bird.leader : Entity{}};
    if (leader != nullptr) push(plan.velocity, way(position, *leader), 0.1F);
    const Position roost = std::ranges::min(roosts, {}, [&](const Position& at) { return length(way(position, at)); });
    push(plan.velocity, way(position, roost), 0.15F);

    std::uint32_t eldest = bird.age;
    for (const Entity other : places.within(position, sight)) {
      if (other == self) continue;
      ++plan.crowd;
      push(plan.velocity, way(position, *positions.get(other)), -0.08F);
      if (leader != nullptr || others.get(other)->age <= eldest) continue;
      eldest = others.get(other)->age;
      plan.leader = other;
    }
  });
}

void fly(quire::Query<Position, Velocity, const Plan>& birds) {
  birds.par_each([](Position& position, Velocity& velocity, const Plan& plan) {
    const float scale = 0.95F * top_speed / std::max(length(plan.velocity), top_speed);
    velocity = {scale * plan.velocity.x, scale * plan.velocity.y};
    position = {position.x + velocity.x, position.y + velocity.y};
  });
}

void add_lives(quire::Schedule& schedule, Cluster& cluster) {
  schedule.add(quire::Stage::physics, "live",
               [&](quire::Query<Bird, const Plan, const GlobalId>& birds, quire::Res<const quire::Time>& time,
                   quire::Res<const Seed>& seed, quire::Commands& commands) {
                 birds.par_each([&](Entity self, Bird& bird, const Plan& plan, const GlobalId& id) {
                   quire::Random random(seed->value, time->tick, id);
                   bird = {bird.age + 1, bird.energy + 0.03F - (0.001F * static_cast<float>(plan.crowd)), plan.leader};
                   if (bird.leader && random.chance(0.1)) {
                     bird.energy -= 0.05F;
                     cluster.send(self, bird.leader, Gift{random.uniform(0.03F, 0.05F)});
                   }
                   if (bird.energy < 0 || random.chance(bird.age * 5e-5)) {
                     commands.despawn(self);
                   } else if (bird.energy > 2) {
                     bird.energy -= 1.2F;
                     commands.relate<quire::ChildOf>(commands.spawn(cluster.newborn_id(self), Chick{}), self);
                   }
                 });
               });
  schedule.add(quire::Stage::post_physics, "grow",
               [](quire::Query<Chick, const GlobalId, quire::Up<const Position>>& chicks,
                  quire::Relations<quire::ChildOf>& family, quire::Commands& commands) {
                 for (auto [self, chick, id, nest] : chicks.with_entity()) {
                   if (++chick.age < 15) continue;
                   quire::Random random(id);
                   const Entity parent = family.target(self);
                   commands.unrelate<quire::ChildOf>(self, parent);
                   commands.remove<Chick>(self);
                   commands.set(self, Position(nest),
                                Velocity{random.uniform(-1.0F, 1.0F), random.uniform(-1.0F, 1.0F)},
                                Bird{.energy = 0.6F, .leader = parent}, Plan{});
                 }
               });
}

void spawn_own_birds(quire::World& world, const Cluster& cluster, std::uint64_t count, std::uint64_t seed) {
  // Any share will do, since the first exchange takes each bird to its rank.
  for (auto number = static_cast<std::uint64_t>(cluster.rank()); number < count; number += cluster.size()) {
    quire::Random random(seed, number);
    world.spawn(GlobalId{number}, Position{random.uniform(0.0F, side), random.uniform(0.0F, side)}, Velocity{},
                Bird{.age = random.uniform(0U, 50U), .energy = random.uniform(0.5F, 2.0F)}, Plan{});
  }
}

std::string describe(quire::World& world, const Cluster& cluster) {
  const auto one = [](const auto& /*value*/) { return 1; };
  const std::int64_t birds = cluster.sum(world.query<const Bird>(), one);
  const std::int64_t chicks = cluster.sum(world.query<const Chick>(), one);
  const double energy = cluster.sum(world.query<const Bird>(), [](const Bird& bird) { return bird.energy; });
  std::array<char, 128> line{};
  std::snprintf(line.data(), line.size(), "%" PRId64 " birds, %zu on rank 0  %" PRId64 " chicks  energy %.3f", birds,
                world.query<const Bird>().count(), chicks, energy);
  return line.data();
}

}  // namespace flock

int example::run_flock(const Settings& settings) {
  using namespace flock;
  quire::World world;
  quire::Schedule schedule(world, {.threads = settings.threads});
  auto cluster = Cluster::create<Position>(world, {.high = {side, side}, .periodic = true, .reach = sight});
  if (!cluster) return report(cluster.error());

  schedule.add(quire::Stage::physics, "look", look);
  schedule.add(quire::Stage::physics, "fly", fly);
  add_lives(schedule, *cluster);
  const quire::Connection feeding = world.observe<Gift>(
      [](quire::World& in, quire::Notice<Gift>& gift) { in.get_mut<Bird>(gift.current)->energy += gift.event.energy; });

  const auto start = [&] {
    world.set_resource(Seed{settings.seed});
    spawn_own_birds(world, *cluster, settings.entities.value_or(4000), settings.seed);
    return cluster->exchange();
  };
  const auto step = [&] {
    schedule.step();
    return cluster->exchange();
  };
  return run(settings, world, *cluster,
             {start, step, [&] { return describe(world, *cluster); },
              [&] { return draw(world, *cluster, settings.output); }, true});
}
