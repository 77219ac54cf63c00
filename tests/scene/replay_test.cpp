// Plays a small game straight through, and again with rollbacks, on one thread and on several.
#include <quire/codec.hpp>
#include <quire/scene.hpp>
#include <random>

#include "scene/replay_game.hpp"

namespace scene_replay_test {
using namespace quire;
using replay_game::Game;

constexpr std::uint64_t last_tick = 60;

TEST(ReplayProperty, RollingBackAtRandomEndsOnTheStraightRunsChecksum) {
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    Game straight(seed, 1);
    std::vector<std::uint64_t> sums;
    for (; straight.tick() <= last_tick; straight.world.step()) sums.push_back(checksum(straight.world));
    straight.expect_all_parts_took_part();

    for (const std::size_t threads : {1U, 4U}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", threads " << threads);
      Game game(seed, threads);
      std::mt19937 dice(static_cast<std::uint32_t>(seed + threads));
      std::vector<Snapshot> ring(last_tick + 1);
      while (game.tick() < last_tick) {
        ASSERT_EQ(checksum(game.world), sums[static_cast<std::size_t>(game.tick())]) << "tick " << game.tick();
        ring[static_cast<std::size_t>(game.tick())] = *snapshot(game.world);
        if (dice() % 5 == 0) {
          // It runs on with wrong inputs, as after a bad guess, and then goes back further still.
          const std::uint64_t back_to = game.tick() - (dice() % (std::min<std::uint64_t>(game.tick(), 5) + 1));
          game.seed += 1000;
          for (std::uint32_t steps = dice() % 4; steps != 0; --steps) game.advance(dice());
          game.seed -= 1000;
          *restore(game.world, ring[static_cast<std::size_t>(back_to)]);
        }
        game.advance(dice());
      }
      EXPECT_EQ(checksum(game.world), sums[last_tick]);
      game.expect_outside_is_in_step();
    }
  }
}

TEST(ReplayProperty, AFramesOwnUpkeepLeavesTheRowsThatAStepHadNoBudgetFor) {
  const auto order_after = [](int frames_in_a_step) {
    GameWorld game({.threads = 1, .fixed_step = 1, .maintain_rows = 2});
    const support::Ids ids = support::spawn_many<support::A>(game, 60);
    for (std::size_t i = 0; i < 30; ++i) game.despawn(ids[i]);
    game.step();
    for (int frame = 0; frame < 3 * frames_in_a_step; ++frame) game.frame(1.0F / static_cast<float>(frames_in_a_step));
    return support::visited(game.query<support::A>());
  };
  EXPECT_EQ(order_after(1), order_after(4));
}

}  // namespace scene_replay_test
