// What a mod may do to its host's world and schedule.
#include <filesystem>
#include <fstream>
#include <quire/codec.hpp>
#include <sstream>

#include "lua/fixture.hpp"
#include "lua/fuzz/run_mod.hpp"

namespace lua_test {
namespace {

class LuaLimits : public Lua {
 protected:
  /// Runs `body` as a system until the mod is switched off, and returns why.
  std::string until_off(const std::string& top, const std::string& body, const quire::lua::Budget& budget) {
    failures.clear();
    *mods.load("m", top + " world:system('input', 's', { exclusive = true }, function(_, tick) " + body + " end)",
               budget);
    for (int count = 0; count < 100 && failures.empty(); ++count) schedule.tick(1);
    return tick();
  }
};

TEST(LuaFuzz, TheSeedsRunToTheirEnds) {
  for (const char* name : {"changes.lua", "language.lua", "links.lua", "references.lua", "storage.lua"}) {
    std::ostringstream source;
    source << std::ifstream(std::filesystem::path(QUIRE_MOD_SEEDS) / name).rdbuf();
    ASSERT_NE(source.str(), "");
    EXPECT_EQ(lua_fuzz::run_mod(source.str()), "ok") << name;
  }
}

TEST(LuaIndices, NeitherChosenIdsNorHooksUseThemUp) {
  const std::string nests = "for i = 1, 200 do world:spawn({ 'fuzz::nest' }) end";
  for (const std::string& script :
       {nests, "for _ in world:query('fuzz::rig') do " + nests + " break end",
        "world:system('input', 's', { write = 'fuzz::nest' }, function() " + nests + " end)"}) {
    EXPECT_THAT(lua_fuzz::run_mod(script), HasSubstr("entity indices")) << script;
  }
  EXPECT_THAT(lua_fuzz::run_mod("for i = 9, 2048 do world:despawn(assert(world:spawn_at(world:id(i, 0xFFFFFF)))) end"),
              HasSubstr("near their last generation"));
  EXPECT_THAT(lua_fuzz::run_mod("for i = 1, 9 do local index = world:index(world:spawn()) + 1 "
                                "for _, generation in ipairs({ 0x7FFFFF, 0x800000, 0xFFFFFF }) do "
                                "world:despawn(generation == 0x800000 and world:spawn() "
                                "or assert(world:spawn_at(world:id(index, generation)))) end end"),
              HasSubstr("near their last generation"));
}

TEST_F(LuaLimits, ChosenIndicesMayNotLieEverywhere) {
  EXPECT_THAT(load("for i = 1, 16000 do world:despawn(assert(world:spawn_at(i * 1024))) end"), HasSubstr("far apart"));
  EXPECT_LT(world.stats().bytes, 20U << 20);
}

TEST_F(LuaLimits, WatchesStayInTheBudgetWhoeverSpawns) {
  const std::size_t before = world.stats().bytes;
  *mods.load("m", "for i = 1, 64 do world:watch('game::health') end world:system('input', 's', {}, print)",
             {{.memory = 2 << 20}});
  const quire::Snapshot earlier = *quire::snapshot(world);
  for (std::uint32_t index = 1; index <= 50; ++index) *world.spawn_at(Entity::from_parts(index << 10, 0), Health{});
  EXPECT_LT(world.stats().bytes, before + (3U << 20));
  EXPECT_THAT(tick(), HasSubstr("memory is spent on watches"));
  *quire::restore(world, earlier);
  EXPECT_LT(world.stats().bytes, before + (1U << 20));
}

TEST_F(LuaLimits, AWatchThatWasNeverAskedWhoLeftSaysSo) {
  ASSERT_EQ(load("local watch = world:watch('game::frozen') function entered() watch:entered() end "
                 "function left() fails('stopped listing who left', watch.left, watch) end"),
            "ok");
  std::vector<Entity> ids(4096);
  for (int round = 0; round < 20; ++round) {
    world.spawn_batch(ids, game::frozen{});
    *mods.call("test", "entered");
    world.clear();
    *mods.call("test", "entered");
  }
  EXPECT_EQ(outcome(mods.call("test", "left")), "ok");
}

TEST_F(LuaLimits, WhatEarlierTurnsAddedCountsUntilItIsFreed) {
  const quire::lua::Budget budget{.world_memory = 1 << 20};
  const std::string top = "local text = ('a'):rep(100000)";
  EXPECT_EQ(until_off(top, "world:despawn(world:spawn({ ['quire::name'] = text }))", budget), "ok");
  for (const char* body : {"world:spawn({ ['quire::name'] = text })",
                           "if not kept then kept = world:spawn({ 'game::body' }) end "
                           "table.insert(world:get(kept, 'game::body').bag, { name = text })"}) {
    EXPECT_THAT(until_off(top, body, budget), HasSubstr("1048576 bytes of world_memory")) << body;
    EXPECT_LT(world.size(), 15U);
    world.clear();
  }
}

TEST_F(LuaLimits, ArchetypesAndQueriesCount) {
  std::string top = "local tags = {";
  for (int i = 0; i < 12; ++i) {
    const std::string name = "limits::t" + std::to_string(i);
    ASSERT_TRUE(quire::declare_component({.name = name, .attributes = {.guest_visible = true}}));
    top += "'" + name + "',";
  }
  top += "}";
  const std::string sets =
      "for i = 1, 1000 do local e = world:spawn() for bit, tag in ipairs(tags) do "
      "if i >> (bit - 1) & 1 == 1 then world:add(e, tag) end end end";
  world.spawn(game::frozen{});
  EXPECT_THAT(until_off(top, "for _ in world:query('game::frozen') do " + sets + " end", {.world_memory = 1 << 20}),
              HasSubstr("world_memory"));
  EXPECT_LT(world.stats().archetypes, 300U);

  world.clear();
  for (int i = 0; i < 2000; ++i) i % 2 == 0 ? world.spawn(Health{}) : world.spawn(Health{}, Stunned{});
  EXPECT_THAT(until_off(top,
                        "for _, tag in ipairs(tags) do "
                        "world:count('game::health', { without = { 'game::stunned', tag } }) end",
                        {.world_memory = 256 << 10}),
              HasSubstr("world_memory"));
}

TEST_F(LuaLimits, AHooksExceptionAtTheEndOfTheStageStopsOnlyTheMod) {
  const quire::Connection hook =
      world.on_add<Health>([](quire::World&, Entity, const Health&) { throw std::runtime_error("refused"); });
  ASSERT_EQ(
      load("world:system('input', 's', { write = 'game::health' }, function() world:spawn({ 'game::health' }) end)"),
      "ok");
  EXPECT_THAT(tick(2), testing::AllOf(HasSubstr("refused"), HasSubstr("in the system \"test/s\"")));
  EXPECT_EQ(failures.size(), 1U);
}

TEST_F(LuaLimits, ChangesThatWaitForTheHostsLoopAreStillTheMods) {
  quire::World small(quire::WorldOptions{.first_index = 1, .last_index = 4000});
  quire::Schedule own(small, {.threads = 1});
  quire::lua::Mods callee(own, {.on_failure = [](std::string_view /*mod*/, const quire::Error& /*error*/) {}});
  const Entity first = small.spawn(Score{});
  const quire::Connection nest = small.on_add<Health>([](quire::World& w, Entity, const Health&) { w.spawn(Body{}); });
  const quire::Connection brood = small.on_add<Body>([](quire::World& w, Entity, const Body&) {
    for (int i = 0; i < 100; ++i) w.spawn(Secret{});
  });
  const quire::Connection refuse =
      small.on_add<Stunned>([](quire::World&, Entity, const Stunned&) { throw std::runtime_error("refused"); });
  const auto call_in_loop = [&](const std::string& component, int count) {
    *callee.load("m", "function make(name, count) for i = 1, count do world:spawn({ name }) end end");
    for ([[maybe_unused]] const auto row : small.query<const Score>()) {
      *callee.call("m", "make", component, count);
      small.set(first, Secret{count});
      *callee.call("m", "make", component, count);
    }
    EXPECT_EQ(small.get<Secret>(first)->code, count) << "the host's own change is made";
    const std::optional<quire::Error> failure = callee.status("m")->failure;
    return failure ? failure->message() : "ok";
  };
  EXPECT_EQ(call_in_loop("game::health", 1), "ok");
  EXPECT_EQ(small.size(), 1U + (2 * 102));
  EXPECT_THAT(call_in_loop("game::stunned", 2), HasSubstr("refused"));
  EXPECT_THAT(call_in_loop("game::health", 50), HasSubstr("entity indices"));
  EXPECT_LT(small.size(), 3700U);
  EXPECT_EQ(outcome(small.validate()), "ok");
}

TEST_F(LuaLimits, AResourceThatTheHostReliesOnStays) {
  world.set_resource(Health{});
  schedule.add(quire::Stage::input, "heal",
               [](quire::Res<Health>& health, quire::Res<Body>& /*body*/) { ++health->hp; });
  EXPECT_EQ(load("fails('\"heal\" takes game::health', world.remove_resource, world, 'game::health') "
                 "world:set_resource('game::body') assert(world:remove_resource('game::body'))"),
            "ok");
  tick();
  EXPECT_EQ(world.resource<Health>()->hp, 101);
}

TEST_F(LuaLimits, NoOrderOfSystemsStopsTheSchedule) {
  const std::string needed = "world:system('input', 's', { after = 'late' }, function() print('on') end)";
  ASSERT_EQ(load("world:system('input', 's', { before = 'late', after = 'late' }, print)", "knot"), "ok");
  ASSERT_EQ(load(needed), "ok");
  const quire::SystemBuilder late = schedule.add(quire::Stage::input, "late", [] {}).before("test/s");
  EXPECT_THAT(tick(), HasSubstr("cycle"));
  EXPECT_TRUE(mods.status("knot")->failure);
  EXPECT_THAT(outcome(mods.reload("knot")), HasSubstr("cycle"));
  EXPECT_THAT(outcome(mods.unload("test")), HasSubstr("\"late\" is ordered against \"test/s\""));
  EXPECT_THAT(load(""), HasSubstr("ignore_missing"));
  tick();
  late.ignore_missing();
  EXPECT_EQ(outcome(mods.unload("test")), "ok");
  tick();
  EXPECT_THAT(printed, ElementsAre("on", "on"));
  EXPECT_EQ(failures.size(), 1U);
}

TEST_F(LuaLimits, AReplayDrawsTheSameRandomNumbers) {
  ASSERT_EQ(load("world:system('physics', 'roll', {}, function() print(math.random(1 << 40)) end) "
                 "world:system('render', 'sparkle', {}, function() math.random() end)"),
            "ok");
  for (int round = 0; round < 2; ++round) {
    const quire::Snapshot before = *quire::snapshot(world);
    printed.clear();
    tick(2);
    *quire::restore(world, before);
    schedule.step();
    schedule.step();
    EXPECT_THAT(printed, ElementsAre(testing::Ne(printed[1]), testing::_, printed[0], printed[1]));
  }
}

}  // namespace
}  // namespace lua_test
