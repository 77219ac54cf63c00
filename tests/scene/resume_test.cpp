#include <quire/codec.hpp>
#include <quire/save.hpp>
#include <random>

#include "scene/replay_game.hpp"

namespace scene_resume_test {
using namespace quire;
using replay_game::Game;

TEST(ResumeProperty, SavingAndLoadingAtRandomEndsOnTheStraightRunsChecksum) {
  for (std::uint32_t seed = 1; seed <= 4; ++seed) {
    Game straight(seed, 1, false);
    auto game = std::make_unique<Game>(seed, 1, false);
    std::mt19937 dice(seed);
    std::vector<std::byte> file;
    while (straight.tick() < 50) {
      straight.world.step();
      game->advance(dice());
      if (dice() % 4 == 0) {
        *save_memory(game->world, file, {dice() % 2 == 0 ? SaveFormat::binary : SaveFormat::json});
        game->advance(dice());
        if (dice() % 2 == 0) game = std::make_unique<Game>(seed, 1, false);
        EXPECT_THAT(load_memory(game->world, file)->ignored, testing::IsEmpty());
      }
      const std::optional<Difference> difference = first_difference(straight.world, game->world);
      ASSERT_FALSE(difference) << "seed " << seed << ", tick " << straight.tick() << ": " << difference->message;
    }
    game->expect_outside_is_in_step();
  }
}

}  // namespace scene_resume_test
