// Columns, pools, groups, hooks, and the components that a script declares.
#include <quire/codec.hpp>
#include <random>

#include "lua/fixture.hpp"

namespace lua_test {
namespace {

struct Charge {
  int volts = 0;
};
QUIRE_COMPONENT(Charge, "storage::charge", (volts), quire::guest_visible, quire::pooled);
struct Grade {
  int place = 0;
};
QUIRE_COMPONENT(Grade, "storage::rank", (place), quire::guest_readonly, quire::pooled);
struct Hidden {};
QUIRE_COMPONENT(Hidden, "storage::hidden", (), quire::pooled);

using LuaColumns = Lua;
using LuaPools = Lua;
using LuaHooks = Lua;
using LuaDeclarations = Lua;

TEST_F(LuaColumns, GiveWhatRowsGiveHoweverTheRowsLie) {
  std::mt19937 random(1);
  std::map<Entity, Health> model;
  for (int i = 0; i < 2600; ++i) {
    Health health{static_cast<int>(random() % 200) - 100, static_cast<int>(random() % 9) + 1};
    const Entity entity = world.spawn(health, game::speed{0.5f});
    if (random() % 16 == 0) world.set(entity, Stunned{2});
    if (random() % 16 == 0) world.add<game::frozen>(entity);
    if (!world.has<game::frozen>(entity))
      health = {std::max(health.max - health.hp, -20), health.hp * (world.has<Stunned>(entity) ? 2 : 1)};
    model[entity] = health;
  }
  ASSERT_EQ(load(R"(
    world:system("physics", "s", { write = { "game::health", "game::speed" }, read = "game::stunned" }, function(dt)
      for ids, h, stunned in world:columns("game::health", { optional = "game::stunned", without = "game::frozen" }) do
        h.hp, h.max = (h.max - h.hp):max(-20), h.hp
        if stunned then h.max = h.max * stunned.seconds end
        assert(h.hp[#ids] == world:get(ids[#ids], "game::health").hp and h.hp[#ids + 1] == nil)
      end
      for ids, speed in world:columns("game::speed") do
        speed:set(speed + dt)
        print(#ids, speed:sum())
      end
    end))"),
            "ok");
  ASSERT_EQ(tick(), "ok");
  EXPECT_THAT(printed, ElementsAre("1024\t1024.0", "1024\t1024.0", "552\t552.0"));
  for (const auto& [entity, health] : model) {
    ASSERT_EQ(world.get<Health>(entity)->hp, health.hp);
    ASSERT_EQ(world.get<Health>(entity)->max, health.max);
  }
}

TEST_F(LuaColumns, ComputeAsLuaDoes) {
  EXPECT_EQ(load(R"lua(
    local wholes, reals = { 7, -7, 0, math.mininteger, math.maxinteger }, { 7.5, -7.5, 0.0, 1e300, -math.huge }
    for i = 1, 5 do world:spawn({ ["game::body"] = { bits = wholes[i], mass = reals[i] } }) end
    for _, body in world:columns("game::body") do
      for _, formula in ipairs({ "a + b", "b - a", "a * b", "a / b", "a // b", "a % b", "a ^ b", "-a" }) do
        local f = load("local a, b = ... return " .. formula)
        for _, a in ipairs({ body.bits, body.mass }) do
          for _, b in ipairs({ 2, -1, -3, 0.25, -2.0 }) do
            for i, got in ipairs(f(a, b)) do
              local wanted = f(a[i], b)
              assert(math.type(got) == math.type(wanted) and (got == wanted or got ~= got and wanted ~= wanted), formula)
            end
          end
        end
      end
      assert(body.mass:floor()[2] == -8 and body.bits:abs():min(4):sqrt()[2] == 2 and (body.bits + wholes)[1] == 14)
      fails("n//0", function() return 1 // body.bits end)
    end)lua"),
            "ok");
}

TEST_F(LuaColumns, ReachEveryKindOfValueAndCountOnlyWritesAsChanges) {
  const Entity first = world.spawn(Body{}, Health{});
  const Entity second = world.spawn(Body{}, Health{});
  auto bodies = world.query<quire::Changed<Body>>();
  auto healths = world.query<quire::Changed<Health>>();
  bodies.each([] {});
  healths.each([] {});
  ASSERT_EQ(load(R"(
    function some() for _, body, h in world:columns("game::body", "game::health") do
      local armour = body.armour[2]
      body.awake[2], body.bag[2], body.armour[2] = true, { { name = "rope" } }, { hp = h.hp[1] // 2 }
      body[2].small = armour.hp
      assert(world:copy(body)[2].bag[1].name == "rope")
    end end
    local changed = world:prepare("game::health", { changed = "game::health" })
    function all()
      for _, body in world:columns("game::body") do body.at.y, body.armour.max = { 1, 2.5 }, 3 end
      for _, h in changed:columns() do h.hp = 5; h[1] = { max = 6 } end
      assert(changed:count() == 0)
    end)"),
            "ok");
  ASSERT_EQ(outcome(mods.call("test", "some")), "ok");
  EXPECT_EQ(bodies.count(), 1U);
  EXPECT_EQ(healths.count(), 0U);
  ASSERT_EQ(outcome(mods.call("test", "all")), "ok");
  EXPECT_EQ(bodies.count() + healths.count(), 4U);
  const Body& body = *world.get<Body>(second);
  EXPECT_EQ(std::tuple(body.awake, body.armour.hp, body.armour.max, body.small, body.at[1]),
            std::tuple(true, 50, 3, 100, 2.5f));
  EXPECT_EQ(world.get<Health>(first)->hp + world.get<Health>(second)->hp, 105);
}

TEST_F(LuaColumns, RefuseWhatARowWouldAndThenChangeNothing) {
  const Entity parent = world.spawn(Health{1, 1}, Score{}, Body{});
  *world.relate<quire::ChildOf>(world.spawn(Health{2, 2}, Score{}, Body{}), parent);
  ASSERT_EQ(load(R"(
    local function set(owner, key, value) owner[key] = value end
    local kept, sum
    for ids, h, score, body in world:columns("game::health", "game::score", "game::body") do
      fails("game::health.hp takes a signed whole number of 32 bits, not 0.5", set, h, "hp", { 9, 0.5 })
      fails("game::body.small takes a signed whole number of 16 bits", set, body, "small", h.hp * 20000)
      fails("fits a float", set, body.at, "x", 1e39)
      fails("2 rows does not go with 3", set, h, "hp", { 1, 2, 3 })
      fails("no index 3", set, h.hp, 3, 1)
      fails("Did you mean", set, h, "hq", 1)
      fails("does not hold plain numbers", set, body, "awake", 1)
      fails("read-only", set, score, "points", 1)
      fails("only read", set, ids, 1, 1)
      kept, sum = h.hp, h.hp + h.max
      h.hp = h.hp + 0
      fails("has been replaced", kept.set, kept, 0)
    end
    fails("after its loop", function() return kept[1] end)
    assert(sum:sum() == 6)
    for _, h in world:columns({ up = "game::health" }) do
      assert(h[1].hp == 1)
      fails("many entities may share", set, h, "hp", 0)
    end
    fails("this loop has ended", world:query("game::health"), (select(2, world:columns("game::health"))))
    world:system("input", "s", { read = "game::health" }, function()
      fails("reads game::body without declaring", world.columns, world, "game::body")
      for _, h in world:columns("game::health") do h.hp = 0 end
    end))"),
            "ok");
  EXPECT_THAT(tick(), HasSubstr("writes game::health without declaring"));
  EXPECT_EQ(world.get<Health>(parent)->hp, 1);
  EXPECT_THAT(
      outcome(mods.load("spin", "for _, h in world:columns('game::health') do while true do h.hp = h.hp * 1 end end",
                        {{.load_instructions = 50'000}})),
      HasSubstr("instructions is spent"));
}

TEST_F(LuaPools, GiveTheirEntitiesAndValuesAndSort) {
  for (const int volts : {3, 1, 2, 0}) world.spawn(Charge{volts}, Hidden{});
  ASSERT_EQ(load(R"(
    local pool = world:pool("storage::charge")
    pool:sort(function(a, b) return math.random(2) == 1 end)
    pool:sort(function(a, b) return a.volts < b.volts end)
    local entities, values = pool:entities(), pool:values()
    print(table.concat(entities, " "), #pool, table.concat(world:pools()))
    values[1].volts, values[2] = 10, { volts = 20 }
    world:despawn(entities[3])
    assert(values[4].volts == 3 and not pool:contains(entities[3]) and pool:size() == 3)
    fails("has left the pool", function() return values[3] end)
    for _, charge in pool:columns() do
      charge.volts = charge.volts + 1
      fails("outside any loop", pool.sort, pool, print)
    end
    fails("lives in pages", world.pool, world, "game::health")
    fails("there is no component", world.pool, world, "storage::hidden")
    world:system("input", "s", {}, function()
      assert(#pool:entities() == 3)
      fails("without declaring", pool.values, pool)
      fails("without declaring", function() return values[1] end)
      fails("world to itself", pool.sort, world:group("game::stunned", "storage::charge"), print)
    end)
    world:group("storage::charge", "game::stunned"))"),
            "ok");
  EXPECT_EQ(tick(), "ok");
  EXPECT_THAT(printed, ElementsAre("4 2 3 1\t4\tstorage::charge"));
  const std::span<const Charge> values = world.pool<const Charge>().values();
  EXPECT_EQ(std::tuple(values[0].volts, values[1].volts, values[2].volts), std::tuple(11, 21, 4));
}

TEST_F(LuaPools, GroupsAlignAndKeepTheHostsSecrets) {
  for (const int volts : {3, 1, 2}) world.spawn(Charge{volts}, Stunned{static_cast<float>(volts)});
  world.spawn(Charge{0});
  ASSERT_EQ(load(R"(
    fails("read-only", world.group, world, "storage::charge", "storage::rank")
    local group = world:group("storage::charge", "game::stunned")
    group:sort_by("game::stunned", function(a, b) return a.seconds < b.seconds end)
    print(table.concat(group:entities(), " "), group:values("storage::charge")[1].volts, group:contains(4))
    group:sort(function(a, b) return a > b end)
    for e, charge, stunned in group:each() do print(e, charge.volts == stunned.seconds) end)"),
            "ok");
  EXPECT_THAT(printed, ElementsAre("2 3 1\t1\tfalse", "3\ttrue", "2\ttrue", "1\ttrue"));

  quire::World other;
  quire::Schedule own(other, {.threads = 1});
  quire::lua::Mods guests(own);
  *other.group<Charge, Hidden>();
  EXPECT_THAT(outcome(guests.load("a", "world:group('storage::charge', 'game::stunned')")),
              testing::AllOf(HasSubstr("another group"), testing::Not(HasSubstr("hidden"))));
  EXPECT_THAT(outcome(guests.load("a", "world:pool('storage::charge'):sort(print)")), HasSubstr("only the host"));
}

TEST_F(LuaPools, ARecordTellsOnlyOfWhatScriptsSee) {
  world.spawn(Health{}, Secret{});
  world.spawn(Health{}, Charge{});
  const quire::EntityRecord third = *world.record(world.spawn(Health{}, Score{}));
  ASSERT_EQ(load(R"(
    local a, b, c = world:record(1), world:record(2), world:record(3)
    assert(a.archetype == b.archetype and b.archetype ~= c.archetype and world:record(4) == nil)
    print(table.concat(a.components, " "), c.page, c.row))"),
            "ok");
  EXPECT_THAT(printed, ElementsAre("game::health\t" + std::to_string(third.page) + "\t" + std::to_string(third.row)));
}

TEST_F(LuaHooks, HearTheHostTheModAndARestore) {
  const std::string script = R"(
    for _, kind in ipairs({ "on_add", "on_replace", "on_set", "on_remove" }) do
      world[kind](world, "game::health", function(e, health)
        print(("%s %d %s"):format(kind, health.hp, world:cause()))
        if kind == "on_add" then world:add(e, "game::frozen") end
        if kind == "on_replace" then fails("only read", function() health.hp = 0 end) end
      end)
    end
    world:on_add("game::health", error):disconnect()
    local linked
    world:on_add("quire::child_of", function(e) linked = e end)
    local child, parent = world:spawn(), world:spawn()
    assert(world:relate("quire::child_of", child, parent) and linked == child and world:despawn(parent))
    if mod.reloaded then world:spawn({ "game::health" }) end)";
  ASSERT_EQ(load(script), "ok");
  const Entity entity = world.spawn(Health{1, 1});
  EXPECT_TRUE(world.has<game::frozen>(entity));
  const quire::Snapshot before = *quire::snapshot(world);
  const auto sum = quire::checksum(world);
  world.set(entity, Health{2, 2});
  *quire::restore(world, before);
  world.despawn(entity);
  EXPECT_THAT(printed, ElementsAre("on_add 1 call", "on_set 1 call", "on_replace 1 call", "on_set 2 call",
                                   "on_replace 2 restore", "on_set 1 restore", "on_remove 1 call"));
  *quire::restore(world, before);
  EXPECT_EQ(quire::checksum(world), sum);

  printed.clear();
  ASSERT_EQ(load(script), "ok");
  *mods.unload("test");
  world.clear();
  EXPECT_THAT(printed, ElementsAre("on_add 100 call", "on_set 100 call"));
  EXPECT_EQ(tick(), "ok");
}

TEST_F(LuaHooks, AReplayIsTheSameThoughHooksDrawNumbersInTheRestore) {
  ASSERT_EQ(load(R"(
    local function roll(e) world:spawn({ ["game::speed"] = math.random(1000) }) end
    world:on_add("game::health", roll)
    world:on_remove("game::health", roll)
    world:on_set("game::health", roll)
    world:system("physics", "s", { write = "game::health" }, function()
      for e in world:query("game::health") do world:despawn(e) end
      world:spawn({ ["game::health"] = { hp = math.random(1000) } })
    end))"),
            "ok");
  tick();
  const quire::Snapshot before = *quire::snapshot(world);
  tick(2);
  const auto sum = quire::checksum(world);
  *quire::restore(world, before);
  EXPECT_EQ(tick(2), "ok");
  EXPECT_EQ(quire::checksum(world), sum);
  EXPECT_EQ(world.size(), 9U);
}

TEST_F(LuaHooks, AFailureOrAnEndlessChainStopsOnlyItsMod) {
  ASSERT_EQ(load("world:watch('game::health') world:on_remove('game::health', function() error('mine') end)", "a"),
            "ok");
  const quire::Snapshot before = *quire::snapshot(world);
  world.spawn(Health{});
  *quire::restore(world, before);
  EXPECT_THAT(tick(), HasSubstr("a:1: mine"));
  EXPECT_EQ(world.size(), 0U);

  *mods.load(
      "b", "world:on_add('game::health', function(e) world:remove(e, 'game::health') world:add(e, 'game::health') end)",
      {{.instructions = 20'000}});
  EXPECT_EQ(load("world:spawn({ 'game::health' })"), "ok");
  EXPECT_THAT(tick(), HasSubstr("20000 instructions"));
  EXPECT_THAT(load("world:on_add('game::speed', function() error('own') end) world:spawn({ 'game::speed' }) print(1)"),
              HasSubstr("own"));
  EXPECT_THAT(printed, ElementsAre());
}

TEST_F(LuaHooks, ARestoreOfAnySizeFitsTheBudget) {
  std::vector<Entity> ids(1000);
  world.spawn_batch(std::span(ids), Health{});
  const quire::Snapshot before = *quire::snapshot(world);
  world.clear();
  *mods.load("counter", "n = 0 world:on_add('game::health', function() n = n + 1 end) function count() return n end",
             {{.instructions = 20'000}});
  *quire::restore(world, before);
  EXPECT_EQ(tick(), "ok");
  EXPECT_EQ(*mods.call<int>("counter", "count"), 1000);
}

TEST_F(LuaColumns, NeverRoundAnIntegerThatLuaWouldKeep) {
  EXPECT_EQ(load(R"(
    local big = world:component("big", { type = "I64", pooled = true })
    local e = world:spawn({ [big] = 9007199254740993 })
    world:spawn({ [big] = 4 })
    for ids, column in world:columns(big) do
      fails("would be rounded", column.set, column, { column[1], 2.0 })
      fails("would be rounded", column.set, column, { 2.0, column[1] })
      fails("would be rounded", column.max, column, 0.0)
      column:set(column:max(5))
      assert(world:count(big, { among = ids }) == 2)
    end
    for i, value in pairs(world:pool(big):values()) do print(i, value) end)",
                 "exact"),
            "ok");
  EXPECT_THAT(printed, ElementsAre("1\t9007199254740993", "2\t5"));
}

TEST_F(LuaDeclarations, AScriptThatFailsChangesNoDefaultAndHoldsNoName) {
  const auto script = [](const std::string& hp) {
    return "local hp = world:component('hp', { type = 'I32', default = " + hp +
           " }) function born() return world:get(world:spawn({ hp }), hp) end ";
  };
  ASSERT_EQ(load(script("100"), "slip"), "ok");
  EXPECT_THAT(load(script("1") + "world:component('mana', { type = 'Bool' }) error('typo')", "slip"),
              HasSubstr("typo"));
  EXPECT_EQ(*mods.call<int>("slip", "born"), 100);
  EXPECT_EQ(load("world:spawn({ [world:component('mana', { type = 'F32' })] = 0.5 })", "slip"), "ok");
  EXPECT_EQ(tick(), "ok");
}

TEST_F(LuaDeclarations, AreOrdinaryComponents) {
  const auto script = [](const std::string& most) {
    return "local mana = world:component('mana', { pooled = true, needs = 'game::health', fields = {"
           "  now = 'F32', most = { type = 'I32', default = " +
           most +
           " }, runes = { type = 'Vec', element_type = 'String' } } })"
           "local aim = world:component('aim', { type = 'Vec2', default = { 1, 2 } })"
           "local owns = world:component('owns', { exclusive = true, cascade = true })"
           "local e = world:spawn({ [mana] = { runes = { 'fire' } }, aim, world:component('lit') })"
           "assert(world:relate(owns, world:spawn(), e) and world:has(e, 'game::health'))"
           "print(mana, world:get(e, mana).most, world:get(e, aim).y, #world:pool(mana))";
  };
  ASSERT_EQ(load(script("50"), "wizard"), "ok");
  ASSERT_EQ(load(script("60"), "wizard"), "ok");
  EXPECT_THAT(printed, ElementsAre("wizard/mana\t50\t2.0\t1", "wizard/mana\t60\t2.0\t2"));
  *mods.unload("wizard");
  const quire::Snapshot before = *quire::snapshot(world);
  world.despawn(Entity::from_bits(1));
  EXPECT_EQ(world.size(), 2U);
  *quire::restore(world, before);
  EXPECT_EQ(load("assert(world:get(1, 'wizard/mana').runes[1] == 'fire')", "other"), "ok");
  EXPECT_THAT(load("world:component('mana', { type = 'F32' })", "wizard"), HasSubstr("other fields or attributes"));
  EXPECT_EQ(tick(), "ok");
}

TEST_F(LuaDeclarations, ABadOneRegistersNothing) {
  EXPECT_EQ(load(R"(
    local function refused(text, name, options) fails(text, world.component, world, name, options) end
    refused("careless/mana", "game::secret")
    refused("no type", "a", { type = "float" })
    refused("element_type", "a", { type = "Vec" })
    refused("careless/a.hp takes", "a", { fields = { hp = { type = "U8", default = 256 } } })
    refused("field's name", "a", { fields = { "F32" } })
    refused("Did you mean", "a", { poled = true })
    refused("or else one type", "a", { type = "F32", fields = {} })
    refused("no component", "a", { needs = "game::secret" })
    refused("read-only", "a", { needs = "game::score" })
    refused("symmetric and acyclic", "a", { symmetric = true, acyclic = true })
    function late() refused("only while its script loads", "a") end)",
                 "careless"),
            "ok");
  EXPECT_EQ(outcome(mods.call("careless", "late")), "ok");
  EXPECT_FALSE(quire::ComponentId::find("careless/a"));
}

}  // namespace
}  // namespace lua_test
