// Transforms and rules through snapshots.
#include <quire/codec.hpp>
#include <quire/scene.hpp>

#include <random>

#include "scene/rule_support.hpp"
#include "scene/scene_support.hpp"

namespace restore_test {
using namespace quire;
using namespace support;
using namespace rule_support;
using namespace scene_support;

TEST(SceneRestore, AMatrixThatWasStaleInTheSnapshotIsRecomputed) {
  GameWorld game({.threads = 1});
  const Entity parent = node(game, 1);
  const Entity child = node(game, 10, parent);
  game.tick();
  game.set(parent, at_x(2));
  const Snapshot stale = *snapshot(game);
  game.tick();
  *restore(game, stale);
  EXPECT_EQ(global_x(game, child), 11);
  game.tick();
  EXPECT_EQ(global_x(game, child), 12);
}

TEST(SceneRestore, PropagationIsRightAfterAnyRestore) {
  std::mt19937 random(1);
  TestWorld world;
  TransformPropagator propagator(world);
  Ids ids{node(world, 0)};
  const auto any = [&] { return ids[random() % ids.size()]; };
  const auto number = [&] { return static_cast<float>(random() % 100); };
  for (int i = 0; i < 120; ++i) ids.push_back(node(world, number(), i % 2 == 0 ? any() : Entity{}));

  std::vector<Snapshot> snapshots{*snapshot(world)};
  for (int call = 0; call < 600 && !HasFailure(); ++call) {
    const Entity entity = any();
    switch (random() % 12) {
      case 0:
        snapshots.push_back(*snapshot(world));
        break;
      case 1:
        *restore(world, snapshots[snapshots.size() - 1 - (random() % std::min<std::size_t>(snapshots.size(), 4))]);
        break;
      case 2:
        static_cast<void>(world.relate<ChildOf>(entity, any()));
        break;
      case 3:
        world.remove<ChildOf>(entity);
        break;
      case 4:
        world.remove<Transform>(entity);
        break;
      case 5:
        world.despawn(entity);
        world.maintain();
        ids.push_back(node(world, number()));
        break;
      case 6:
        world.query<Transform>().each([&](Transform& local) { local = at_x(number()); });
        break;
      case 7:
        world.set(entity, at_x(number()));
        break;
      default:
        SCOPED_TRACE(call);
        propagator.run();
        for (const Entity placed : visited(world.query<const Transform>())) expect_current(world, placed);
    }
  }
}

TEST(SceneRestore, RulesReplayExactly) {
  GameWorld game({.threads = 1});
  game.add_rule(far().dwell_ticks(3).dwell_seconds(0.06).budget(2).park<Tracked, PooledA>().add<Tag>());
  game.add_system(Stage::physics, "wander", [](Query<Distance>& wanderers) {
    for (auto [distance] : wanderers) distance.value = (distance.value + 7) % 80;
  });
  for (int i = 0; i < 20; ++i) game.spawn(Distance{4 * i}, Tracked(i), PooledA{i});
  const auto play = [&] {
    std::vector<std::uint64_t> sums;
    for (int step = 0; step < 15; ++step) {
      game.step();
      sums.push_back(checksum(game));
    }
    return sums;
  };
  play();
  EXPECT_FALSE(game.query<const Parked<Tracked>>().empty());
  const Snapshot midway = *snapshot(game);
  const std::vector<std::uint64_t> straight = play();
  *restore(game, midway);
  EXPECT_EQ(play(), straight);
}

}  // namespace restore_test
