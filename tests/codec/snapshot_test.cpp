// What a snapshot holds, and what it refuses.
#include <memory>
#include <quire/codec.hpp>
#include <quire/schedule.hpp>
#include <thread>

#include "support/counting_resource.hpp"
#include "support/test_world.hpp"

namespace snapshot_test {
using namespace quire;
using namespace support;

struct Socket {
  int handle = 0;
};
QUIRE_COMPONENT(Socket, "snapshot_test::socket", (handle), move_only, pooled);

struct Owner {
  std::unique_ptr<int> pointer;
};

struct alignas(256) Aligned {
  std::string text;
};
QUIRE_COMPONENT(Aligned, "snapshot_test::aligned", (text));

TEST(Snapshot, BringsBackValuesAndEntities) {
  for (const Kind& kind : value_kinds()) {
    SCOPED_TRACE(kind);
    TestWorld world({.page_rows = 512});
    const Ids ids = kind.spawn_many(world, 8000);
    const Snapshot before = *snapshot(world);
    EXPECT_EQ(before.size(), 8000U);
    kind.set(world, ids[300], -1);
    kind.remove(world, ids[5000]);
    world.despawn(ids[5]);
    const Ids later = kind.spawn_many(world, 400);
    world.maintain();
    const Snapshot after = *snapshot(world);
    const std::uint64_t sum = checksum(world);

    ASSERT_TRUE(succeeds(restore(world, before)));
    EXPECT_EQ(visited(reading(world, kind.id)), ids);
    for (int i = 0; i < 8000; ++i) ASSERT_EQ(kind.get(world, ids[i]), i);
    EXPECT_FALSE(world.alive(later.front()) || world.alive(later.back()));
    *restore(world, after);
    EXPECT_EQ(checksum(world), sum);
  }
}

TEST(Snapshot, RestoresInAnyOrder) {
  TestWorld world;
  std::vector<Snapshot> ring(16);
  for (int tick = 0; tick < 16; ++tick) {
    spawn_many<Tracked>(world, 10);
    world.set_all(world.query<>(), PooledA{tick});
    ring[tick] = *snapshot(world);
  }
  for (const int tick : {3, 15, 0, 0, 9, 8, 14}) {
    *restore(world, ring[tick]);
    EXPECT_EQ(world.size(), std::size_t{10} * (tick + 1));
    for (const PooledA& held : world.pool<const PooledA>().values()) ASSERT_EQ(held.value, tick);
    ASSERT_TRUE(succeeds(world.validate()));
  }
}

TEST(Snapshot, BringsBackTheIdsToCome) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 5);
  world.despawn(ids[1]);
  world.despawn(ids[3]);
  const Entity older = *world.spawn_at(ids[3]);
  const Entity far = *world.spawn_at(Entity::from_parts(5000, 7));
  world.despawn(*world.spawn_at(Entity::from_parts(2, 9)));
  const Entity rewound = *world.spawn_at(Entity::from_parts(2, 4));
  const Snapshot before = *snapshot(world);
  const auto future = [&] {
    for (const Entity entity : {older, far, rewound}) EXPECT_TRUE(world.despawn(entity));
    Ids spawned(6000);
    world.spawn_batch(spawned, A{});
    return spawned;
  };
  const Ids first = future();
  *restore(world, before);
  ASSERT_TRUE(succeeds(world.validate()));
  EXPECT_EQ(future(), first);
  EXPECT_EQ(first[0], Entity::from_parts(2, 10));
  EXPECT_EQ(first[4996], Entity::from_parts(5000, 8));
}

TEST(Snapshot, OfAnEmptyWorld) {
  TestWorld world;
  const Lookup<const A> lookup = world.lookup<const A>();
  const Snapshot empty = *snapshot(world);
  const Entity entity = world.spawn(A{1}, PooledTracked{2});
  *restore(world, empty);
  EXPECT_TRUE(world.empty());
  EXPECT_EQ(lookup.get(entity), nullptr);
  EXPECT_EQ(world.spawn(A{3}), entity);
  EXPECT_EQ(lookup.get(entity)->value, 3);
}

