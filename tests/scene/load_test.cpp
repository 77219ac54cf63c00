// Transforms and rules through files.
#include <quire/save.hpp>
#include <quire/scene.hpp>

#include "scene/rule_support.hpp"
#include "scene/scene_support.hpp"

namespace load_test {
using namespace quire;
using namespace support;
using namespace rule_support;
using namespace scene_support;

struct Body {
  int mass = 0;
};
QUIRE_COMPONENT(Body, "test::body", (mass), formerly("test::old_body"), renamed("weight", "mass"));

class SceneLoad : public testing::TestWithParam<SaveFormat> {
 protected:
  void copy_to_fresh() {
    std::vector<std::byte> bytes;
    ASSERT_TRUE(succeeds(save_memory(game, bytes, {.format = GetParam()})));
    ASSERT_TRUE(succeeds(load_memory(fresh, bytes)));
  }

  GameWorld game{{.threads = 1}};
  GameWorld fresh{{.threads = 1}};
};
INSTANTIATE_TEST_SUITE_P(Formats, SceneLoad, testing::Values(SaveFormat::binary, SaveFormat::json));

TEST_P(SceneLoad, StaleMatricesAreRecomputed) {
  const Entity parent = node(game, 1);
  const Entity child = node(game, 10, parent);
  game.tick();
  game.set(parent, at_x(2));
  node(fresh, 5, node(fresh, 7));
  fresh.tick();
  copy_to_fresh();
  fresh.tick();
  EXPECT_EQ(global_x(fresh, child), 12);
}

TEST_P(SceneLoad, ARuleThatHasNeverRunResumes) {
  const auto rule = far().dwell_ticks(3).park<Body, PooledA, PooledTag>().add<Tag>();
  game.add_rule(rule);
  fresh.add_rule(rule);
  const Entity entity = game.spawn(Distance{60}, Body{7}, PooledA{8}, PooledTag{});
  game.tick();
  game.set(entity, Distance{0});
  game.tick();
  copy_to_fresh();
  fresh.tick();
  EXPECT_TRUE(fresh.rules().holds("far", entity));
  fresh.tick();
  ASSERT_TRUE((fresh.has<Body, PooledTag>(entity)));
  EXPECT_FALSE(fresh.has<Tag>(entity));
  EXPECT_EQ(fresh.get<Body>(entity)->mass, 7);
  EXPECT_EQ(value<PooledA>(fresh, entity), 8);
}

TEST_P(SceneLoad, ADroppedRuleLetsGo) {
  game.add_rule(far().dwell_ticks(9).park<Body, PooledA>().add<Tag, B>());
  const Entity held = game.spawn(Distance{60}, Body{7}, PooledA{8}, B{9}, Parked<C>{{1}});
  const Entity free = game.spawn(Distance{0}, Parked<Body>{{2}});
  game.tick();
  copy_to_fresh();
  fresh.tick();
  EXPECT_THAT(fresh.components(held),
              UnorderedElementsAre(id_of<Distance>(), id_of<Body>(), id_of<PooledA>(), id_of<B>(), id_of<Parked<C>>()));
  EXPECT_EQ(fresh.get<Body>(held)->mass, 7);
  EXPECT_EQ(value<PooledA>(fresh, held), 8);
  EXPECT_TRUE(fresh.has<Parked<Body>>(free));
}

TEST_P(SceneLoad, ARuleThatStaysKeepsWhatItSharesWithADroppedOne) {
  const auto stays = far("stays").park<Body>().add<A>();
  game.add_rule(far().park<Body>().add(A{5}));
  game.add_rule(stays);
  const Entity entity = game.spawn(Distance{60}, Body{7});
  game.tick();
  copy_to_fresh();
  fresh.add_rule(stays);
  fresh.tick();
  EXPECT_TRUE(fresh.has<Parked<Body>>(entity));
  EXPECT_EQ(value<A>(fresh, entity), 5);
  fresh.set(entity, Distance{0});
  fresh.tick();
  EXPECT_THAT(fresh.components(entity), UnorderedElementsAre(id_of<Distance>(), id_of<Body>()));
}

TEST_P(SceneLoad, ARuleMayChangeItsActions) {
  game.add_rule(far().park<Body, PooledA>().add<A, B, Tag>());
  fresh.add_rule(far().park<PooledA>().add<B, A, C>());
  const Entity entity = game.spawn(Distance{60}, Body{7}, PooledA{8}, B{9});
  game.tick();
  copy_to_fresh();
  fresh.tick();
  EXPECT_TRUE((fresh.has<Body, Parked<PooledA>, A, B, C>(entity)));
  EXPECT_FALSE(fresh.has<Tag>(entity));
  fresh.set(entity, Distance{0});
  fresh.tick();
  EXPECT_THAT(fresh.components(entity),
              UnorderedElementsAre(id_of<Distance>(), id_of<Body>(), id_of<PooledA>(), id_of<B>()));
}

/// A file as Quire 0.1 wrote it. RULE holds the first entity, and both have a parked BODY.
void load_release_one(World& world, const std::string& rule, const std::string& body) {
  std::string file = R"json({"quire": 1, "entities": {
    "1v0": {"test::distance": {"value": 40}, "test::tag": {}, "quire::parked(BODY)": {"weight": 7},
            "quire::rule(RULE)": {"rest_seconds": 0.0, "rest_ticks": 0, "waited": 0, "added": 1, "held": true}},
    "2v0": {"quire::parked(BODY)": {"weight": 8}}},
    "schema": {"components": {
      "test::distance": {"fields": {"value": "i32"}}, "test::tag": {"fields": {}},
      "quire::parked(BODY)": {"fields": {"weight": "i32"}},
      "quire::rule(RULE)": {"fields": {"rest_seconds": "f64", "rest_ticks": "u32", "waited": "u32", "added": "u32",
                                       "held": "bool"}}}}})json";
  for (const auto& [mark, name] : {std::pair("RULE", rule), std::pair("BODY", body)}) {
    while (file.find(mark) != std::string::npos) file.replace(file.find(mark), 4, name);
  }
  const Result<LoadReport> loaded = load_memory(world, std::as_bytes(std::span(file)));
  ASSERT_TRUE(succeeds(loaded));
  EXPECT_THAT(loaded->unknown, IsEmpty());
}

