#include <quire/codec.hpp>

#include "support/counting_resource.hpp"
#include "support/model_driver.hpp"

namespace snapshot_model_test {
using namespace quire;
using namespace support;

/// All that a program can see of where things are.
std::vector<std::uint64_t> layout_of(const World& world) {
  std::vector<std::uint64_t> numbers{checksum(world), world.stats().archetypes, world.stats().pages,
                                     world.stats().holes};
  for (const Entity entity : world.entities()) {
    numbers.insert(numbers.end(), {entity.bits(), world.record(entity)->page, world.record(entity)->row});
  }
  Components listed = {id_of<PooledA>(), id_of<PooledTracked>(), id_of<PooledTag>(), id_of<A>(), id_of<Tag>()};
  for (const ComponentId relation : model_relations()) listed.push_back(relation.related());
  for (const ComponentId component : listed) {
    for (const StorageRun& run : world.storage(component)) {
      for (const Entity entity : run.entities) numbers.push_back(entity.bits());
    }
  }
  return numbers;
}

struct Moment {
  explicit Moment(Driver& driver)
      : taken(*snapshot(driver.world())), model(driver.model()), sum(checksum(driver.world())) {}

  void bring_back(Driver& driver, bool observed) const {
    // The model cannot tell which equal values with a lifetime shared a chunk with a change.
    std::set<std::pair<Entity, ComponentId>> rewritten;
    std::vector<Connection> connections;
    for (const ComponentId id : observed ? Components{id_of<Tracked>(), id_of<PooledTracked>()} : Components{}) {
      connections.push_back(
          driver.world().on_set(id, [&, id](World&, Entity entity, const void*) { rewritten.emplace(entity, id); }));
    }
    ASSERT_TRUE(succeeds(restore(driver.world(), taken)));
    driver.model().rewind(model, rewritten);
    EXPECT_EQ(checksum(driver.world()), sum);
    driver.compare();
  }

  Snapshot taken;
  Model model;
  std::uint64_t sum;
};

void drive(const DriverOptions& options, std::uint32_t first_seed, int steps) {
  for_each_seed(first_seed, [&](std::uint32_t seed) {
    Driver driver(seed, options);
    const Values values{{id_of<A>(), 1}, {id_of<Tracked>(), 2}, {id_of<PooledA>(), 3}, {id_of<PooledTracked>(), 4}};
    while (driver.world().size() < options.population / 2) {
      ASSERT_EQ(spawn_with(driver.world(), values), driver.model().spawn(values));
    }
    std::vector<Moment> ring;
    const auto any = [&] { return ring.begin() + static_cast<std::ptrdiff_t>(driver.below(ring.size())); };
    driver.add_action("snapshot", 8, [&] {
      if (ring.size() == 5) ring.erase(any());
      ring.emplace_back(driver);
    });
    driver.add_action("restore", 5, [&] {
      if (!ring.empty()) (driver.one_in(3) ? *any() : ring.back()).bring_back(driver, options.observed);
    });
    driver.add_action("drop a snapshot", 1, [&] {
      if (!ring.empty()) ring.pop_back();
    });
    driver.run(steps);
  });
}

TEST(SnapshotModel, SmallPages) { drive({.world = {.page_rows = 8}}, 100, 900); }

TEST(SnapshotModel, Unobserved) { drive({.world = {.page_rows = 16}, .observed = false}, 200, 600); }

TEST(SnapshotModel, IdsOutsideTheRangeOnAMemoryResource) {
  CountingResource memory;
  drive({.world = {.memory = &memory, .page_rows = 8, .first_index = 20, .last_index = 80}, .population = 12}, 300,
        900);
}

TEST(SnapshotModel, SeveralChunks) { drive({.population = 1100}, 400, 100); }

/// Runs some steps, and returns what they visited and where they left everything.
std::vector<std::uint64_t> trace(Driver& driver, int steps) {
  const std::size_t earlier = driver.visits().size();
  driver.run(steps);
  std::vector<std::uint64_t> numbers = layout_of(driver.world());
  for (const Entity entity : std::span(driver.visits()).subspan(earlier)) numbers.push_back(entity.bits());
  return numbers;
}

using Traces = std::vector<std::vector<std::uint64_t>>;

Traces play(std::uint32_t seed, bool grouped, bool detours) {
  Driver driver(seed, {.world = {.page_rows = 8}, .population = 40, .observed = false, .grouped = false});
  if (grouped) driver.make_group();
  Traces traces;
  for (std::uint32_t round = 0; round < 8; ++round) {
    if (detours) {
      const Moment moment(driver);
      const std::mt19937 random = std::exchange(driver.random(), std::mt19937(~seed + round));
      driver.run(30);
      moment.bring_back(driver, false);
      driver.random() = random;
    }
    traces.push_back(trace(driver, 30));
  }
  return traces;
}

TEST(SnapshotModel, ADetourLeavesNoTrace) {
  for_each_seed(500, [](std::uint32_t seed) {
    for (const bool grouped : {false, true}) EXPECT_EQ(play(seed, grouped, true), play(seed, grouped, false));
  });
}

TEST(SnapshotModel, AnotherWorldGoesOnInTheSameWay) {
  for_each_seed(600, [](std::uint32_t seed) {
    const DriverOptions options{.world = {.page_rows = 8}, .population = 40, .observed = false};
    Driver original(seed, options);
    original.make_group();
    original.run(150);
    const Moment moment(original);
    std::vector<std::uint64_t> in_the_copy;
    {
      Driver copy(seed + 1, options);
      copy.make_group();
      copy.run(60);
      moment.bring_back(copy, false);
      EXPECT_EQ(first_difference(original.world(), copy.world()), std::nullopt);
      copy.random() = original.random();
      in_the_copy = trace(copy, 100);
    }
    EXPECT_EQ(trace(original, 100), in_the_copy);
  });
}

TEST(SnapshotModel, AWorldWithOtherPageSizesStaysValid) {
  for_each_seed(700, [](std::uint32_t seed) {
    for (const auto& [from, to] : {std::pair(8U, 4096U), std::pair(4096U, 8U)}) {
      Driver original(seed, {.world = {.page_rows = from}, .population = 150, .observed = false, .grouped = false});
      original.run(100);
      const Moment moment(original);
      Driver copy(seed, {.world = {.page_rows = to}, .population = 150, .observed = false});
      moment.bring_back(copy, false);
      copy.run(80);
    }
  });
}

}  // namespace snapshot_model_test
