#include <memory>
#include <string>
#include <thread>

#include "support/test_world.hpp"

namespace world_test {
using namespace quire;
using namespace support;

struct Settings {
  int quality;
};
QUIRE_COMPONENT(Settings, "world_test::settings", (quality), resource_only);

struct Ammo {
  QUIRE_FRIEND(Ammo);
  explicit Ammo(int rounds) : value(rounds) {}
  int value;
};
QUIRE_COMPONENT(Ammo, "world_test::ammo", (value), make_default([] { return Ammo(30); }));

TEST(World, SetsAddsEnsuresAndRemoves) {
  for (const Kind& kind : value_kinds()) {
    SCOPED_TRACE(kind);
    TestWorld world;
    const Entity entity = world.spawn(C{9});
    EXPECT_FALSE(kind.remove(world, entity));
    EXPECT_EQ(world.get_mut(entity, kind.id), nullptr);
    EXPECT_TRUE(kind.add(world, entity));
    EXPECT_EQ(kind.get(world, entity), 0);
    EXPECT_TRUE(kind.set(world, entity, 5));
    EXPECT_TRUE(kind.add(world, entity));
    EXPECT_EQ(kind.read(world.ensure(entity, kind.id)), 5);
    EXPECT_TRUE(kind.remove(world, entity));
    EXPECT_FALSE(world.has(entity, kind.id));
    kind.write(world.ensure(entity, kind.id), 6);
    EXPECT_EQ(kind.get(world, entity), 6);
    EXPECT_EQ(value<C>(world, entity), 9);
  }
}

TEST(World, TakesSeveralComponentsInOneCall) {
  TestWorld world;
  const Entity entity = world.spawn(A{1});
  world.set(entity, B{2}, A{3}, PooledA{4}, Tag{});
  EXPECT_EQ(world.stats().archetypes, 1U);
  world.add<A, C, PooledA>(entity);
  EXPECT_EQ(value<A>(world, entity), 3);
  EXPECT_EQ(value<PooledA>(world, entity), 4);
  EXPECT_TRUE((world.has<A, B, C, PooledA, Tag>(entity)));
  EXPECT_FALSE((world.has<A, PooledB>(entity)));
  EXPECT_TRUE((world.remove<PooledB, B, PooledA>(entity)));
  EXPECT_FALSE((world.remove<PooledB, B, PooledA>(entity)));
  EXPECT_THAT(world.components(entity), ElementsAre(id_of<A>(), id_of<C>(), id_of<Tag>()));
}

TEST(World, AddsTheDescribedDefault) {
  TestWorld world;
  const Entity added = world.spawn();
  world.add<Ammo>(added);
  EXPECT_EQ(value<Ammo>(world, added), 30);
  EXPECT_EQ(world.ensure<Ammo>(world.spawn())->value, 30);
}

TEST(World, CopiesFromItsOwnStorage) {
  TestWorld world;
  const Entity source = world.spawn(Tracked{1}, PooledTracked{2}, PooledA{3});
  for (int i = 0; i < 600; ++i) {
    const Entity copy = world.spawn(*world.get<Tracked>(source), *world.get<PooledTracked>(source));
    world.set(copy, *world.get<PooledA>(source));
    world.set(copy, *world.get<Tracked>(copy), A{});
    world.set(copy, *world.get<PooledTracked>(copy));
    ASSERT_EQ(value<Tracked>(world, copy), 1);
    ASSERT_EQ(value<PooledTracked>(world, copy), 2);
    ASSERT_EQ(value<PooledA>(world, copy), 3);
  }
}

TEST(World, ListsAndDescribesAnEntity) {
  TestWorld world;
  const Entity entity = world.spawn(Undescribed{}, Tag{}, PooledA{}, B{555}, A{444});
  EXPECT_THAT(world.components(entity),
              ElementsAre(id_of<A>(), id_of<B>(), id_of<PooledA>(), id_of<Tag>(), id_of<Undescribed>()));
  const std::string line = world.describe(entity);
  for (const char* part : {"1v0", "test::a", "444", "test::b", "test::pooled_a", "Undescribed"}) {
    EXPECT_THAT(line, HasSubstr(part));
  }
  EXPECT_THAT(line, testing::Not(HasSubstr("555")));
}

TEST(World, ClearKeepsResourcesAndHooks) {
  TestWorld world;
  int added = 0;
  const Connection hook = world.on_add<A>([&](World&, Entity, const A&) { ++added; });
  const auto query = world.query<const A>();
  world.set_resource(B{3});
  const Entity old = world.spawn(A{}, Tracked{}, PooledTracked{}, Disabled{});
  world.clear();
  EXPECT_TRUE(world.empty());
  EXPECT_FALSE(world.alive(old));
  EXPECT_EQ(Census::live, 0);
  EXPECT_EQ(world.resource<B>()->value, 3);
  const Entity fresh = world.spawn(A{});
  EXPECT_THAT(visited(query), ElementsAre(fresh));
  EXPECT_EQ(added, 2);
}

TEST(World, OptionsOutOfRangeAreAFailure) {
  for (const std::uint32_t rows : {4U, 24U, 8192U}) EXPECT_DEATH(World({.page_rows = rows}), "page_rows");
  EXPECT_DEATH(World({.first_index = 0}), "first_index");
  EXPECT_DEATH(World({.first_index = 9, .last_index = 8}), "last_index");
  EXPECT_DEATH(World({.last_index = Entity::max_index + 1}), "last_index");
}

TEST(World, HandlesFollowAMoveAndOutliveIt) {
  auto first = std::make_unique<World>();
  const auto query = first->query<const A>();
  const auto changed = first->query<Changed<A>>();
  const auto lookup = first->lookup<A>();
  const auto pool = first->pool<PooledA>();
  const auto group = *first->group<PooledA, PooledB>();
  auto watch = first->watch<A>();
  const World* hooked = nullptr;
  const Connection hook = first->on_add<A>([&](World& world, Entity, const A&) { hooked = &world; });

  Entity entity;
  {
    World second;
    second.spawn(Tracked{});
    second = World(std::move(*first));
    EXPECT_EQ(Census::live, 0);
    EXPECT_TRUE(first->empty());
    EXPECT_TRUE(first->alive(first->spawn(A{})));
    first.reset();

    entity = second.spawn(A{5}, PooledA{}, PooledB{});
    EXPECT_EQ(hooked, &second);
    EXPECT_THAT(visited(query), ElementsAre(entity));
    EXPECT_THAT(visited(changed), ElementsAre(entity));
    EXPECT_THAT(entered(watch), ElementsAre(entity));
    EXPECT_EQ(lookup.get(entity)->value, 5);
    EXPECT_EQ(pool.size(), 1U);
    EXPECT_EQ(group.size(), 1U);
  }
  EXPECT_EQ(lookup.get(entity), nullptr);
  EXPECT_FALSE(lookup.contains(entity));
  EXPECT_TRUE(pool.empty());
  EXPECT_TRUE(group.empty());
  EXPECT_FALSE(hook.connected());
  EXPECT_DEATH(visited(query), "world");
}

TEST(World, IsUnaffectedByAnotherThatMetTheTypesInTheOppositeOrder) {
  auto first = std::make_unique<World>();
  TestWorld second;
  first->set(first->spawn(A{1}, PooledA{1}), PooledB{2}, B{2});
  const Entity entity = second.spawn(B{3}, PooledB{3});
  second.set(entity, PooledA{4}, A{4});
  first.reset();
  const auto [a, b, pooled_a, pooled_b] = *second.query<A, B, PooledA, PooledB>().single();
  EXPECT_THAT((std::array{a.value, b.value, pooled_a.value, pooled_b.value}), ElementsAre(4, 3, 4, 3));
}

TEST(Resource, KeepsItsAddressUntilRemoved) {
  TestWorld world;
  EXPECT_EQ(world.resource<Tracked>(), nullptr);
  EXPECT_EQ(world.resource_mut<Tracked>(), nullptr);
  const Tracked* address = world.set_resource(Tracked{1});
  world.set_resource(Settings{2});
  world.set_resource(PooledA{3});
  world.set_resource(Tag{});
  EXPECT_EQ(world.set_resource(Tracked{4}), address);
  world.maintain();
  world.resource_mut<Tracked>()->value += 1;
  EXPECT_EQ(address->value, 5);
  EXPECT_NE(world.resource<Tag>(), nullptr);
  EXPECT_THAT(world.resources(), ElementsAre(id_of<Tracked>(), id_of<Settings>(), id_of<PooledA>(), id_of<Tag>()));

  EXPECT_TRUE(world.remove_resource<Tracked>());
  EXPECT_FALSE(world.remove_resource<Tracked>());
  EXPECT_EQ(Census::live, 0);
  EXPECT_THAT(world.resources(), ElementsAre(id_of<Settings>(), id_of<PooledA>(), id_of<Tag>()));
}

TEST(Resource, IsNoEntity) {
  TestWorld world;
  world.set_resource(A{1});
  EXPECT_TRUE(world.empty());
  EXPECT_TRUE(world.query<A>().empty());
}

TEST(Resource, ResourceOnlyOnAnEntityIsAFailure) {
  TestWorld world;
  const Entity entity = world.spawn();
  Ids ids(2);
  EXPECT_DEATH(world.spawn(Settings{}), "world_test::settings");
  EXPECT_DEATH(world.spawn_batch(ids, Settings{}), "world_test::settings");
  EXPECT_DEATH(world.set(entity, Settings{}), "world_test::settings");
  EXPECT_DEATH(world.set_all(world.query<>(), Settings{}), "world_test::settings");
  EXPECT_FALSE(world.remove<Settings>(entity));
}

template <class F>
void on_four_threads(F work) {
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
}

TEST(Threads, ReadAConstWorldAtOnce) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 100);
  const auto shared = world.query<const A, const PooledA>();
  for (int round = 0; round < 10; ++round) {
    // Each round leaves the cached plans stale, so that the readers race to refresh them.
    for (int i = round * 10; i < (round + 1) * 10; ++i) {
      world.set(ids[i], PooledA{1}, Tag{});
      if (i != 0) *world.relate<ChildOf>(ids[i], ids[0]);
    }
    const std::size_t expected = static_cast<std::size_t>(round + 1) * 10;
    const World& reader = world;
    on_four_threads([&] {
      EXPECT_EQ(visited(shared).size(), expected);
      EXPECT_EQ(visited(reader.query<const A, With<Tag>>()).size(), expected);
      EXPECT_EQ(visited(reader.query<Up<const A>>()).size(), expected - 1);
      EXPECT_EQ(to_ids(reader.sources<ChildOf>(ids[0])).size(), expected - 1);
      EXPECT_EQ(reader.pool<PooledA>().values().size(), expected);
      EXPECT_EQ(reader.lookup<const A>().get(ids[7])->value, 7);
      EXPECT_EQ(reader.lookup<const B>().get(ids[7]), nullptr);
      EXPECT_EQ(reader.resource<C>(), nullptr);
    });
  }
}

TEST(Threads, EachOwnAWorld) {
  on_four_threads([] {
    using Unmet = Number<100>;
    World world;
    for (int i = 0; i < 300; ++i) world.set(world.spawn(A{i}), Unmet{i}, PooledA{i});
    EXPECT_EQ(world.despawn_all(world.query<Unmet>()), 300U);
    EXPECT_TRUE(succeeds(world.validate()));
  });
}

}  // namespace world_test
