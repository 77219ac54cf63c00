#include "simulation.hpp"

#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "components.hpp"

namespace demo {
namespace {

constexpr float dt = 1.0f / 60;
constexpr float pi = std::numbers::pi_v<float>;

constexpr float orbit_speed = 0.11f;
constexpr float core_radius = 0.1f;
constexpr float arm_turn_rate = 0.1f;
constexpr float arm_winding = 2.9f;
constexpr float longest_life = 6;
constexpr float longest_flare = 0.6f;
constexpr std::size_t particles_per_ignition = 4000;

/// A resource: the state that the steps share.
struct Galaxy {
  std::size_t population = 0;
  float time = 0;
  std::minstd_rand random{};
  std::normal_distribution<float> normal{};
  std::vector<quire::Entity> newborn{};

  float uniform(float low, float high) { return std::uniform_real_distribution<float>(low, high)(random); }
  float scatter(float deviation) { return normal(random) * deviation; }
};

struct Star {
  Position position;
  Velocity velocity;
  Colour colour;
};

/// The pull toward the core for each unit of distance. It gives the flat rotation curve of a real galaxy.
float pull(const Position& p) {
  return orbit_speed * orbit_speed / (p.x * p.x + p.y * p.y + core_radius * core_radius);
}

/// Places a star on a nearly circular orbit: most along one of two turning arms, the rest in the bulge and the disc.
Star draw_star(Galaxy& galaxy) {
  const float kind = galaxy.uniform(0, 1);
  Position position{};
  float blueness = 0;
  if (kind < 0.14f) {
    position = {galaxy.scatter(0.075f), galaxy.scatter(0.075f)};
  } else if (kind < 0.4f) {
    position = {galaxy.scatter(0.38f), galaxy.scatter(0.38f)};
    blueness = 0.35f;
  } else {
    const float radius = 0.1f + galaxy.uniform(0, 0.5f) + galaxy.uniform(0, 0.6f);
    const float arm = kind < 0.7f ? 0 : pi;
    const float angle = arm + arm_turn_rate * galaxy.time - arm_winding * std::log(radius);
    const float width = 0.012f + 0.04f * radius * galaxy.uniform(0.2f, 1.8f);
    position = {radius * std::cos(angle) + galaxy.scatter(width), radius * std::sin(angle) + galaxy.scatter(width)};
    blueness = std::fmin(1.0f, 1.7f * radius);
  }
  const float turn_rate = std::sqrt(pull(position)) * galaxy.uniform(0.96f, 1.04f);
  return {position, {-position.y * turn_rate, position.x * turn_rate}, {blueness}};
}

void give_birth(quire::World& world) {
  Galaxy& galaxy = *world.resource_mut<Galaxy>();
  galaxy.newborn.resize(galaxy.population - world.size());
  for (quire::Entity& entity : galaxy.newborn) {
    const Star star = draw_star(galaxy);
    entity = world.spawn(star.position, star.velocity, star.colour, Life{galaxy.uniform(0, longest_life)});
  }
  world.resource_mut<Totals>()->born += galaxy.newborn.size();
}

void ignite(quire::World& world) {
  Galaxy& galaxy = *world.resource_mut<Galaxy>();
  std::size_t wanted = 1 + galaxy.population / particles_per_ignition;
  for (const quire::Entity entity : galaxy.newborn) {
    if (wanted == 0) break;
    if (world.get<Colour>(entity)->blueness < 0.5f) continue;
    world.set(entity, Burning{galaxy.uniform(0, longest_flare)});
    ++world.resource_mut<Totals>()->ignited;
    --wanted;
  }
}

void cool(quire::World& world) {
  Totals& totals = *world.resource_mut<Totals>();
  world.query<Burning>().each([&](quire::Entity entity, Burning& burning) {
    burning.left -= dt;
    if (burning.left > 0) return;
    world.remove<Burning>(entity);
    ++totals.cooled;
  });
}

void attract(quire::World& world) {
  world.query<Velocity, const Position>().each([](Velocity& velocity, const Position& position) {
    const float strength = pull(position) * dt;
    velocity.x -= position.x * strength;
    velocity.y -= position.y * strength;
  });
}

void capture(quire::World& world) {
  world.query<const Position, quire::Without<Captured>>().each([&](quire::Entity entity, const Position& p) {
    if (p.x * p.x + p.y * p.y < core_radius * core_radius / 4) world.add<Captured>(entity);
  });
}

void brake(quire::World& world) {
  world.query<Velocity, quire::With<Captured>>().each([](Velocity& velocity) {
    constexpr float kept = 1 - 0.4f * dt;
    velocity.x *= kept;
    velocity.y *= kept;
  });
}

void move(quire::World& world) {
  world.query<Position, const Velocity>().each([](Position& position, const Velocity& velocity) {
    position.x += velocity.x * dt;
    position.y += velocity.y * dt;
  });
}

void age(quire::World& world) {
  world.resource_mut<Galaxy>()->time += dt;
  world.query<Life>().each([](Life& life) { life.left -= dt; });
}

void reap(quire::World& world) {
  const std::size_t before = world.size();
  // Despawning inside a loop is safe: the world applies it when the loop ends.
  world.query<const Life>().each([&](quire::Entity entity, const Life& life) {
    if (life.left <= 0) world.despawn(entity);
  });
  world.resource_mut<Totals>()->died += before - world.size();
}

}  // namespace

void create_galaxy(quire::World& world, std::size_t population) {
  world.set_resource(Galaxy{.population = population});
  world.set_resource(Totals{});
  give_birth(world);
  world.resource_mut<Totals>()->born = 0;
}

void run_frame(quire::World& world) {
  attract(world);
  brake(world);
  move(world);
  capture(world);
  cool(world);
  age(world);
  reap(world);
  give_birth(world);
  ignite(world);
  world.maintain();
}

}  // namespace demo
