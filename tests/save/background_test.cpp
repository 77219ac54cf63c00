// That a save on another thread writes what save_file would have written at the call.
#include <cstdlib>
#include <quire/schedule.hpp>
#include <random>
#include <thread>

#include "save/helpers.hpp"

namespace background_test {
namespace {

using namespace sample;
using quire::BackgroundSave;
using quire::ComponentId;
using quire::Name;
using quire::save_file_async;
using quire::SaveOptions;
namespace fs = std::filesystem;

/// Is saved as whatever it points at.
struct Gauge {
  const int* level = nullptr;
  std::thread::id owner = std::this_thread::get_id();
};

}  // namespace
}  // namespace background_test

template <>
struct quire::Codec<background_test::Gauge> {
  using Stored = int;
  static int encode(const background_test::Gauge& gauge) {
    EXPECT_EQ(gauge.owner, std::this_thread::get_id());
    return gauge.level != nullptr ? *gauge.level : 0;
  }
  static background_test::Gauge decode(int /*stored*/) { return {}; }
};

namespace background_test {
namespace {

struct Tank {
  Gauge gauge;
};
QUIRE_COMPONENT(Tank, "background::tank", (gauge));

struct Cargo {
  std::unique_ptr<int> tons;
};
QUIRE_COMPONENT(Cargo, "background::cargo", (tons), quire::move_only);

struct Undescribed {
  std::unique_ptr<int> handle;
};

/// Saves in both ways, and expects the same file or the same error. `meanwhile` runs before the wait.
void expect_same(const World& world, const SaveOptions& options = {}, const std::function<void()>& meanwhile = [] {}) {
  const Folder folder;
  std::vector<std::byte> bytes;
  const quire::Result<quire::SaveReport> expected = quire::save_memory(world, bytes, options);
  const std::string error = expected ? "" : quire::save_file(world, folder / "a", options).error().message();
  const BackgroundSave saving = save_file_async(world, folder / "a", options);
  meanwhile();
  const quire::Result<quire::SaveReport> report = saving.wait();
  ASSERT_TRUE(saving.ready());
  ASSERT_EQ(report ? "" : report.error().message(), error);
  ASSERT_EQ(folder.count(), report ? 1 : 0);
  if (!report) return static_cast<void>(refusal(saving.wait(), expected.error().code()));
  ASSERT_TRUE(contents(folder / "a") == as_chars(bytes));
  EXPECT_EQ(saving.wait()->bytes, bytes.size());
  EXPECT_EQ(report->entities, expected->entities);
  EXPECT_EQ(report->undescribed, expected->undescribed);
  EXPECT_EQ(report->lost, expected->lost);
}

void expect_same_in_each_form(const World& world, const SaveOptions& given = {}) {
  SaveOptions options = given;
  for (const int form : {0, 1, 2}) {
    options.format = form == 0 ? SaveFormat::json : SaveFormat::binary;
    options.compress = form == 1;
    expect_same(world, options);
  }
}

TEST(Background, WritesTheSameFileInEachForm) {
  expect_same_in_each_form(World());
  World world = sample::world();
  const quire::Connection hook = world.on_add<Follow>([](World&, Entity, const Follow&) {});
  quire::Schedule schedule(world);
  schedule.add(quire::Stage::physics, "count",
               [](quire::Query<const Position, quire::Changed<Position>>& moved, quire::EventReader<Health>& hits,
                  quire::Local<int>& count) {
                 moved.each([&](const Position&) { ++*count; });
                 for (const Health& hit : hits.read()) *count += hit.hp;
               });
  schedule.step();
  schedule.send(Health{3});
  world.get_mut<Position>(ship)->x = 9;
  expect_same_in_each_form(world);
  expect_same_in_each_form(world, {.leave_out = {ComponentId::of<Position>(), ComponentId::of<Likes>()}});

  // This one lacks a type and the system, and so keeps their values as the file has them.
  World loaded;
  const std::string file = replaced(saved(world), "sample::frozen", "sample::thawed");
  ASSERT_THAT(load(loaded, file)->unknown, ElementsAre("sample::thawed"));
  expect_same_in_each_form(loaded);
  expect_same(loaded, {}, [&] { loaded = World(); });
}

TEST(Background, GivesTheSameErrors) {
  World world = sample::world();
  expect_same(world, {.format = SaveFormat::json, .compress = true});
  expect_same_in_each_form(world, {.memory_limit = 1000});
  expect_same_in_each_form(world, {.memory_limit = 1 << 20});
  expect_same_in_each_form(world, {.memory_limit = 1 << 30});
  world.spawn(Position{}, Undescribed{});
  expect_same(world);
  expect_same(world, {.allow_loss = true});
  expect_same(world, {.leave_out = {ComponentId::of<Undescribed>()}});
  EXPECT_THAT(refusal(BackgroundSave().wait(), ErrorCode::invalid_argument), HasSubstr("save_file_async"));
  const Folder folder;
  EXPECT_THAT(refusal(save_file_async(World(), folder / "absent/a").wait(), ErrorCode::not_found),
              HasSubstr("absent/a"));
}

TEST(Background, SeesValuesThatChangeWithNoWriteAndRunsCodecsAtTheCall) {
  World world;
  int level = 1;
  const Entity entity = world.spawn(Tank{{&level}}, Cargo{std::make_unique<int>(1)}, Position{});
  Position* held = world.get_mut<Position>(entity);
  for (int round = 0; round < 3; ++round) {
    expect_same(world, {}, [&] {
      ++level;
      ++*world.get<Cargo>(entity)->tons;
      ++held->x;
    });
  }
}

TEST(Background, InsideALoopItHoldsTheWritesSoFar) {
  World world = sample::world();
  expect_same(world);
  world.query<Position>().each([&](Position& position) {
    ++position.x;
    expect_same(world);
    ++position.y;
  });
  expect_same(world);
  world.query<const Position>().each([&](const Position&) {
    world.spawn(Health{});
    expect_same(world);
    expect_same_in_each_form(world, {.allow_loss = true});
  });
}

TEST(Background, FollowsEveryKindOfChange) {
  for (const std::uint32_t page_rows : {8U, 1024U}) {
    World world({.page_rows = page_rows});
    std::mt19937 random(page_rows);
    const auto spawn = [&](std::size_t count) {
      for (; count != 0; --count) world.spawn(Position{float(random() % 99), 0}, Health{}, Name{"a"}, Follow{});
    };
    spawn(700);
    quire::Snapshot snapshot = *quire::snapshot(world);
    std::string file = saved(world, SaveFormat::binary);
    const auto change = [&] {
      if (world.size() < 100) spawn(600);
      const std::vector<Entity> ids = world.entities();
      const Entity entity = ids[random() % ids.size()];
      const Entity other = ids[random() % ids.size()];
      const int number = static_cast<int>(random() % 30);
      const std::function<void()> changes[] = {
          [&] { spawn(random() % 100); },
          [&] { world.despawn(entity); },
          [&] { world.set(entity, Position{float(number), 1}); },
          [&] { world.set(entity, Name{std::string(random() % 3, 'n')}); },
          [&] { world.set(entity, Follow{other}); },
          [&] { world.set(entity, Frozen{}); },
          [&] { world.remove<Health>(entity); },
          [&] { world.remove<Follow>(entity); },
          [&] { world.query<Health>().each([&](Health& health) { health.hp = number; }); },
          [&] {
            world.query<const Position>().each([&](Entity e, const Position& at) {
              if (at.x < float(number)) number % 2 == 0 ? world.despawn(e) : world.remove<Name>(e);
            });
          },
          [&] { *world.relate<Likes>(entity, other); },
          [&] { world.maintain(); },
          [&] { snapshot = *quire::snapshot(world); },
          [&] { *quire::restore(world, snapshot); },
          [&] { number < 10 ? void(*load(world, file)) : void(file = saved(world, SaveFormat::binary)); },
          [&] { number < 5 ? world.clear() : void(world.spawn_at(Entity::from_parts(90'000 + number, 1))); },
      };
      changes[random() % std::size(changes)]();
    };
    for (int round = 0; round < 50 && !HasFailure(); ++round) {
      SCOPED_TRACE(round);
      expect_same(world, {.format = round % 25 == 0 ? SaveFormat::json : SaveFormat::binary}, change);
      for (auto more = random() % 3; more != 0; --more) change();
    }
  }
}

TEST(Background, SavesInARowEachHoldTheirOwnWorldAndTheLastCallWins) {
  const Folder folder;
#ifdef _WIN32
  const char* const alias = "LAST";
#else
  const char* const alias = "alias";
  fs::create_symlink("last", folder / alias);
#endif
  World world = sample::world();
  std::vector<std::string> expected;
  for (int i = 0; i < 8; ++i) {
    world.set(ship, Health{i});
    expected.push_back(saved(world, SaveFormat::binary));
    save_file_async(world, folder / std::to_string(i));
    save_file_async(world, folder / alias);
  }
  World loaded;
  ASSERT_TRUE(quire::load_file(loaded, folder / "last"));
  EXPECT_EQ(loaded.get<Health>(ship)->hp, 7);
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(contents(folder / std::to_string(i)), expected[i]);

  const BackgroundSave earlier = save_file_async(world, folder / alias);
  ASSERT_TRUE(quire::save_file(World(), folder / "." / "last"));
  EXPECT_TRUE(earlier.ready());
  EXPECT_EQ(quire::load_file(loaded, folder / alias)->entities, 0U);
}

TEST(Background, ThreadsMaySaveOneWorldTogether) {
  const World world = sample::world();
  std::thread other([&] { expect_same_in_each_form(world); });
  expect_same_in_each_form(world);
  other.join();
}

TEST(Background, LeavesSnapshotsAsTheyWere) {
  World world;
  const Entity entity = world.spawn(Position{1, 1});
  const quire::Snapshot before = *quire::snapshot(world);
  world.set(entity, Position{2, 2});
  expect_same(world);
  EXPECT_EQ(quire::snapshot(world)->copied_bytes(), sizeof(Position));
  *quire::restore(world, before);
  EXPECT_EQ(world.get<Position>(entity)->x, 1);
}

TEST(Background, APrefabKeepsItsReferencesThroughALoadOfTheSave) {
  const Folder folder;
  World world = sample::world();
  const quire::Prefab prefab = *quire::Prefab::capture(world, gun);
  const BackgroundSave saving = save_file_async(world, folder / "a");
  ASSERT_TRUE(load(world, saved(World())));
  ASSERT_TRUE(saving.wait());

  ASSERT_TRUE(quire::load_file(world, folder / "a"));
  EXPECT_EQ(world.get<Follow>(world.instantiate(prefab))->leader, ship);
}

#if !defined(_WIN32) && GTEST_HAS_DEATH_TEST
TEST(BackgroundDeathTest, TheExitWaitsForDroppedSavesAndTheirErrorsArePrinted) {
  // The child starts the test afresh, as ThreadSanitizer allows no new thread after a fork.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const char* const inherited = std::getenv("QUIRE_TEST_FOLDER");
  std::optional<Folder> own;
  const fs::path folder = inherited != nullptr ? inherited : own.emplace() / "";
  ::setenv("QUIRE_TEST_FOLDER", folder.c_str(), 0);
  const auto save_and_exit = [&] {
    save_file_async(sample::world(), folder / "absent/a");
    fs::current_path(folder);
    save_file_async(sample::world(), "a.json");
    fs::current_path("..");
    std::exit(0);
  };
  EXPECT_EXIT(save_and_exit(), testing::ExitedWithCode(0), "quire: cannot save .*absent/a: No such file");
  ::unsetenv("QUIRE_TEST_FOLDER");
  EXPECT_EQ(contents(folder / "a.json"), saved(sample::world()));
}
#endif

}  // namespace
}  // namespace background_test
