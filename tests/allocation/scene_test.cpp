#include <quire/scene.hpp>

#include "counted_new.hpp"
#include "scene/rule_support.hpp"
#include "scene/scene_support.hpp"
#include "support/counting_resource.hpp"

namespace scene_test {
using namespace quire;
using namespace support;
using namespace rule_support;
using namespace scene_support;

TEST(SceneAllocation, ASteadyTickMakesNone) {
  CountingResource pages;
  GameWorld game({.memory = &pages}, {.threads = 1});
  game.add_rule(far().dwell_ticks(2).park<A>().add<PooledTag>());
  Ids ids;
  for (int i = 0; i < 300; ++i) {
    const Entity parent = i % 3 == 0 ? Entity{} : ids.back();
    ids.push_back(Vessel::at(game, at_x(1)).with(Distance{i}, A{i}).child_of(parent).build());
  }
  const auto play = [&] {
    for (const std::size_t moved : {0, 2, 100, 300}) {
      for (const Entity entity : std::span(ids).first(moved)) game.transform_mut(entity)->translation.x += 1;
      game.sync_global_transform(ids[3]);
      game.tick();
    }
  };
  for (int round = 0; round < 10; ++round) play();

  const std::size_t before = allocations() + pages.calls();
  for (int round = 0; round < 10; ++round) play();
  EXPECT_GT(before, 0U);
  EXPECT_EQ(allocations() + pages.calls(), before);
  EXPECT_EQ(global_x(game, ids.back()), 3 * 21);
}

}  // namespace scene_test
