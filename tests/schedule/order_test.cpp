// Stages, before and after, conditions, and what a system's parameters give it.
#include <memory>
#include <quire/schedule.hpp>
#include <stdexcept>
#include <string>

#include "support/test_world.hpp"

namespace order_test {
using namespace quire;
using namespace support;

class Order : public testing::Test {
 protected:
  SystemBuilder add(Stage stage, const std::string& name) {
    return schedule.add(stage, name, [this, name] { log += name; }).writes<std::string>();
  }
  std::string tick() {
    log.clear();
    schedule.tick(1);
    return log;
  }

  TestWorld world;
  Schedule schedule{world, {.threads = 1}};
  std::string log;
};

TEST_F(Order, StagesRunInTheirOrderAndSystemsInTheOrderAdded) {
  for (int stage = 7; stage >= 0; --stage) add(static_cast<Stage>(stage), std::to_string(stage));
  add(Stage::physics, "b");
  add(Stage::physics, "a");
  add(schedule.add_stage("ai", Stage::input), "x");
  add(schedule.add_stage_before("first", Stage::input), "y");
  EXPECT_EQ(tick(), "y0x12ba34567");
}

TEST_F(Order, BeforeAndAfterMoveOnlyWhatTheyMust) {
  add(Stage::physics, "a").after("c");
  add(Stage::physics, "b");
  add(Stage::physics, "c").after("i");
  add(Stage::physics, "d").before("b");
  add(Stage::input, "i");
  EXPECT_EQ(tick(), "icadb");
}

TEST_F(Order, ANameStandsForAllWhoShareIt) {
  add(Stage::input, "a").after("b");
  add(Stage::input, "b");
  add(Stage::input, "b");
  EXPECT_EQ(tick(), "bba");
  EXPECT_EQ(schedule.remove("a"), 1U);
  EXPECT_EQ(tick(), "bb");
  EXPECT_EQ(schedule.remove(schedule.diagnostics().systems()[0].name), 2U);
  EXPECT_EQ(tick(), "");
}

TEST_F(Order, AnUnknownNameIsReportedBeforeAnythingRuns) {
  schedule.add(Stage::input, "early", [] { std::exit(0); });
  add(Stage::render, "draw").after("cul");
  EXPECT_EQ(error_of(schedule.build()), ErrorCode::not_found);
  EXPECT_DEATH(schedule.tick(1), "\"draw\" must run after \"cul\", but no system has that name");
  add(Stage::render, "cul");
  EXPECT_TRUE(succeeds(schedule.build()));
}

TEST_F(Order, ACycleIsReportedWithItsNamesAlone) {
  add(Stage::physics, "bystander").after("a");
  add(Stage::physics, "a").after("b");
  add(Stage::physics, "b");
  add(Stage::physics, "c").before("b").after("a");
  EXPECT_EQ(schedule.build().error().message(), R"(before and after make a cycle: "a" after "b" after "c" after "a")");
  EXPECT_EQ(error_of(schedule.graphviz()), ErrorCode::cycle);
  EXPECT_DEATH(schedule.step(), "make a cycle");
}

TEST_F(Order, AnOrderAgainstTheStagesIsAnError) {
  add(Stage::input, "keys").after("draw");
  add(Stage::render, "draw");
  EXPECT_THAT(schedule.build().error().message(), HasSubstr("the stage input runs before the stage render"));
}

TEST_F(Order, ConditionsTakeParametersAndStopAtTheFirstNo) {
  int asked = 0;
  add(Stage::physics, "a").run_if([](Res<const Time>& time) { return time->tick % 2 == 0; }).run_if([&] {
    return ++asked < 2;
  });
  std::vector<std::string> logs(4);
  for (std::string& one : logs) one = tick();
  EXPECT_THAT(logs, ElementsAre("", "a", "", ""));
  EXPECT_EQ(asked, 2);
  EXPECT_EQ(schedule.diagnostics().systems()[0].runs, 1U);
}

TEST_F(Order, CommandsApplyAfterTheirStageInSerialOrder) {
  std::vector<std::size_t> sizes;
  const auto spawn = [](int number) { return [number](Commands& commands) { commands.spawn(A{number}); }; };
  const auto count = [&](World& whole) { sizes.push_back(whole.size()); };
  schedule.add(Stage::input, "second", spawn(2)).after("first");
  schedule.add(Stage::input, "first", spawn(1));
  schedule.add(Stage::input, "count", count);
  schedule.add(Stage::pre_physics, "count", count);
  schedule.tick(1);
  EXPECT_THAT(sizes, ElementsAre(0, 2));
  EXPECT_EQ(value<A>(world, Entity::from_parts(1, 0)), 1);
}

TEST_F(Order, ATickEndsWithMaintain) {
  const Ids ids = spawn_many<A>(world, 6);
  schedule.add(Stage::network_sync, "kill", [&](Commands& commands) { commands.despawn(ids[1]); });
  schedule.tick(1);
  EXPECT_EQ(world.size(), 5U);
  EXPECT_EQ(world.stats().holes, 0U);
}

void count_calls(Local<int>& calls, Res<A>& total) noexcept { total->value += ++*calls; }

TEST_F(Order, FunctionsAndMoveOnlyLambdasAreSystemsAndEachHasItsOwnLocal) {
  world.set_resource(A{});
  schedule.add(Stage::input, "one", count_calls);
  schedule.add(Stage::input, "two", &count_calls);
  schedule.add(Stage::input, "three",
               [step = std::make_unique<int>(100)](Res<A>& total) mutable { total->value += (*step)++; });
  tick();
  tick();
  EXPECT_EQ(world.resource<A>()->value, 3 + 3 + 201);
}

TEST_F(Order, QueriesAndWatchesKeepTheirCursors) {
  const Ids ids = spawn_many<A>(world, 3);
  Ids changed;
  Ids arrived;
  schedule.add(Stage::render, "read", [&](const Query<const A, Changed<A>>& query, Watch<A>& watch) {
    changed = visited(query);
    arrived = entered(watch);
  });
  tick();
  EXPECT_EQ(changed, ids);
  EXPECT_EQ(arrived, ids);
  world.get_mut<A>(ids[1])->value = 9;
  tick();
  EXPECT_THAT(changed, ElementsAre(ids[1]));
  EXPECT_THAT(arrived, IsEmpty());
}

TEST_F(Order, LookupsAndRelationsReachOtherEntities) {
  const Entity parent = world.spawn(A{1});
  const Entity child = world.spawn(B{5});
  *world.relate<ChildOf>(child, parent);
  schedule.add(Stage::input, "add up", [&](Query<const B>& children, Relations<ChildOf>& tree, Lookup<A>& totals) {
    children.each([&](Entity entity, const B& b) { totals.get(tree.target(entity))->value += b.value; });
    EXPECT_THAT(to_ids(tree.sources(parent)), ElementsAre(child));
    EXPECT_THAT(to_ids(tree.targets(child)), ElementsAre(parent));
    EXPECT_FALSE(tree.related(parent, child));
  });
  tick();
  EXPECT_EQ(value<A>(world, parent), 6);
}

TEST_F(Order, AccessMayBeChosenAtRunTime) {
  const Entity entity = world.spawn(A{1}, B{2});
  schedule.add(Stage::input, "add", AccessDescriptor().write(id_of<A>()).read(id_of<B>()), [](UntypedQuery& query) {
    query.par_each_run([](const quire::Run& run) {
      static_cast<A*>(run.column(0))->value += static_cast<const B*>(run.column(1))->value;
    });
  });
  schedule.add(Stage::input, "after", [] {}).writes(id_of<B>());
  tick();
  EXPECT_EQ(value<A>(world, entity), 3);
  EXPECT_THAT(*schedule.graphviz(), HasSubstr("s0 -> s1 [label=\"test::b\"]"));
  EXPECT_DEATH(schedule.add(Stage::input, "bare", [](UntypedQuery&) {}), "\"bare\" takes an UntypedQuery");
}

TEST_F(Order, AMissingResourceIsFalseAndUsingItIsAFailure) {
  bool use = false;
  schedule.add(Stage::input, "needy", [&](Res<const A>& a) { log = a || use ? std::to_string(a->value) : "none"; });
  EXPECT_EQ(tick(), "none");
  use = true;
  EXPECT_DEATH(tick(), "\"needy\" uses the resource test::a");
  world.set_resource(A{4});
  EXPECT_EQ(tick(), "4");
}

TEST_F(Order, AResStaysRightWhileItsSystemReplacesTheResource) {
  world.set_resource(Tracked{1});
  schedule.add(Stage::input, "swap", [&](World& whole, Res<const Tracked>& tracked) {
    whole.remove_resource<Tracked>();
    EXPECT_FALSE(tracked);
    whole.set_resource(Tracked{2});
    log = std::to_string(tracked->value);
  });
  EXPECT_EQ(tick(), "2");
}

TEST_F(Order, AnExceptionEndsTheTickAfterItsStage) {
  bool armed = true;
  for (const char* message : {"first", "second"}) {
    schedule.add(Stage::physics, message, [&, message](Commands& commands) {
      commands.spawn(Tracked{});
      if (armed) throw std::runtime_error(message);
    });
  }
  add(Stage::physics, "p");
  add(Stage::render, "r");
  EXPECT_THAT([&] { tick(); }, testing::ThrowsMessage<std::runtime_error>("first"));
  EXPECT_EQ(log, "p");
  EXPECT_EQ(world.size(), 2U);
  armed = false;
  EXPECT_EQ(tick(), "pr");
}

TEST_F(Order, MisuseIsAFailureThatNamesTheRemedy) {
  const Entity entity = world.spawn(A{});
  const auto in_system = [&](auto body) {
    schedule.add(Stage::input, "rogue", body);
    tick();
  };
  EXPECT_DEATH(in_system([&] { world.spawn(); }), "\"rogue\" cannot add.*Commands");
  EXPECT_DEATH(in_system([&] { world.despawn(entity); }), "\"rogue\" cannot add.*Commands");
  EXPECT_DEATH(in_system([&] { world.set(entity, A{}); }), "\"rogue\" cannot add.*Commands");
  EXPECT_DEATH(in_system([&] { world.set_resource(A{}); }), "\"rogue\" cannot add.*Commands");
  EXPECT_DEATH(in_system([&] { static_cast<void>(world.watch<A>()); }), "\"rogue\" cannot make a watch");
  EXPECT_DEATH(in_system([&] { static_cast<void>(world.query<Changed<A>>()); }), "\"rogue\" cannot make a query");
  EXPECT_DEATH(in_system([&] { schedule.send(A{}); }), "Take an EventWriter");
  EXPECT_DEATH(in_system([&](World&) { add(Stage::render, "late"); }), "changed during a tick");
  EXPECT_DEATH(in_system([&](World&) { schedule.tick(1); }), "during a tick of the same schedule");
  EXPECT_DEATH(inside_loop(world, [&] { tick(); }), "inside a loop");
  EXPECT_DEATH(add(static_cast<Stage>(8), "lost"), "no stage number 8");
  EXPECT_DEATH(schedule.add_stage("render", Stage::input), "already has a stage");
  EXPECT_DEATH(Schedule(world, {.fixed_step = 0}), "fixed_step");
  EXPECT_DEATH(Schedule(world, {.threads = 100000}), "at most 1024");
}

#ifndef NDEBUG
TEST_F(Order, ADebugBuildFindsUndeclaredAccessThatCouldRace) {
  const Entity entity = world.spawn(A{});
  const SystemBuilder peek =
      schedule.add(Stage::input, "peek", [&] { log = std::to_string(*value<A>(world, entity)); });
  schedule.add(Stage::input, "reader", [](Query<const A>&) {});
  EXPECT_EQ(tick(), "0");
  schedule.add(Stage::input, "writer", [](Query<A>&) {});
  EXPECT_DEATH(tick(), "\"peek\" reads test::a without declaring it, and may run beside \"writer\"");
  peek.reads<A>();
  EXPECT_EQ(tick(), "0");
}
#endif

TEST(ScheduleLife, ItFollowsItsWorldAndMayOutliveIt) {
  auto first = std::make_unique<World>();
  Schedule made(*first, {.threads = 1});
  made.add(Stage::input, "spawn", [](World& whole, EventReader<A>&, Query<Changed<A>>&) { whole.spawn(A{}); });
  auto second = std::make_unique<World>(std::move(*first));
  first.reset();
  Schedule schedule = std::move(made);
  schedule.tick(1);
  EXPECT_EQ(second->size(), 1U);
  second.reset();
  EXPECT_DEATH(schedule.tick(1), "after its world was destroyed");
}

TEST(ScheduleLife, ThousandsOfSystemsKeepTheirOrder) {
  World world;
  Schedule schedule(world, {.threads = 3});
  std::vector<int> order;
  std::vector<int> expected;
  for (int i = 0; i < 1000; ++i) {
    schedule.add(Stage::input, "idle", [] {});
    schedule.add(Stage::input, "log", [&, i] { order.push_back(i); }).writes<int>();
    expected.push_back(i);
  }
  schedule.tick(1);
  EXPECT_EQ(order, expected);
}

}  // namespace order_test