// Nothing names the parked forms of these before a file does.
template <int Id>
struct Cargo {
  int mass = 0;
  std::string label = "crate";
};
QUIRE_COMPONENT(Cargo<0>, "test::never_parked", (mass, label), formerly("test::once_parked"),
                renamed("weight", "mass"));
QUIRE_COMPONENT(Cargo<1>, "test::parked_later", (mass, label), renamed("weight", "mass"));

TEST(RulesOfReleaseOne, ADroppedOneGivesBackWhatItsEntitiesHaveParked) {
  GameWorld game({.threads = 1});
  load_release_one(game, "never added", "test::once_parked");
  game.tick();
  const Entity held = Entity::from_parts(1, 0);
  EXPECT_THAT(game.components(held), UnorderedElementsAre(id_of<Distance>(), id_of<Cargo<0>>(), id_of<Tag>()));
  EXPECT_EQ(game.get<Cargo<0>>(held)->mass, 7);
  EXPECT_EQ(game.get<Cargo<0>>(held)->label, "crate");
  EXPECT_THAT(game.components(Entity::from_parts(2, 0)),
              ElementsAre(ComponentId::find("quire::parked(test::never_parked)")));
}

TEST(RulesOfReleaseOne, OneThatIsAddedAfterTheLoadResumes) {
  World world;
  load_release_one(world, "added later", "test::parked_later");
  Rules rules(world);
  rules.add(far("added later").park<Cargo<1>>().add<Tag>());
  const Entity held = Entity::from_parts(1, 0);
  EXPECT_EQ(rules.run(), 0U);
  EXPECT_TRUE(rules.holds("added later", held));
  EXPECT_EQ(world.get<Parked<Cargo<1>>>(held)->value.mass, 7);
  world.set(held, Distance{0});
  rules.run();
  EXPECT_THAT(world.components(held), UnorderedElementsAre(id_of<Distance>(), id_of<Cargo<1>>()));
}

TEST(ParkedInFiles, EvolvesWithItsComponent) {
  World world;
  const Entity entity = world.spawn(Parked<Body>{{7}});
  std::vector<std::byte> bytes;
  ASSERT_TRUE(succeeds(save_memory(world, bytes, {.format = SaveFormat::json})));
  std::string older(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  for (const auto& [now, before] :
       {std::pair<std::string, std::string>{"test::body", "test::old_body"}, {"mass", "weight"}}) {
    ASSERT_THAT(older, HasSubstr(now));
    while (older.find(now) != std::string::npos) older.replace(older.find(now), now.size(), before);
  }
  ASSERT_TRUE(succeeds(load_memory(world, std::as_bytes(std::span(older)))));
  ASSERT_TRUE(world.has<Parked<Body>>(entity));
  EXPECT_EQ(world.get<Parked<Body>>(entity)->value.mass, 7);
}

}  // namespace load_test
