#include "simulation.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "components.hpp"

namespace demo {
namespace {

constexpr float pi = std::numbers::pi_v<float>;

constexpr float orbit_speed = 0.11f;
constexpr float core_radius = 0.1f;
constexpr float arm_turn_rate = 0.1f;
constexpr float arm_winding = 2.9f;
constexpr float longest_life = 6;
constexpr float longest_flare = 0.6f;
constexpr std::size_t particles_per_ignition = 4000;

/// A resource: the state that the systems share.
struct Galaxy {
  std::size_t population = 0;
  float time = 0;
  /// A generator whose state is one number, so that a save can hold it.
  std::uint64_t random = 1;
  std::vector<quire::Entity> newborn{};

  float uniform(float low, float high) {
    random = random * 6364136223846793005 + 1442695040888963407;
    return low + (high - low) * static_cast<float>(random >> 40) / (1 << 24);
  }
  /// From a normal distribution.
  float scatter(float deviation) {
    const float radius = std::sqrt(-2 * std::log(1 - uniform(0, 1)));
    return deviation * radius * std::cos(uniform(0, 2 * pi));
  }
};
QUIRE_COMPONENT(Galaxy, "demo::galaxy", (population, time, random, QUIRE_SKIP(newborn)), quire::resource_only,
                quire::debuggable);

struct Death {};
QUIRE_COMPONENT(Death, "demo::death", ());

using Clock = quire::Res<const quire::Time>;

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

void fill(quire::World& world) {
  Galaxy& galaxy = *world.resource_mut<Galaxy>();
  // An inspector may have set any number.
  galaxy.population = std::min<std::size_t>(galaxy.population, quire::Entity::max_index);
  galaxy.newborn.resize(galaxy.population - std::min(world.size(), galaxy.population));
  for (quire::Entity& entity : galaxy.newborn) {
    const Star star = draw_star(galaxy);
    entity = world.spawn(star.position, star.velocity, star.colour, Life{galaxy.uniform(0, longest_life)});
  }
}

void attract(quire::Query<Velocity, const Position>& stars, Clock& time) {
  stars.par_each([dt = time->delta](Velocity& velocity, const Position& position) {
    const float strength = pull(position) * dt;
    velocity.x -= position.x * strength;
    velocity.y -= position.y * strength;
  });
}

void brake(quire::Query<Velocity, quire::With<Captured>>& stars, Clock& time) {
  stars.each([kept = 1 - 0.4f * time->delta](Velocity& velocity) {
    velocity.x *= kept;
    velocity.y *= kept;
  });
}

void move(quire::Query<Position, const Velocity>& stars, Clock& time) {
  stars.par_each([dt = time->delta](Position& position, const Velocity& velocity) {
    position.x += velocity.x * dt;
    position.y += velocity.y * dt;
  });
}

void age(quire::Query<Life>& stars, quire::Res<Galaxy>& galaxy, Clock& time) {
  galaxy->time += time->delta;
  stars.par_each([dt = time->delta](Life& life) { life.left -= dt; });
}

void cool(quire::Query<Burning>& flares, quire::Commands& commands, quire::Res<Totals>& totals, Clock& time) {
  flares.each([&](quire::Entity entity, Burning& burning) {
    burning.left -= time->delta;
    if (burning.left > 0) return;
    commands.remove<Burning>(entity);
    ++totals->cooled;
  });
}

void capture(quire::Query<const Position, quire::Without<Captured>>& stars, quire::Commands& commands) {
  stars.par_each([&](quire::Entity entity, const Position& p) {
    if (p.x * p.x + p.y * p.y < core_radius * core_radius / 4) commands.add<Captured>(entity);
  });
}

void reap(quire::Query<const Life>& stars, quire::Commands& commands, quire::EventWriter<Death>& deaths) {
  stars.par_each([&](quire::Entity entity, const Life& life) {
    if (life.left > 0) return;
    commands.despawn(entity);
    deaths.send({});
  });
}

void count_deaths(quire::EventReader<Death, quire::SameTick>& deaths, quire::Res<Totals>& totals) {
  totals->died += deaths.read().size();
}

/// It takes the whole world, and so runs alone, because it needs the ids of what it spawns.
void give_birth(quire::World& world) {
  fill(world);
  world.resource_mut<Totals>()->born += world.resource<Galaxy>()->newborn.size();
}

void ignite(quire::Lookup<const Colour>& colours, quire::Res<Galaxy>& galaxy, quire::Res<Totals>& totals,
            quire::Commands& commands) {
  std::size_t wanted = 1 + galaxy->population / particles_per_ignition;
  for (const quire::Entity entity : galaxy->newborn) {
    if (wanted == 0) break;
    if (colours.get(entity)->blueness < 0.5f) continue;
    commands.set(entity, Burning{galaxy->uniform(0, longest_flare)});
    ++totals->ignited;
    --wanted;
  }
}

}  // namespace

void create_galaxy(quire::World& world, std::size_t population) {
  world.set_resource(Galaxy{.population = population});
  world.set_resource(Totals{});
  fill(world);
}

bool holds_galaxy(const quire::World& world) {
  const Galaxy* galaxy = world.resource<Galaxy>();
  return galaxy != nullptr && galaxy->population <= quire::Entity::max_index && world.resource<Totals>() != nullptr;
}

void add_systems(quire::Schedule& schedule) {
  using quire::Stage;
  schedule.add(Stage::physics, "attract", attract);
  schedule.add(Stage::physics, "brake", brake);
  schedule.add(Stage::physics, "move", move);
  schedule.add(Stage::physics, "age", age);
  schedule.add(Stage::physics, "cool", cool);
  schedule.add(Stage::post_physics, "capture", capture);
  schedule.add(Stage::post_physics, "reap", reap);
  schedule.add(Stage::post_physics, "count deaths", count_deaths);
  const Stage births = schedule.add_stage("births", Stage::post_physics);
  schedule.add(births, "give birth", give_birth);
  schedule.add(births, "ignite", ignite);
}

}  // namespace demo
