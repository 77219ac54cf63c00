#include <quire/scene.hpp>

#include "scene/rule_support.hpp"
#include "scene/scene_support.hpp"

namespace game_world_test {
using namespace quire;
using namespace support;
using namespace rule_support;
using namespace scene_support;

TEST(GameWorld, IsAWorldWithTransforms) {
  GameWorld game;
  const Entity ship = Vessel::at(game, {1, 2, 10}).with(A{5}).build();
  const Entity gun = Vessel::at(game, {10, 0, 0}).child_of(ship).build();
  EXPECT_EQ(value<A>(game, ship), 5);
  EXPECT_EQ(&game.schedule().world(), &game.world());

  game.transform_mut(ship)->translation.x = 2;
  EXPECT_EQ(global_x(game, gun), 11);
  EXPECT_TRUE(game.sync_global_transform(ship));
  EXPECT_EQ(game.global_transform(gun)->translation(), glm::vec3(12, 2, 10));
  game.transform_mut(ship)->translation.x = 3;
  EXPECT_EQ(game.propagate_transforms(), 2U);
  EXPECT_EQ(global_x(game, gun), 13);

  game.despawn(ship);
  EXPECT_EQ(game.transform(gun), nullptr);
  EXPECT_EQ(game.transform_mut(gun), nullptr);
}

TEST(GameWorld, RunsItsSchedule) {
  GameWorld game({.threads = 2, .fixed_step = 0.25F});
  std::vector<float> deltas;
  game.add_system(Stage::physics, "note", [&](Res<const Time>& time) { deltas.push_back(time->delta); }).after("count");
  game.add_system(Stage::physics, "count", AccessDescriptor().read(id_of<A>()),
                  [](UntypedQuery& query) { EXPECT_EQ(query.count(), 0U); });
  game.tick(2);
  game.tick();
  EXPECT_EQ(game.frame(0.5F), 2U);
  game.step();
  EXPECT_THAT(deltas, ElementsAre(2, 0.25, 0.25, 0.25, 0.25));
  EXPECT_THAT(game.diagnostics().systems(),
              testing::Contains(testing::Truly([](const auto& system) { return system.name == "note"; })));
}

TEST(GameWorld, RowOrderDoesNotDependOnHowStepsFallIntoFrames) {
  const auto order = [](float frame_length) {
    GameWorld game({.threads = 1, .fixed_step = 1});
    Ids seen;
    game.add_system(Stage::physics, "spawn", [&](Query<const Transform>& rows, Commands& commands) {
      for (const Entity entity : visited(rows)) seen.push_back(entity);
      if (rows.count() % 2 == 0) {
        commands.spawn(Transform{});
      } else {
        Vessel::at(commands, {0, 0, 0}).build();
      }
    });
    while (game.resource<Time>()->tick < 6) game.frame(frame_length);
    return seen;
  };
  EXPECT_EQ(order(3), order(1));
}

TEST(GameWorld, TickMaintenancePacksPagesAndRunsNoSystem) {
  GameWorld game({.page_rows = 8});
  const Ids ids = spawn_many<A>(game, 32);
  for (std::size_t i = 0; i < ids.size(); i += 2) game.despawn(ids[i]);
  EXPECT_GT(game.tick_maintenance(), 0U);
  EXPECT_EQ(game.stats().holes, 0U);
  EXPECT_EQ(game.resource<Time>()->tick, 0U);
}

TEST(GameWorld, PreRenderAndRenderEachSeeWhatCameBefore) {
  GameWorld game({.threads = 2});
  const Entity parent = node(game, 0);
  const Entity child = node(game, 1, parent);
  std::vector<float> seen;
  const auto move = [=](Lookup<Transform>& locals) { locals.get(parent)->translation.x += 10; };
  const auto look = [&](Lookup<const GlobalTransform>& globals) { seen.push_back(globals.get(child)->matrix[3].x); };
  game.add_system(Stage::animation, "animate", move);
  game.add_system(Stage::pre_render, "cull", look);
  game.add_system(Stage::pre_render, "follow", move);
  game.add_system(Stage::pre_render, "emit",
                  [=](Commands& commands) { Vessel::at(commands, {5, 0, 0}).with(Tag{}).child_of(child).build(); });
  game.add_system(Stage::render, "draw", look);
  game.tick();
  EXPECT_THAT(seen, ElementsAre(11, 21));
  EXPECT_EQ(global_x(game, visited(game.query<With<Tag>>()).at(0)), 26);
}

TEST(GameWorld, RulesCountFixedStepsAndSurviveAMove) {
  GameWorld first({.threads = 1, .fixed_step = 0.25F});
  first.add_rule(far().dwell_seconds(1).park<A>());
  const Entity entity = first.spawn(Distance{60}, A{7}, at_x(3));
  GameWorld game;
  game = GameWorld(std::move(first));
  game.frame(0.25F);
  EXPECT_TRUE(game.rules().holds("far", entity));
  EXPECT_EQ(global_x(game, entity), 3);
  game.set(entity, Distance{0});
  game.frame(0.75F);
  EXPECT_FALSE(game.has<A>(entity));
  game.frame(0.25F);
  EXPECT_EQ(value<A>(game, entity), 7);
}

TEST(SceneSystems, RunOnAScheduleOfTheUsersOwn) {
  TestWorld world;
  Schedule schedule(world, {.threads = 1});
  {
    Rules rules(world);
    rules.add(far().add(at_x(4)));
    rules.add_to(schedule, Stage::animation);
    TransformPropagator(world).add_to(schedule);
  }
  const Entity entity = world.spawn(Distance{60});
  schedule.tick(1);
  EXPECT_EQ(global_x(world, entity), 4);

  World other;
  EXPECT_DEATH(Rules(other).add_to(schedule), "another world's schedule");
  EXPECT_DEATH(TransformPropagator(other).add_to(schedule), "another world's schedule");
}

}  // namespace game_world_test