TEST(Snapshot, BringsBackResourcesWhereTheyAre) {
  TestWorld world;
  world.set_resource(A{1});
  const Tracked* address = world.set_resource(Tracked{2});
  world.set_resource(Tag{});
  world.set_resource(OtherTracked{3});
  const std::vector<ComponentId> order = world.resources();
  const Snapshot before = *snapshot(world);
  world.resource_mut<Tracked>()->value = 20;
  world.remove_resource<A>();
  world.remove_resource<Tag>();
  world.set_resource(PooledTracked{4});
  world.set_resource(A{10});

  *restore(world, before);
  EXPECT_EQ(world.resources(), order);
  EXPECT_EQ(world.resource<Tracked>(), address);
  EXPECT_EQ(address->value, 2);
  EXPECT_EQ(world.resource<A>()->value, 1);
  EXPECT_NE(world.resource<Tag>(), nullptr);
  EXPECT_EQ(world.resource<PooledTracked>(), nullptr);
}

TEST(Snapshot, BringsBackLinksInTheirOrder) {
  TestWorld world;
  const Entity parent = world.spawn();
  const Ids children = spawn_many<A>(world, 700);
  for (const Entity child : children) *world.relate<ChildOf>(child, parent);
  const Snapshot before = *snapshot(world);
  *world.relate<ChildOf>(children[400], children[0]);
  *world.relate<ChildOf>(children[400], parent);
  EXPECT_LT(snapshot(world)->copied_bytes(), before.copied_bytes() / 2);
  *world.relate<Likes>(parent, children[0]);

  for (int round = 0; round < 2; ++round) {
    *restore(world, before);
    EXPECT_EQ(to_ids(world.sources<ChildOf>(parent)), children);
    EXPECT_FALSE(world.related<Likes>(parent, children[0]));
    ASSERT_TRUE(succeeds(world.validate()));
    world.despawn(parent);
  }
}

TEST(Snapshot, BringsBackUnreadEventsAndTime) {
  TestWorld world;
  Schedule schedule(world, {.threads = 1});
  std::vector<int> read;
  schedule.add(Stage::physics, "echo", [&](EventReader<Tracked>& in, EventWriter<Tracked>& out, Res<const Time>& time) {
    for (const Tracked& event : in.read()) read.push_back(event.value);
    out.send(Tracked(static_cast<int>(time->tick)));
  });
  const auto two_steps = [&] {
    read.clear();
    schedule.step();
    schedule.step();
    return read;
  };
  two_steps();
  const Snapshot before = *snapshot(world);
  for (int round = 0; round < 3; ++round) {
    EXPECT_THAT(two_steps(), ElementsAre(2, 3));
    *restore(world, before);
  }
  schedule.send(Owner{});
  EXPECT_THAT(snapshot(world).error().message(), HasSubstr("snapshot_test::Owner"));
}

TEST(Snapshot, AGroupMadeLaterStaysAligned) {
  TestWorld world;
  const Ids ids = spawn_many<PooledA>(world, 6);
  for (const int i : {4, 2}) world.set(ids[i], PooledB{i});
  const Snapshot before = *snapshot(world);
  const auto group = *world.group<PooledA, PooledB>();
  world.remove<PooledB>(ids[4]);
  for (int round = 0; round < 2; ++round) {
    *restore(world, before);
    EXPECT_THAT(visited(group.query()), ElementsAre(ids[4], ids[2]));
    ASSERT_TRUE(succeeds(world.validate()));
  }
}

TEST(Snapshot, OutlivesItsWorldAndItsMemory) {
  Snapshot kept;
  Entity entity;
  {
    CountingResource memory;
    World world({.memory = &memory});
    entity = world.spawn(Aligned{std::string(100, 'x')}, PooledA{1}, PooledB{2});
    ASSERT_TRUE(succeeds(world.group<PooledA, PooledB>()));
    kept = *snapshot(world);
  }
  TestWorld other;
  other.spawn(Owner{std::make_unique<int>(1)});
  *restore(other, kept);
  EXPECT_EQ(other.get<Aligned>(entity)->text, std::string(100, 'x'));
  EXPECT_FALSE(other.has<Owner>(entity));
  EXPECT_EQ(error_of(other.group<PooledA, PooledC>()), ErrorCode::already_exists);
}

TEST(Snapshot, ItsValuesDieWithIt) {
  TestWorld world;
  spawn_many<Tracked>(world, 10);
  const int live = Census::live;
  Snapshot taken = *snapshot(world);
  EXPECT_EQ(Census::live, live + 10);
  *restore(world, taken);
  taken = {};
  EXPECT_EQ(Census::live, live);
}

