// A snapshot, a pass and a restore, against copying every byte out and back.

#include <quire/codec.hpp>

#include <cstring>
#include <span>

#include "harness/harness.hpp"
#include "harness/scene.hpp"

namespace bench {
namespace {

constexpr std::size_t neighbours = 1000;

/// The half of a round that a workload times. The harness times one call, and the pass lies between the two.
enum class Half { out, back };

/// What a pass writes.
enum class Writes { positions_of_neighbours, positions, everything };

void disturb(Velocity& velocity, Pose& pose, Mass& mass) {
  velocity.x += 1;
  pose.values[0] += 1;
  mass.value += 1;
}

/// A round is a pass, a copy out, another pass and a copy back. The first pass gives the copy out its work.
struct Round : Workload {
  Round(Half timed_half, Writes written)
      : Workload(usual_entities),
        timed(timed_half),
        writes(written),
        moving(written == Writes::positions_of_neighbours ? neighbours : usual_entities) {}

  virtual void pass() = 0;
  virtual void copy_out() = 0;
  virtual void copy_back() = 0;

  void prepare() final {
    if (timed == Half::out && std::exchange(started, true)) {
      pass();
      copy_back();
    }
    pass();
    if (timed == Half::back) {
      copy_out();
      pass();
    }
  }
  void run() final { timed == Half::out ? copy_out() : copy_back(); }

  [[nodiscard]] std::size_t first_moving() const { return (usual_entities - moving) / 2; }

  Half timed;
  Writes writes;
  std::size_t moving;
  bool started = false;
};

struct Snapshots : Round {
  Snapshots(Half half, Writes written) : Round(half, written) {
    for (std::size_t i = 0; i < usual_entities; ++i) {
      ids.push_back(world.spawn(position_of(i), velocity_of(i), Pose{}, Mass{1}));
    }
    world.maintain();
  }
  void pass() override {
    if (writes == Writes::everything) world.query<Velocity, Pose, Mass>().each(disturb);
    if (moving == usual_entities) {
      world.query<Position, const Velocity>().each([](Position& p, const Velocity& v) { advance(p, v); });
      return;
    }
    for (const quire::Entity entity : std::span(ids).subspan(first_moving(), moving)) {
      advance(*world.get_mut<Position>(entity), *world.get<Velocity>(entity));
    }
  }
  void copy_out() override { saved = *quire::snapshot(world); }
  void copy_back() override { *quire::restore(world, saved); }
  std::uint64_t checksum() override {
    std::uint64_t sum = 0;
    world.query<const Position>().each([&](const Position& position) { sum += digest(position); });
    return sum;
  }

  quire::World world;
  std::vector<quire::Entity> ids;
  quire::Snapshot saved;
};

struct Memcpy : Round {
  struct Arrays {
    Position positions[usual_entities];
    Velocity velocities[usual_entities];
    Pose poses[usual_entities];
    Mass masses[usual_entities];
  };

  Memcpy(Half half, Writes written) : Round(half, written) {
    for (std::size_t i = 0; i < usual_entities; ++i) {
      live->positions[i] = position_of(i);
      live->velocities[i] = velocity_of(i);
      live->masses[i] = {1};
    }
  }
  void pass() override {
    for (std::size_t i = first_moving(); i < first_moving() + moving; ++i) {
      if (writes == Writes::everything) disturb(live->velocities[i], live->poses[i], live->masses[i]);
      advance(live->positions[i], live->velocities[i]);
    }
  }
  void copy_out() override { std::memcpy(saved.get(), live.get(), sizeof(Arrays)); }
  void copy_back() override { std::memcpy(live.get(), saved.get(), sizeof(Arrays)); }
  std::uint64_t checksum() override {
    std::uint64_t sum = 0;
    for (const Position& position : live->positions) sum += digest(position);
    return sum;
  }

  std::unique_ptr<Arrays> live = std::make_unique<Arrays>();
  std::unique_ptr<Arrays> saved = std::make_unique<Arrays>();
};

Benchmark snapshot_row(const std::string& row, Writes writes, double bar) {
  return {row, [=](Report& report) {
            const std::vector<Figure> halves =
                report.race(row, {contestant<Snapshots>("snapshot", Half::out, writes),
                                  contestant<Snapshots>("restore", Half::back, writes),
                                  contestant<Memcpy>("memcpy out", Half::out, writes),
                                  contestant<Memcpy>("memcpy back", Half::back, writes)});
            report.judge(row, {"Quire", halves[0].value + halves[1].value},
                         {"memcpy", halves[2].value + halves[3].value}, "ns", bar);
          }};
}

const Registration snapshot_rows{snapshot_row("snapshot_all", Writes::positions, 2),
                                 snapshot_row("snapshot_dirty", Writes::everything, 0.7),
                                 snapshot_row("snapshot_idle", Writes::positions_of_neighbours, 20)};

}  // namespace
}  // namespace bench
