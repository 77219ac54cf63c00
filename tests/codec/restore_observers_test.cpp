// What hooks, change readers and watches hear of a restore.
#include <quire/codec.hpp>

#include "support/test_world.hpp"

namespace restore_observers_test {
using namespace quire;
using namespace support;

TEST(RestoreObservers, ReadersGetExactlyThePlainValuesThatDiffer) {
  for (const Kind& kind : {Kind::of<A>(), Kind::of<PooledA>()}) {
    SCOPED_TRACE(kind);
    TestWorld world;
    const Ids ids = kind.spawn_many(world, 20);
    const UntypedQuery changed = world.query(AccessDescriptor().changed(kind.id));
    const UntypedQuery added = world.query(AccessDescriptor().added(kind.id));
    UntypedWatch watch = world.watch(AccessDescriptor().with(kind.id));
    const Snapshot before = *snapshot(world);
    kind.set(world, ids[3], -1);
    world.despawn(ids[5]);
    world.set(ids[9], Tag{});
    const Entity newcomer = kind.spawn(world, 0);
    world.maintain();
    visited(changed);
    visited(added);
    entered(watch);
    kind.set(world, ids[9], 9);  // unread, and about to move back

    *restore(world, before);
    EXPECT_THAT(matches(changed), ElementsAre(ids[3], ids[5], ids[9]));
    EXPECT_THAT(matches(added), ElementsAre(ids[5]));
    EXPECT_THAT(entered(watch), ElementsAre(ids[5]));
    EXPECT_THAT(left(watch), ElementsAre(newcomer));
    *restore(world, before);
    EXPECT_THAT(matches(changed), IsEmpty());
  }
}

TEST(RestoreObservers, RemovalsSeeTheOldWorldAndOtherHooksTheNew) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 3);
  world.set_resource(B{1});
  const Snapshot before = *snapshot(world);
  world.set_resource(B{2});
  world.despawn(ids[0]);
  world.set(ids[1], A{10});
  world.spawn(A{20});

  std::vector<std::string> calls;
  const auto log = [&](const char* hook) {
    return [&calls, hook](World& seen, Entity entity, const A& held) {
      EXPECT_TRUE(succeeds(seen.validate()));
      calls.push_back(testing::PrintToString(entity) + hook + std::to_string(held.value) + " in world " +
                      std::to_string(seen.resource<B>()->value));
    };
  };
  const std::array connections{world.on_add<A>(log(" add ")), world.on_replace<A>(log(" replace ")),
                               world.on_set<A>(log(" set ")), world.on_remove<A>(log(" remove "))};
  *restore(world, before);
  EXPECT_THAT(calls, ElementsAre("1v1 remove 20 in world 2", "2v0 replace 10 in world 1", "1v0 add 0 in world 1",
                                 "1v0 set 0 in world 1", "2v0 set 1 in world 1"));
}

TEST(RestoreObservers, WhatOnRemoveDoesIsUndoneWithTheRest) {
  TestWorld world;
  const Ids ids = spawn_many<Tracked>(world, 20);
  const std::uint64_t sum = checksum(world);
  const Snapshot before = *snapshot(world);
  world.despawn(ids[0]);
  world.set(ids[1], PooledA{});
  int removals = 0;
  const Connection counter = world.on_remove<Tracked>([&](World&, Entity, const Tracked&) { ++removals; });
  const Connection vandal = world.on_remove<PooledA>([&](World& old, Entity, const PooledA&) {
    old.get_mut<Tracked>(ids[19])->value = -1;
    old.despawn(ids[10]);
    old.set_resource(A{});
    for (int i = 0; i < 100; ++i) old.spawn(Tracked{});
  });

  *restore(world, before);
  EXPECT_EQ(checksum(world), sum);
  EXPECT_EQ(removals, 0);
  world.despawn(ids[2]);
  EXPECT_EQ(removals, 1);
}

TEST(RestoreObservers, WhatOnAddDoesIsUndoneAndItMayDropTheSnapshot) {
  TestWorld world;
  const Ids ids = spawn_many<Tracked>(world, 2);
  Snapshot before = *snapshot(world);
  world.clear();
  const Connection connection = world.on_add<Tracked>([&](World& restored, Entity entity, const Tracked&) {
    before = {};
    restored.set(entity, A{7});
  });
  *restore(world, before);
  EXPECT_EQ(world.entities(), ids);
  EXPECT_TRUE(world.query<A>().empty());
}

TEST(RestoreObservers, AThrowingOnRemoveRestoresNothing) {
  TestWorld world;
  const Snapshot before = *snapshot(world);
  const Entity entity = world.spawn(Tracked{1});
  Connection connection = world.on_remove<Tracked>([](World&, Entity, const Tracked&) { throw Boom(); });
  EXPECT_THROW(static_cast<void>(restore(world, before)), Boom);
  EXPECT_EQ(value<Tracked>(world, entity), 1);
  EXPECT_THROW(world.despawn(entity), Boom) << "hooks run again";
  connection.disconnect();
  *restore(world, before);
  EXPECT_TRUE(world.empty());
}

TEST(RestoreObservers, ANewParentCountsAsAChangeAndReordersQueries) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 4);
  *world.relate<ChildOf>(ids[0], ids[1]);
  *world.relate<ChildOf>(ids[1], ids[2]);
  *world.relate<ChildOf>(ids[3], ids[2]);
  const auto top_down = world.query<>().parents_first();
  const Ids order = visited(top_down);
  const Snapshot before = *snapshot(world);
  *world.relate<ChildOf>(ids[0], ids[2]);
  const auto relinked = world.query<Changed<Related<ChildOf>>>();
  visited(relinked);
  ASSERT_NE(visited(top_down), order);

  *restore(world, before);
  EXPECT_THAT(visited(relinked), ElementsAre(ids[0]));
  EXPECT_EQ(visited(top_down), order);
}

}  // namespace restore_observers_test
