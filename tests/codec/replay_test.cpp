#include <mutex>
#include <quire/codec.hpp>
#include <quire/schedule.hpp>

#include "support/test_world.hpp"

namespace replay_test {
using namespace quire;
using namespace support;

class Replay : public testing::Test {
 protected:
  /// Adds a system that lists what its reader of additions reports.
  SystemBuilder add_reader(Stage stage) {
    return schedule_.add(stage, "read", [this](Query<const A, Added<A>>& added) {
      added.each([&](Entity entity, const A&) { seen_.push_back(entity); });
    });
  }

  /// Whether a restore has brought back an addition that a system had seen.
  bool rewinds() {
    schedule_.tick(1);
    world_.spawn(A{});
    const Snapshot before = *snapshot(world_);
    schedule_.tick(1);
    *restore(world_, before);
    seen_.clear();
    schedule_.tick(1);
    return !seen_.empty();
  }

  World world_;
  Schedule schedule_{world_, {.threads = 1}};
  Ids seen_;
};

TEST_F(Replay, WhichSystemsSimulate) {
  struct Screen {};
  const auto ask = [&](const SystemBuilder& system) {
    const bool rewound = rewinds();
    schedule_.remove(system);
    return rewound;
  };
  EXPECT_TRUE(ask(add_reader(Stage::physics)));
  EXPECT_TRUE(ask(add_reader(schedule_.add_stage("solve", Stage::physics))));
  EXPECT_TRUE(ask(add_reader(Stage::input).writes<B>()));
  EXPECT_TRUE(ask(add_reader(Stage::animation).alone()));
  EXPECT_TRUE(ask(add_reader(Stage::input).sends(id_of<B>())));
  EXPECT_TRUE(ask(add_reader(Stage::render).simulates()));
  EXPECT_FALSE(ask(add_reader(Stage::input)));
  EXPECT_FALSE(ask(add_reader(Stage::input).writes<Screen>()));
  EXPECT_FALSE(ask(add_reader(Stage::render).writes<B>()));
  EXPECT_FALSE(ask(add_reader(Stage::physics).presents()));
}

TEST_F(Replay, WhatARestoreBringsBackIsNoNewsToASimulatingSystem) {
  add_reader(Stage::physics);
  Ids presented;
  schedule_.add(Stage::render, "show", [&](Watch<A>& watch) { presented = entered(watch); });
  const Entity entity = world_.spawn(A{});
  schedule_.tick(1);
  const Snapshot before = *snapshot(world_);
  world_.despawn(entity);
  schedule_.tick(1);
  *restore(world_, before);
  seen_.clear();
  schedule_.tick(1);
  EXPECT_THAT(seen_, IsEmpty());
  EXPECT_THAT(presented, ElementsAre(entity));
}

TEST_F(Replay, ACapturedQueryAndAPassThatWasLeftEarlyAreRewound) {
  auto one_a_step = world_.query<const A, Changed<A>>();
  schedule_
      .add(Stage::physics, "slow",
           [&] {
             for (auto [entity, a] : one_a_step.with_entity()) return seen_.push_back(entity);
           })
      .uses(one_a_step);
  const Ids ids = spawn_many<A>(world_, 3);
  schedule_.step();
  const Snapshot before = *snapshot(world_);
  schedule_.step();
  *restore(world_, before);
  schedule_.step();
  EXPECT_THAT(seen_, ElementsAre(ids[0], ids[1], ids[1]));
}

TEST_F(Replay, LocalsGoBackAndScratchStartsEachRunEmpty) {
  std::vector<int> last;
  schedule_.add(
      Stage::physics, "count",
      [&](Local<std::vector<int>>& list, Local<Undescribed>& count, Scratch<std::vector<Undescribed>>& scratch) {
        EXPECT_THAT(*scratch, IsEmpty());
        scratch->emplace_back();
        list->push_back(++count->value);
        last = *list;
      });
  schedule_.step();
  const Snapshot before = *snapshot(world_);
  int late = 0;
  schedule_.add(Stage::physics, "late", [&](Local<int>& count) { late = ++*count; });
  schedule_.step();
  *restore(world_, before);
  schedule_.step();
  EXPECT_THAT(last, ElementsAre(1, 2));
  EXPECT_EQ(late, 1);
}

TEST_F(Replay, ALocalThatCannotBeCopiedIsRefusedByName) {
  const SystemBuilder system = schedule_.add(Stage::physics, "locker", [](Local<std::mutex>&) {});
  const Result<Snapshot> refused = snapshot(world_);
  ASSERT_EQ(error_of(refused), ErrorCode::not_copyable);
  EXPECT_THAT(refused.error().message(), testing::AllOf(HasSubstr("\"locker\""), HasSubstr("Scratch")));
  system.presents();
  EXPECT_TRUE(succeeds(snapshot(world_)));
}

TEST_F(Replay, APresentingReaderGetsNoEventTwiceAndMissesNoneThatStillHappened) {
  std::vector<int> played;
  bool listens = true;
  schedule_
      .add(Stage::render, "play",
           [&](EventReader<A>& events) {
             for (const A& event : events.read()) played.push_back(event.value);
           })
      .run_if([&] { return listens; });
  schedule_.send(A{1});
  const Snapshot first = *snapshot(world_);
  schedule_.tick(1);
  *restore(world_, first);
  listens = false;
  schedule_.send(A{2});
  schedule_.tick(1);
  const Snapshot second = *snapshot(world_);
  schedule_.send(A{3});
  *restore(world_, second);
  listens = true;
  schedule_.tick(1);
  EXPECT_THAT(played, ElementsAre(1, 2));
}

TEST_F(Replay, SystemsThatAreAddedAfterARestoreTakeUpWhereItHasThem) {
  add_reader(Stage::physics);
  world_.spawn(A{});
  schedule_.step();
  const Entity unseen = world_.spawn(A{});
  World other;
  *restore(other, *snapshot(world_));
  const Entity later = other.spawn(A{});
  schedule_ = Schedule(other, {.threads = 1});
  add_reader(Stage::physics);
  seen_.clear();
  schedule_.step();
  EXPECT_THAT(seen_, ElementsAre(unseen, later));
}

TEST_F(Replay, ALoopOverATemporaryReaderIsRewoundWithItsSystem) {
  schedule_.add(Stage::physics, "read", [this](World& world) {
    for (const auto [a] : world.query<const A, Added<A>>()) seen_.push_back(Entity::from_parts(a.value, 0));
  });
  const Entity first = world_.spawn(A{1});
  const Snapshot before_any = *snapshot(world_);
  schedule_.step();
  const Entity second = world_.spawn(A{2});
  const Snapshot before_second = *snapshot(world_);
  schedule_.step();
  for (const Snapshot& taken : {before_second, before_any}) {
    *restore(world_, taken);
    schedule_.step();
  }
  EXPECT_THAT(seen_, ElementsAre(first, second, second, first));
}

TEST_F(Replay, CommandsThatWaitAreNeitherLeftOutNorCarriedOver) {
  const Snapshot empty = *snapshot(world_);
  schedule_.add(Stage::physics, "recruit", [](Commands& commands) { commands.spawn(A{}); });
  schedule_.add(Stage::physics, "keep", [&](World& world) {
    EXPECT_THAT(snapshot(world).error().message(), HasSubstr("\"recruit\""));
    *restore(world, empty);
  });
  schedule_.step();
  EXPECT_TRUE(world_.empty());
}

}  // namespace replay_test
