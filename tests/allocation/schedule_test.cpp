#include <quire/schedule.hpp>

#include "counted_new.hpp"
#include "support/test_world.hpp"

namespace schedule_test {
using namespace quire;
using namespace support;

TEST(SteadyTick, AllocatesNothing) {
  for (const std::size_t threads : {1, 2, 4}) {
    World world;
    spawn_many<A>(world, 20000);
    Schedule schedule(world, {.threads = threads});
    schedule.start_trace(64);
    schedule.add(Stage::input, "churn", [](Query<A>& rows, Commands& commands, EventWriter<B>& events) {
      rows.par_each([&](Entity entity, A& a) {
        if (++a.value % 100 != 0) return;
        commands.despawn(entity);
        commands.set(commands.spawn(a), PooledA{a.value});
        events.send({a.value});
      });
    });
    std::size_t heard = 0;
    schedule.add(Stage::input, "listen", [&](EventReader<B, SameTick>& events) { heard = events.read().size(); });
    schedule.add(Stage::physics, "lag", [](EventReader<B>& events, Local<int>& turn) {
      if (++*turn % 3 == 0) events.read();
    });
    schedule.add(Stage::render, "watch", [](Watch<PooledA>& watch, Query<Changed<A>>& changed) {
      watch.entered([](Entity) {});
      watch.left([](Entity) {});
      changed.each([] {});
    });
    schedule.add(Stage::render, "alone", [](World&) {}).run_if([](Res<const Time>& time) {
      return time->tick % 2 == 0;
    });

    for (int tick = 0; tick < 300; ++tick) schedule.frame(1.0f / 60);
    const std::size_t before = allocations();
    for (int tick = 0; tick < 100; ++tick) tick % 2 == 0 ? schedule.tick(1) : void(schedule.frame(1.0f / 60));
    EXPECT_EQ(allocations() - before, 0U) << threads << " threads";
    EXPECT_GT(before, 0U);
    EXPECT_EQ(heard, 200U);
  }
}

}  // namespace schedule_test
