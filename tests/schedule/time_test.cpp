#include <limits>
#include <quire/schedule.hpp>

#include "support/test_world.hpp"

namespace time_test {
using namespace quire;
using namespace support;

class Frames : public testing::Test {
 protected:
  void SetUp() override {
    const Stage inner = schedule.add_stage("inner", Stage::physics);
    const Stage outer = schedule.add_stage("outer", Stage::post_physics);
    for (const Stage stage : {Stage::input, Stage::pre_physics, inner, outer}) {
      schedule.add(stage, "log", [this](Res<const Time>& clock) { deltas.push_back(clock->delta); });
    }
  }
  [[nodiscard]] const Time& time() const { return *world.resource<Time>(); }
  std::vector<float> take_deltas() { return std::exchange(deltas, {}); }

  TestWorld world;
  Schedule schedule{world, {.threads = 1, .fixed_step = 0.25f, .max_steps = 3}};
  std::vector<float> deltas;
};

TEST_F(Frames, ATickRunsEveryStageOnceWithItsOwnDelta) {
  schedule.tick(2);
  EXPECT_THAT(take_deltas(), ElementsAre(2, 2, 2, 2));
  EXPECT_EQ(time().tick, 1U);
}

TEST_F(Frames, AFrameRunsTheStepsThatAreDueAndKeepsTheRest) {
  EXPECT_EQ(schedule.frame(0.125f), 0U);
  EXPECT_THAT(take_deltas(), ElementsAre(0.125f, 0.125f));
  EXPECT_EQ(time().alpha, 0.5f);
  EXPECT_EQ(schedule.frame(0.4375f), 2U);
  EXPECT_THAT(take_deltas(), ElementsAre(0.4375f, 0.25f, 0.25f, 0.25f, 0.25f, 0.4375f));
  EXPECT_EQ(time().alpha, 0.25f);
  EXPECT_EQ(time().tick, 2U);
}

TEST_F(Frames, StepsPastTheCapAreDroppedAndCounted) {
  EXPECT_EQ(schedule.frame(10), 3U);
  EXPECT_EQ(schedule.diagnostics().dropped_steps(), 37U);
  EXPECT_EQ(schedule.frame(0), 0U);
  EXPECT_EQ(schedule.frame(std::numeric_limits<float>::max()), 3U);
  EXPECT_EQ(schedule.frame(0), 0U);
}

TEST_F(Frames, ScaleChangesHowOftenStepsComeAndNotTheirLength) {
  world.resource_mut<Time>()->scale = 0.5f;
  EXPECT_EQ(schedule.frame(0.5f), 1U);
  schedule.tick(4);
  EXPECT_THAT(take_deltas(), ElementsAre(0.25f, 0.25f, 0.25f, 0.25f, 2, 2, 2, 2));
}

TEST_F(Frames, ASenselessScaleStopsTime) {
  for (const float scale : {-1.0f, std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
    world.resource_mut<Time>()->scale = scale;
    EXPECT_EQ(schedule.frame(1), 0U);
    EXPECT_THAT(take_deltas(), ElementsAre(0, 0));
  }
}

TEST_F(Frames, APauseHoldsOnlyPhysicsAndOwesNothingAfterwards) {
  schedule.pause();
  EXPECT_EQ(schedule.frame(1), 0U);
  schedule.tick(2);
  schedule.step();
  EXPECT_THAT(take_deltas(), ElementsAre(1, 1, 2, 2, 0.25f, 0.25f));
  schedule.resume();
  EXPECT_EQ(schedule.frame(0.25f), 1U);
  EXPECT_EQ(time().tick, 2U);
}

TEST_F(Frames, AWorldSystemMayResimulate) {
  schedule.add(Stage::input, "resimulate", [&](World&) { schedule.step(); });
  schedule.frame(0.125f);
  EXPECT_THAT(take_deltas(), ElementsAre(0.125f, 0.25f, 0.25f, 0.125f));
  schedule.add(Stage::physics, "endless", [&](World&) { schedule.step(); });
  EXPECT_DEATH(schedule.step(), "from a physics stage");
}

TEST_F(Frames, TimeComesBackIfItIsRemoved) {
  world.remove_resource<Time>();
  schedule.tick(1);
  EXPECT_EQ(time().tick, 1U);
}

TEST_F(Frames, ATimeThatMakesNoSenseIsAFailure) {
  EXPECT_DEATH(schedule.tick(-1), "finite and not negative");
  EXPECT_DEATH(schedule.frame(std::numeric_limits<float>::quiet_NaN()), "finite and not negative");
}

TEST(FrameRate, WholeStepsAreNeverLostToRounding) {
  World world;
  Schedule schedule(world, {.threads = 1});
  for (int frame = 0; frame < 20000; ++frame) {
    const int steps = 1 + (frame % 7);
    ASSERT_EQ(schedule.frame(static_cast<float>(steps) / 60), steps);
  }
}

TEST(FrameRate, TheSameStepsGiveTheSameIdsAtAnyFrameRate) {
  const auto history = [](float frame_length) {
    World world({.page_rows = 8});
    spawn_many<A>(world, 40);
    Schedule schedule(world, {.threads = 1, .fixed_step = 1});
    Ids seen;
    schedule.add(Stage::physics, "churn", [&](Query<A>& rows, Commands& commands) {
      rows.each([&](Entity entity, A& a) {
        seen.push_back(entity);
        if (++a.value % 5 != 0) return;
        commands.despawn(entity);
        if (a.value % 3 != 0) commands.spawn(a);
      });
    });
    while (world.resource<Time>()->tick < 12) frame_length != 0 ? void(schedule.frame(frame_length)) : schedule.step();
    return seen;
  };
  EXPECT_EQ(history(4), history(0));
  EXPECT_EQ(history(0.25f), history(0));
}

}  // namespace time_test
