// Checks that the time for an item grows no faster than cache misses explain, when there are ten times as many.

#include <quire/quire.hpp>

#include <algorithm>
#include <functional>
#include <string>

#include "harness/harness.hpp"
#include "storage/suite.hpp"

namespace bench {
namespace {

constexpr Effort effort{.scenes = 2, .turns = 3, .runs = 2};

/// Chases pointers at random through one cache line for each item. Its time for an item is the cost of one miss.
struct RandomWalk : Workload {
  struct alignas(64) Line {
    std::uint32_t next;
  };

  explicit RandomWalk(std::size_t count) : Workload(count), lines(count) {
    const std::vector<std::uint32_t> order = Lottery(count).draw(count);
    for (std::size_t i = 0; i < count; ++i) lines[order[i]].next = order[(i + 1) % count];
  }
  void run() override {
    for (std::size_t i = 0; i < lines.size(); ++i) place = lines[place].next;
  }
  std::uint64_t checksum() override { return place; }

  std::vector<Line> lines;
  std::uint32_t place = 0;
};

/// A world with one entity in each of `count` archetypes.
struct Archetypes : Workload {
  explicit Archetypes(std::size_t count, std::size_t repeats = 1) : Workload(count * repeats), ids(count) { create(); }

  void create() {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      ids[i] = world.spawn(position_of(i), velocity_of(i));
      for_each_extra<14>(i, [&](auto extra) { world.set(ids[i], extra); });
    }
    world.maintain();
  }
  void destroy() {
    for (const quire::Entity entity : ids) world.despawn(entity);
    world.maintain();
  }
  void pass() {
    world.query<Position, const Velocity>().each([](Position& p, const Velocity& v) { advance(p, v); });
  }
  std::uint64_t checksum() override { return world.size(); }

  quire::World world;
  std::vector<quire::Entity> ids;
};

struct CreateArchetypes : Archetypes {
  using Archetypes::Archetypes;
  void prepare() override { destroy(); }
  void run() override {
    create();
    pass();
  }
};

struct DestroyArchetypes : Archetypes {
  using Archetypes::Archetypes;
  void prepare() override {
    if (!world.alive(ids.front())) create();
    pass();
  }
  void run() override { destroy(); }
};

struct IterateArchetypes : Archetypes {
  static constexpr int passes = 20;
  explicit IterateArchetypes(std::size_t count) : Archetypes(count, passes) {}
  void run() override {
    for (int i = 0; i < passes; ++i) pass();
  }
};

struct ReshapeArchetypes : Archetypes {
  using Archetypes::Archetypes;
  void run() override {
    for (const quire::Entity entity : ids) world.set(entity, Health{});
    for (const quire::Entity entity : ids) world.remove<Health>(entity);
    world.maintain();
  }
};

template <class W>
std::vector<Contestant> tenfold(std::size_t count) {
  return {contestant<W>(std::to_string(count * 10), count * 10), contestant<W>(std::to_string(count), count)};
}

std::vector<Contestant> tenfold(Work work) {
  return {{std::to_string(million), std::bind_front(quire_suite, Setting{work, million})},
          {std::to_string(usual_entities), std::bind_front(quire_suite, Setting{work})}};
}

void measure_scaling(Report& report) {
  const std::vector<Timing> walk = measure(tenfold<RandomWalk>(usual_entities), effort);
  report.judge("scaling/cache_misses", walk[0].nanoseconds, walk[1].nanoseconds, "ns", std::nullopt);
  const double miss = walk[0].nanoseconds.value;

  // Streaming from memory instead of a cache may cost up to four times as much, and each line that an item reaches at
  // random may cost one miss more. Quadratic work grows tenfold.
  const auto check = [&](const std::string& name, const std::vector<Contestant>& sizes, int random_lines = 0) {
    const std::vector<Timing> timings = measure(sizes, effort);
    const double small = timings[1].nanoseconds.value;
    report.judge("scaling/" + name, timings[0].nanoseconds, timings[1].nanoseconds, "ns",
                 small / std::max(4 * small, small + (random_lines * miss)));
  };
  check("spawn", tenfold(Work::spawn));
  check("despawn", tenfold(Work::despawn), 1);
  check("spawn_batch", tenfold(Work::spawn_batch));
  check("iterate", tenfold(Work::iterate));
  check("iterate_fragmented", tenfold(Work::iterate_fragmented));
  check("get_random", tenfold(Work::get_random), 1);
  check("add_remove_paged", tenfold(Work::add_remove_paged), 2);
  check("add_remove_pooled", tenfold(Work::add_remove_pooled), 2);
  check("add_remove_batch", tenfold(Work::add_remove_batch));
  check("churn_frame", tenfold(Work::churn_frame));
  check("create_archetypes", tenfold<CreateArchetypes>(1000));
  check("destroy_archetypes", tenfold<DestroyArchetypes>(1000));
  check("iterate_archetypes", tenfold<IterateArchetypes>(1000));
  check("reshape_archetypes", tenfold<ReshapeArchetypes>(1000));
}

const Registration scaling_row{{"scaling", measure_scaling}};

}  // namespace
}  // namespace bench
