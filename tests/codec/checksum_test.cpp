#include <cstring>
#include <map>
#include <quire/codec.hpp>

#include "support/test_world.hpp"

namespace checksum_test {
using namespace quire;
using namespace support;

struct Padded {
  std::uint8_t small = 1;
  std::uint32_t large = 2;
  int cache = 0;
};
QUIRE_COMPONENT(Padded, "checksum_test::padded", (small, large, QUIRE_SKIP(cache)));

struct Sparkle {
  int value = 0;
};
QUIRE_COMPONENT(Sparkle, "checksum_test::sparkle", (value), transient);

struct Item {
  std::string name;
  float weight = 0;
};
QUIRE_FIELDS(Item, (name, weight));

struct Bag {
  std::vector<Item> items{{"rope", 1}, {"lamp", 0}};
  std::map<std::string, int> coins{{"gold", 3}};
  std::optional<Entity> owner;
};
QUIRE_COMPONENT(Bag, "checksum_test::bag", (items, coins, owner));

struct Nameless {};

void fill(World& world) {
  const Entity first = world.spawn(A{1}, Bag{}, Tag{});
  const Entity second = world.spawn(A{2}, PooledA{3}, Padded{});
  *world.relate<Likes>(first, second);
  world.set_resource(B{4});
}

const Entity one = Entity::from_parts(1, 0);
const Entity two = Entity::from_parts(2, 0);

/// What first_difference says after `change`, which the checksums must agree with.
std::string after(void (*change)(World&)) {
  World left;
  World right;
  fill(left);
  fill(right);
  change(right);
  const std::optional<Difference> difference = first_difference(left, right);
  EXPECT_EQ(checksum(left) != checksum(right), difference.has_value());
  return difference ? difference->message : "";
}

TEST(Checksum, IsTheSameEverywhere) {
  World world;
  fill(world);
  EXPECT_EQ(checksum(world), 0xb70e7c08a5fa1b25U);
}

TEST(Checksum, IgnoresLayoutAndHistory) {
  World straight;
  World winding({.page_rows = 8});
  Ids ids;
  for (int i = 0; i < 40; ++i) ids.push_back(straight.spawn(A{i}, PooledA{i}, Tracked{i}));
  for (const Entity entity : ids) *straight.relate<Likes>(entity, ids[0]);
  for (int i = 39; i >= 0; --i) *winding.spawn_at(ids[i], Tracked{i}, Undescribed{}, PooledA{i}, A{i});
  for (int i = 39; i >= 0; --i) *winding.relate<Likes>(ids[i], ids[0]);
  winding.remove<Undescribed>(ids[7]);
  winding.despawn(winding.spawn(B{}, PooledB{}));
  EXPECT_EQ(checksum(winding), checksum(straight));
  EXPECT_EQ(first_difference(winding, straight), std::nullopt);
}

TEST(Checksum, IgnoresWhatFilesLeaveOut) {
  EXPECT_EQ(after([](World& world) {
              world.set(one, Sparkle{1}, Undescribed{1});
              world.set_resource(Sparkle{});
              world.set_resource(Undescribed{});
              *world.relate<Nameless>(one, two);
              Padded* padded = world.get_mut<Padded>(two);
              std::memset(static_cast<void*>(padded), 0xAB, sizeof(Padded));
              padded->small = 1;
              padded->large = 2;
            }),
            "");
}

TEST(Difference, NamesEntities) {
  EXPECT_EQ(after([](World& world) { world.spawn(); }), "3v0: not alive on the left, alive on the right");
  EXPECT_EQ(after([](World& world) {
              world.despawn(one);
              world.spawn();
            }),
            "1v0: alive on the left, not alive on the right");
}

TEST(Difference, NamesComponentsLinksAndResources) {
  EXPECT_EQ(after([](World& world) { world.remove<Tag>(one); }),
            "1v0, test::tag: {} on the left, nothing on the right");
  EXPECT_EQ(after([](World& world) { world.set(two, PooledA{5}); }),
            "2v0, test::pooled_a, value: 3 on the left, 5 on the right");
  EXPECT_EQ(after([](World& world) { std::swap(*world.get_mut<A>(one), *world.get_mut<A>(two)); }),
            "1v0, test::a, value: 1 on the left, 2 on the right");
  EXPECT_EQ(after([](World& world) { *world.relate<Likes>(one, one); }),
            "1v0, test::likes: no such link on the left, a link to 1v0 on the right");
  EXPECT_EQ(after([](World& world) { world.set_resource(B{5}); }),
            "resource test::b, value: 4 on the left, 5 on the right");
}

TEST(Difference, GoesDownToTheField) {
  EXPECT_THAT(after([](World& world) { world.get_mut<Bag>(one)->items[1].weight = -0.0f; }),
              HasSubstr("bag, items[1].weight: 0 on the left, -0 on the right"));
  EXPECT_THAT(after([](World& world) { world.get_mut<Bag>(one)->items.pop_back(); }),
              HasSubstr("items: a length of 2 on the left, a length of 1 on the right"));
  EXPECT_THAT(after([](World& world) { world.get_mut<Bag>(one)->coins["tin"] = 1; }),
              HasSubstr("coins[\"tin\"]: nothing on the left, 1 on the right"));
  EXPECT_THAT(after([](World& world) { world.get_mut<Bag>(one)->owner = two; }),
              HasSubstr("owner: none on the left, 2v0 on the right"));
  EXPECT_THAT(after([](World& world) { world.get_mut<Bag>(one)->items[0].name.assign(1000, 'x'); }),
              testing::AllOf(HasSubstr("xxx... on the right"), testing::SizeIs(testing::Lt(200U))));
}

TEST(Difference, GivesItsPartsSeparately) {
  World left;
  World right;
  fill(left);
  fill(right);
  right.get_mut<Padded>(two)->large = 3;
  right.set(two, PooledA{5});
  const Difference difference = first_difference(left, right).value();
  EXPECT_EQ(difference.entity, two);
  EXPECT_EQ(difference.component, id_of<Padded>());
  EXPECT_EQ(difference.field, "large");
}

TEST(Difference, IsFoundAmongManyPools) {
  constexpr std::size_t count = 200;
  World left;
  World right;
  std::vector<ComponentId> tags;
  std::vector<Entity> ids;
  for (std::size_t i = 0; i < count; ++i) {
    tags.push_back(
        *declare_component({.name = "checksum_test::tag" + std::to_string(i), .attributes = {.pooled = true}}));
    ids.push_back(left.spawn());
    right.spawn();
  }
  for (std::size_t i = 0; i < count; ++i) {
    for (const std::size_t step : {1, 7}) {
      left.add(ids[i], tags[(i + step) % count]);
      right.add(ids[count - 1 - i], tags[(count - 1 - i + step) % count]);
    }
  }
  EXPECT_FALSE(first_difference(left, right));
  right.add(ids[150], tags[3]);
  left.add(ids[151], tags[2]);
  const Difference difference = first_difference(left, right).value();
  EXPECT_EQ(difference.entity, ids[150]);
  EXPECT_EQ(difference.component, tags[3]);
}

}  // namespace checksum_test