TEST(Snapshot, RefusesWhatCannotBeCopiedByName) {
  TestWorld world;
  const Entity entity = world.spawn(Socket{});
  EXPECT_EQ(error_of(snapshot(world)), ErrorCode::not_copyable);
  EXPECT_THAT(snapshot(world).error().message(), HasSubstr("1v0: snapshot_test::socket is move_only"));
  world.remove<Socket>(entity);
  world.set(entity, Owner{});
  EXPECT_THAT(snapshot(world).error().message(), HasSubstr("Owner is undescribed and not trivially copyable"));
  world.remove<Owner>(entity);
  EXPECT_TRUE(succeeds(snapshot(world))) << "an empty page or pool is no obstacle";
  world.set_resource(Owner{});
  EXPECT_THAT(snapshot(world).error().message(), HasSubstr("a resource: snapshot_test::Owner"));
}

TEST(Snapshot, IsRefusedInsideALoop) {
  TestWorld world;
  world.spawn();
  const Snapshot taken = *snapshot(world);
  inside_loop(world, [&] {
    EXPECT_EQ(error_of(snapshot(world)), ErrorCode::busy);
    EXPECT_EQ(error_of(restore(world, taken)), ErrorCode::busy);
  });
}

TEST(Snapshot, RestoreRefusesAnEmptyOneAndAnotherRange) {
  TestWorld world({.first_index = 100, .last_index = 200});
  const Entity entity = world.spawn();
  EXPECT_EQ(error_of(restore(world, Snapshot())), ErrorCode::invalid_argument);
  EXPECT_THAT(restore(world, *snapshot(World())).error().message(), HasSubstr("into a world of 100 to 200"));
  EXPECT_TRUE(world.alive(entity));
}

/// Fills every kind of storage, takes a snapshot, and then changes them all.
Snapshot diverge(World& world) {
  for (const Kind& kind : value_kinds()) kind.spawn_many(world, 12);
  const Ids ids = world.entities();
  *world.relate<Likes>(ids[0], ids[1]);
  world.set_resource(Tracked{1});
  Snapshot before = *snapshot(world);
  world.remove_resource<Tracked>();
  world.clear();
  for (int call = 0; call < 40; ++call) world.maintain();  // until the pools let go of their memory
  spawn_many<OtherTracked>(world, 100);
  return before;
}

TEST(Snapshot, AThrowingCopyChangesNothing) {
  TestWorld world;
  const Snapshot before = diverge(world);
  const std::uint64_t sum = checksum(world);
  const int live = Census::live;
  for (const int fuse : {0, 11, 24}) {
    Census::fuse = fuse;
    EXPECT_THROW(static_cast<void>(restore(world, before)), Boom);
    Census::fuse = fuse;
    EXPECT_THROW(static_cast<void>(snapshot(world)), Boom);
    EXPECT_EQ(Census::live, live);
    EXPECT_EQ(checksum(world), sum);
    ASSERT_TRUE(succeeds(world.validate()));
  }
  *restore(world, before);
  EXPECT_EQ(world.query<const Tracked>().count(), 12U);
}

TEST(Snapshot, LackOfMemoryChangesNothing) {
  for (std::size_t successes = 0;; ++successes) {
    CountingResource memory;
    TestWorld world({.memory = &memory, .page_rows = 8});
    const Snapshot before = diverge(world);
    const std::uint64_t sum = checksum(world);
    memory.fail_after(successes);
    try {
      *restore(world, before);
      EXPECT_GT(successes, 10U);
      return;
    } catch (const std::bad_alloc&) {
      ASSERT_EQ(checksum(world), sum);
      ASSERT_TRUE(succeeds(world.validate()));
    }
    *restore(world, before);
    ASSERT_EQ(world.size(), 48U);
  }
}

TEST(Snapshot, ThreadsShareAConstWorldAndASnapshot) {
  World world;
  spawn_many<A>(world, 600);
  world.spawn(Name{"a name that is too long to be stored in place"});
  const Snapshot shared = *snapshot(world);
  const std::uint64_t sum = checksum(world);
  const auto work = [&] {
    World own;
    for (int round = 0; round < 10; ++round) {
      *restore(own, round % 2 == 0 ? *snapshot(std::as_const(world)) : shared);
      EXPECT_EQ(checksum(own), sum);
      EXPECT_EQ(checksum(world), sum);
      own.clear();
    }
  };
  std::thread other(work);
  work();
  other.join();
}

}  // namespace snapshot_test
