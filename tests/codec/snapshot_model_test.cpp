

#include <filesystem>
#include <quire/codec.hpp>
#include <quire/save.hpp>

#include "support/counting_resource.hpp"
#include "support/files.hpp"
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

/// The regions that are away from a driver's world. A copy goes with a moment.
class Away {
 public:
  void detach_some(Driver& driver) {
    std::set<Entity> named;
    for (std::size_t count = driver.below(8); count > 0; --count) named.insert(driver.random_entity());
    std::erase_if(named, [&](Entity entity) { return !driver.model().alive(entity); });
    if (regions_.size() == 4) return;
    drop_what_no_file_holds(driver);
    Kept& kept = regions_.emplace_back();
    kept.ids = driver.model().detach({named.begin(), named.end()});
    kept.in_memory = std::make_shared<Region>(*detach(driver.world(), named));
    ASSERT_EQ(kept.in_memory->entities(), kept.ids);
    ASSERT_TRUE(succeeds(save_memory(*kept.in_memory, kept.file, {.format = any_format(driver)})));
  }

  void end_one(Driver& driver, bool attaches) {
    if (regions_.empty()) return;
    std::swap(regions_.back(), regions_[driver.below(regions_.size())]);
    const Kept kept = regions_.back();
    Region loaded = *load_region_memory(kept.file);
    Region& region = kept.in_memory->size() != 0 && driver.one_in(2) ? *kept.in_memory : loaded;
    if (!attaches) {
      ASSERT_TRUE(succeeds(discard(driver.world(), region)));
      driver.model().discard(kept.ids);
    } else if (driver.model().attach(kept.ids)) {
      ASSERT_TRUE(succeeds(attach(driver.world(), std::move(region))));
    } else {
      ASSERT_EQ(error_of(attach(driver.world(), std::move(region))), ErrorCode::cycle);
      return;
    }
    regions_.pop_back();
    EXPECT_EQ(error_of(attach(driver.world(), *load_region_memory(kept.file))), ErrorCode::not_found);
  }

  static void save_and_load(Driver& driver) {
    drop_what_no_file_holds(driver);
    driver.stop_observing();
    std::vector<std::byte> file;
    const std::uint64_t sum = checksum(driver.world());
    ASSERT_TRUE(succeeds(save_memory(driver.world(), file, {.format = any_format(driver)})));
    ASSERT_TRUE(succeeds(load_memory(driver.world(), file)));
    driver.model().rewind(driver.model(), {});
    EXPECT_EQ(checksum(driver.world()), sum);
  }

  /// The cache that such saves share must follow every change.
  static void save_in_the_background(Driver& driver) {
    drop_what_no_file_holds(driver);
    const std::filesystem::path path = temporary_path();
    ASSERT_TRUE(succeeds(save_file_async(driver.world(), path).wait()));
    std::vector<std::byte> expected;
    *save_memory(driver.world(), expected);
    World loaded;
    ASSERT_TRUE(succeeds(load_file(loaded, path)));
    std::filesystem::remove(path);
    World direct;
    *load_memory(direct, expected);
    std::vector<std::byte> actual;
    *save_memory(loaded, actual);
    *save_memory(direct, expected);
    EXPECT_EQ(actual, expected);
  }

 private:
  struct Kept {
    Ids ids;
    std::shared_ptr<Region> in_memory;
    std::vector<std::byte> file;
  };

  static SaveFormat any_format(Driver& driver) { return driver.one_in(3) ? SaveFormat::json : SaveFormat::binary; }

  static void drop_what_no_file_holds(Driver& driver) {
    for (const Filter& filter : {Filter{}, Filter{.with = {id_of<Disabled>()}}})
      driver.call({.verb = Call::remove_all, .values = {{id_of<Undescribed>(), 0}}, .filter = filter});
  }

  std::vector<Kept> regions_;
};

void drive(const DriverOptions& options, std::uint32_t first_seed, int steps, bool with_regions = false) {
  for_each_seed(first_seed, [&](std::uint32_t seed) {
    Driver driver(seed, options);
    const Values values{{id_of<A>(), 1}, {id_of<Tracked>(), 2}, {id_of<PooledA>(), 3}, {id_of<PooledTracked>(), 4}};
    while (driver.world().size() < options.population / 2) {
      ASSERT_EQ(spawn_with(driver.world(), values), driver.model().spawn(values));
    }
    Away away;
    std::vector<std::pair<Moment, Away>> ring;
    const auto any = [&] { return ring.begin() + static_cast<std::ptrdiff_t>(driver.below(ring.size())); };
    driver.add_action("snapshot", 8, [&] {
      if (ring.size() == 5) ring.erase(any());
      ring.emplace_back(Moment(driver), away);
    });
    driver.add_action("restore", 5, [&] {
      if (ring.empty()) return;
      const auto& [moment, away_then] = driver.one_in(3) ? *any() : ring.back();
      moment.bring_back(driver, options.observed);
      away = away_then;
    });
    driver.add_action("checksum", 10, [&] {
      const std::uint64_t kept_up = checksum(driver.world());
      World fresh(options.world);
      *restore(fresh, *snapshot(driver.world()));
      EXPECT_EQ(kept_up, checksum(fresh));
    });
    driver.add_action("drop a snapshot", 1, [&] {
      if (!ring.empty()) ring.pop_back();
    });
    if (with_regions) {
      driver.add_action("detach", 8, [&] { away.detach_some(driver); });
      driver.add_action("attach", 6, [&] { away.end_one(driver, true); });
      driver.add_action("discard", 1, [&] { away.end_one(driver, false); });
      driver.add_action("save in the background", 2, [&] { Away::save_in_the_background(driver); });
      driver.add_action("save and load", 1, [&] { Away::save_and_load(driver); });
    }
    driver.run(steps);
  });
}

TEST(SnapshotModel, Regions) { drive({.world = {.page_rows = 8}, .population = 40}, 10000, 900, true); }

TEST(SnapshotModel, RegionsOfFewUnobservedEntities) {
  drive({.world = {.page_rows = 8, .first_index = 20, .last_index = 80}, .population = 14, .observed = false}, 20000,
        900, true);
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
