// What must hold whichever release of Lua 5.4 is linked, and whatever the host's locale.
#include <clocale>
#include <cstdlib>

#include "lua/fixture.hpp"

namespace lua_test {
namespace {

using LuaLanguage = Lua;

TEST_F(LuaLanguage, ALoopWhoseVariableIsCapturedStillCloses) {
  EXPECT_EQ(load(R"lua(
    for _, body in ipairs({
      "f = function() return e end break",
      "local x = e; f = function() return x end if not e then break end",
      "local x <close> = nil; repeat break until true do break end",
      "for _ in pairs({ 1 }) do f = function() return e, _ end break end f = 'end' --[=[ ]] end ]=]\n break -- end\n",
    }) do
      assert(load("local e = world:spawn({ 'game::health' }) for e in (function() return world:query('game::health') " ..
        "end)() do " .. body .. " end(world.despawn)(world, e) assert(not world:alive(e))"))()
    end
    fails("chunk:3: here", load("for _ in next, { 1 } do\nbreak end\nerror('here')", "=chunk"))
  )lua"),
            "ok");
}

TEST_F(LuaLanguage, OperandsThatJumpAreCompiledRightly) {
  EXPECT_EQ(load(R"lua(
    local constants = {}
    for i = 1, 300 do constants[i] = i .. ".5" end
    local head = "local up = { [true] = 4, [false] = 5 } return (function(a, b) local k <const> = 1; local _ = { " ..
      table.concat(constants, ",") .. "} return "
    for expression, value in pairs({
      ["1 ~ (a or 3)"] = 3, ["k | ((a or 3))"] = 3, ["(3 + 4) & (a < b and 6 or 0) << 1"] = 4, ["1e+0 | (b or 2)"] = 9,
      ["up[a < b]"] = 4, ["up[not (a > b)]"] = 4, ["up[true and a == b]"] = 5, ["up[up[a < b] == 1|(a or 3)]"] = 5,
    }) do
      assert(load(head .. expression .. " end)(2, 8)")() == value, expression)
    end
  )lua"),
            "ok");
}

TEST_F(LuaLanguage, AChainOfLookupsHasALimit) {
  EXPECT_EQ(load(R"lua(
    a = {}; a.x = a; a[a] = a
    assert(load("return a" .. (".x"):rep(200))() == a and load("return {" .. ("a.x[a].x,"):rep(500) .. "}"))
    local part = (".x"):rep(120)
    for _, chain in ipairs({ "a" .. ("[a]"):rep(201), "(a" .. part .. ")" .. part, "a[a" .. part .. "]" .. part }) do
      assert(select(2, load("\nreturn " .. chain, "=c")):find("c:2: more than 200 lookups"))
    end
  )lua"),
            "ok");
}

TEST_F(LuaLanguage, TheLibraryIsThatOfTheLatestRelease) {
  EXPECT_EQ(load(R"(
    local task = coroutine.create(function()
      local x <close> = setmetatable({}, { __close = function() error("closing", 0) end })
      xpcall(coroutine.yield, print)
    end)
    coroutine.resume(task)
    assert(select(2, coroutine.close(task)) == "closing")
    fails("yield", coroutine.yield)

    local codes = 0
    for _, code in utf8.codes("a\u{20AC}") do codes = codes + code end
    assert(codes == 97 + 0x20AC)
    for _, text in ipairs({ "\x80", "a\x80b", "\u{E4}\x80" }) do
      fails("invalid UTF-8", function() for _ in utf8.codes(text) do end end)
    end

    -- Each weak table gets a new metatable at some point of a cycle, and that must outlive the cycle.
    local tables, metatables, weak = {}, setmetatable({}, { __mode = "v" }), { __mode = "kv" }
    for i = 1, 2000 do tables[i] = setmetatable({}, weak) end
    for i = 1, 2000 do
      local fresh = { __mode = "kv", ("x"):rep(1000) }
      metatables[i] = fresh
      setmetatable(tables[i], fresh)
    end
    for i = 1, 2000 do assert(metatables[i]) end
  )"),
            "ok");
}

#ifndef _WIN32
TEST_F(LuaLanguage, TheHostsLocaleIsOnlyTheHosts) {
  setenv("LOCPATH", QUIRE_LOCALES, 1);
  const bool found = std::setlocale(LC_ALL, "comma") != nullptr;
  unsetenv("LOCPATH");
  if (!found) GTEST_SKIP() << "localedef could not make de_DE. Install the package locales";
  std::string seen;
  const auto note = [&] { seen += std::localeconv()->decimal_point; };
  mods.offer("note", note);
  const quire::Connection hook = world.on_add<Health>([&](quire::World&, Entity, const Health&) { note(); });
  EXPECT_EQ(load(R"(
    host.note()
    for _ in world:query({ optional = "game::health" }) do end
    world:spawn({ "game::health" })
    for _ in world:query("game::health") do world:spawn({ "game::health" }) end
    print(1.5, 2.0, 0.25 .. "", ("%.1f %q"):format(1.5, 1.5), tonumber("1,5"), "1.5" + 1, "B" < "a", ("\xE4"):upper())
  )"),
            "ok");
  note();
  std::setlocale(LC_ALL, "C");
  EXPECT_THAT(printed, ElementsAre("1.5\t2.0\t0.25\t1.5 0x1.8p+0\tnil\t2.5\ttrue\t\xE4"));
  EXPECT_EQ(seen, ",,,,");
}
#endif

}  // namespace
}  // namespace lua_test
