// The standard Lennard-Jones benchmark: a crystal of atoms that melts. All units are reduced ones.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <quire/cluster.hpp>
#include <string>

#include "run.hpp"

namespace melt {

using quire::cluster::Cluster;
using quire::cluster::GlobalId;
using quire::cluster::Neighbour;
using quire::cluster::Neighbours;

struct Position {
  double x, y, z;
};
QUIRE_COMPONENT(Position, "melt::position", (x, y, z));

struct Velocity {
  double x, y, z;
};
QUIRE_COMPONENT(Velocity, "melt::velocity", (x, y, z));

struct Force {
  double x, y, z;
};
QUIRE_COMPONENT(Force, "melt::force", (x, y, z));

constexpr double density = 0.8442;
constexpr double first_temperature = 1.44;
constexpr double cutoff = 2.5;
constexpr double time_step = 0.005;

/// A face-centred cubic lattice.
struct Lattice {
  [[nodiscard]] double side() const { return static_cast<double>(cells) * spacing; }

  std::int64_t cells;
  double spacing = std::cbrt(4 / density);
};

void spawn_own_atoms(quire::World& world, const Cluster& cluster, const Lattice& lattice, std::uint64_t seed) {
  constexpr std::array<std::array<double, 3>, 4> basis{{{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}};
  const quire::cluster::Box part = cluster.part();
  const auto first = [&](std::size_t axis) {
    return std::max<std::int64_t>(std::llround(part.low[axis] / lattice.spacing) - 1, 0);
  };
  const auto end = [&](std::size_t axis) {
    return std::min<std::int64_t>(std::llround(part.high[axis] / lattice.spacing) + 1, lattice.cells);
  };
  const auto along = [&](std::int64_t cell, double offset) {
    return (static_cast<double>(cell) + offset) * lattice.spacing;
  };
  for (std::int64_t x = first(0); x < end(0); ++x) {
    for (std::int64_t y = first(1); y < end(1); ++y) {
      for (std::int64_t z = first(2); z < end(2); ++z) {
        auto number = static_cast<std::uint64_t>(4 * ((((x * lattice.cells) + y) * lattice.cells) + z));
        for (const auto& offset : basis) {
          const GlobalId id{number++};
          const Position position{along(x, offset[0]), along(y, offset[1]), along(z, offset[2])};
          if (!cluster.owns(position)) continue;
          quire::Random random(seed, id);
          world.spawn(id, position,
                      Velocity{random.uniform(-0.5, 0.5), random.uniform(-0.5, 0.5), random.uniform(-0.5, 0.5)},
                      Force{});
        }
      }
    }
  }
}

double kinetic_energy(quire::World& world, const Cluster& cluster) {
  return cluster.sum(world.query<const Velocity>(),
                     [](const Velocity& v) { return ((v.x * v.x) + (v.y * v.y) + (v.z * v.z)) / 2; });
}

/// The whole does not drift, which takes three degrees of freedom.
double temperature_of(double energy, double atoms) { return 2 * energy / (3 * (atoms - 1)); }

void set_temperature(quire::World& world, const Cluster& cluster) {
  const auto atoms = static_cast<double>(cluster.count());
  for (double Velocity::* axis : {&Velocity::x, &Velocity::y, &Velocity::z}) {
    const double drift = cluster.sum(world.query<const Velocity>(), [=](const Velocity& v) { return v.*axis; }) / atoms;
    for (auto [v] : world.query<Velocity>()) v.*axis -= drift;
  }
  const double scale = std::sqrt(first_temperature / temperature_of(kinetic_energy(world, cluster), atoms));
  for (auto [v] : world.query<Velocity>()) v = {v.x * scale, v.y * scale, v.z * scale};
}

/// The offsets are copied into arrays first, so that the compiler can work out several forces at once.
Force force_from(const quire::cluster::NeighbourRange& others) {
  constexpr std::size_t batch = 128;
  Force sum{};
  for (std::size_t first = 0; first < others.size(); first += batch) {
    const std::size_t count = std::min(batch, others.size() - first);
    std::array<double, batch> x, y, z;
    for (std::size_t i = 0; i < count; ++i) {
      const quire::cluster::Point offset = others[first + i].offset;
      x[i] = offset[0];
      y[i] = offset[1];
      z[i] = offset[2];
    }
    for (std::size_t i = 0; i < count; ++i) {
      const double inverse_2 = 1 / ((x[i] * x[i]) + (y[i] * y[i]) + (z[i] * z[i]));
      const double inverse_6 = inverse_2 * inverse_2 * inverse_2;
      const double pull = (24 - (48 * inverse_6)) * (inverse_6 * inverse_2);
      x[i] *= pull;
      y[i] *= pull;
      z[i] *= pull;
    }
    for (std::size_t i = 0; i < count; ++i) sum = {sum.x + x[i], sum.y + y[i], sum.z + z[i]};
  }
  return sum;
}

void find_forces(const Neighbours& near, quire::Query<Force>& atoms) {
  atoms.par_each([&](quire::Entity atom, Force& force) { force = force_from(near.of(atom)); });
}

void half_kick(quire::Query<Velocity, const Force>& atoms) {
  atoms.par_each([](Velocity& v, const Force& f) {
    v = {v.x + (time_step / 2 * f.x), v.y + (time_step / 2 * f.y), v.z + (time_step / 2 * f.z)};
  });
}

void drift(quire::Query<Position, const Velocity>& atoms) {
  atoms.par_each([](Position& p, const Velocity& v) {
    p = {p.x + (time_step * v.x), p.y + (time_step * v.y), p.z + (time_step * v.z)};
  });
}

std::string describe(quire::World& world, const Cluster& cluster, const Neighbours& near) {
  const auto atoms = static_cast<double>(cluster.count());
  const double pair = cluster.sum(world.query<const Position>(), [&](quire::Entity atom, const Position& /*position*/) {
    double half_of_pairs = 0;
    for (const Neighbour other : near.of(atom)) {
      const double inverse_6 = 1 / (other.squared_distance * other.squared_distance * other.squared_distance);
      half_of_pairs += 2 * inverse_6 * (inverse_6 - 1);
    }
    return half_of_pairs;
  });
  const double kinetic = kinetic_energy(world, cluster);
  std::array<char, 128> line{};
  std::snprintf(line.data(), line.size(), "temperature %.7f  pair energy %.7f  total energy %.7f",
                temperature_of(kinetic, atoms), pair / atoms, (pair + kinetic) / atoms);
  return line.data();
}

}  // namespace melt

int example::run_melt(const Settings& settings) {
  using namespace melt;
  const Lattice lattice{std::llround(std::cbrt(static_cast<double>(settings.entities.value_or(32'000)) / 4))};
  quire::World world;
  quire::Schedule schedule(world, {.threads = settings.threads});
  auto cluster = Cluster::create<Position>(world, {.high = {lattice.side(), lattice.side(), lattice.side()},
                                                   .periodic = true,
                                                   .reach = cutoff,
                                                   .ghost_components = {quire::ComponentId::of<Position>()}});
  if (!cluster) return report(cluster.error());

  std::optional<Neighbours> near;
  const auto find_neighbours = [&]() -> const Neighbours& {
    near.reset();  // so that the cluster can use their memory again
    return near.emplace(cluster->neighbours(cutoff));
  };
  quire::cluster::Outcome exchanged;
  schedule.add(quire::Stage::physics, "first kick", half_kick);
  schedule.add(quire::Stage::physics, "drift", drift);
  schedule.add(quire::Stage::physics, "exchange", [&](quire::World& /*world*/) { exchanged = cluster->exchange(); });
  schedule.add(quire::Stage::physics, "forces",
               [&](quire::Query<Force>& atoms, quire::Lookup<const Position>& /*read by neighbours*/) {
                 find_forces(find_neighbours(), atoms);
               });
  schedule.add(quire::Stage::physics, "second kick", half_kick);

  const auto start = [&] {
    spawn_own_atoms(world, *cluster, lattice, settings.seed);
    set_temperature(world, *cluster);
    exchanged = cluster->exchange();
    auto atoms = world.query<Force>();
    find_forces(find_neighbours(), atoms);
    return exchanged;
  };
  const auto step = [&] {
    schedule.step();
    return exchanged;
  };
  return run(settings, world, *cluster,
             {start, step, [&] { return describe(world, *cluster, near ? *near : find_neighbours()); }});
}
