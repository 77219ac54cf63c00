#include <sys/wait.h>

#include <fstream>
#include <quire/codec.hpp>
#include <quire/save.hpp>

#include "lua/fixture.hpp"
#include "save/helpers.hpp"

namespace lua_test {
namespace {

class LuaFiles : public Lua {
 protected:
  void write(const std::string& name, const std::string& text) {
    std::ofstream(folder / name, std::ios::binary) << text;
  }

  /// Runs a command of `quire` in the folder, and returns its exit status.
  int run(const std::string& arguments, const std::string& command = "run") {
    const std::string line =
        "cd '" + (folder / "").string() + "' && '" QUIRE_COMMAND "' " + command + " " + arguments + " >out 2>err";
    const int status = std::system(line.c_str());
    out = sample::contents(folder / "out");
    err = sample::contents(folder / "err");
    return WEXITSTATUS(status);
  }

  sample::Folder folder;
  std::string out;
  std::string err;
};

TEST_F(LuaFiles, AScriptReadsTheSameHoweverItWasSaved) {
  for (const char* text : {"\nprint([[a\nb]])\nerror('x')", "\xEF\xBB\xBF\r\nprint([[a\r\nb]])\r\nerror('x')\r\n",
                           "\xEF\xBB\xBF#!/usr/bin/lua\rprint([[a\rb]])\rerror('x')"}) {
    printed.clear();
    write("mod.lua", text);
    EXPECT_THAT(outcome(mods.load_file(folder / "mod.lua")), HasSubstr("mod.lua:4: x"));
    EXPECT_THAT(printed, ElementsAre("a\nb"));
  }
  write("mod.lua", std::string("\xFF\xFEp\0", 4));
  EXPECT_THAT(outcome(mods.load_file(folder / "mod.lua")), HasSubstr("Save it as UTF-8"));
}

TEST_F(LuaFiles, ReloadingReadsTheFileAgain) {
  write("mod.lua", "print(mod.name, 1)");
  ASSERT_EQ(outcome(mods.load_file(folder / "mod.lua")), "ok");
  write("mod.lua", "print(mod.name, 2)");
  ASSERT_EQ(outcome(mods.reload("mod")), "ok");
  EXPECT_THAT(printed, ElementsAre("mod\t1", "mod\t2"));
  write("mod.txt", "");
  EXPECT_EQ(mods.load_file(folder / "mod.txt").error().code(), ErrorCode::already_exists);
  EXPECT_EQ(mods.load_file(folder / "none.lua").error().code(), ErrorCode::not_found);
  EXPECT_EQ(mods.load_file(folder / "").error().code(), ErrorCode::io);
  std::filesystem::resize_file(folder / "mod.lua", quire::lua::Mods::max_script_bytes + 1);
  EXPECT_EQ(mods.reload("mod").error().code(), ErrorCode::limit_exceeded);
}

TEST_F(LuaFiles, TheExampleModRunsAndGoesOnFromASave) {
  const std::string camp = "'" QUIRE_EXAMPLE_MOD "/camp.lua' --manifest '" QUIRE_EXAMPLE_MOD "' ";
  ASSERT_EQ(run(camp + "--ticks 12 --save whole.json"), 0) << err;
  EXPECT_EQ(out + err,
            "tick 0: runner has 10\ntick 0: walker has 10\ntick 3: runner has 4\ntick 8: walker has 4\n"
            "tick 9: walker goes home\n");
  ASSERT_EQ(run(camp + "--ticks 5 --save half.quire"), 0) << err;
  ASSERT_EQ(run(camp + "--ticks 7 --load half.quire --save halves.json"), 0) << err;
  EXPECT_EQ(sample::contents(folder / "halves.json"), sample::contents(folder / "whole.json"));
}

TEST_F(LuaFiles, ARunThatGoesOnFromASaveRepeatsNothingAndGetsItsMessages) {
  write("quire.toml",
        "[package]\nname = 'q'\nversion = '1'\n[components]\nrank = { type = 'I32', attributes = ['Store'] }\n"
        "[messages.Paid.fields]\ngold = 'I32'\n");
  write("a.lua",
        "local recruits = world:prepare('q::rank', { added = { 'q::rank' } })\n"
        "world:system('physics', 's', { exclusive = true, receive = { 'q::Paid' } }, function(dt, tick)\n"
        "  for _, rank in recruits:each() do print('recruit', rank) end\n"
        "  for _, paid in ipairs(world:events('q::Paid')) do print('paid', paid.gold) end\n"
        "  world:spawn({ ['q::rank'] = tick })\n"
        "  world:send('q::Paid', { gold = tick })\n"
        "end)");
  ASSERT_EQ(run("a.lua --manifest . --ticks 3 --save a.quire"), 0) << err;
  ASSERT_EQ(run("a.lua --manifest . --load a.quire"), 0) << err;
  EXPECT_EQ(out, "recruit\t3\npaid\t3\n");
}

TEST_F(LuaFiles, ARunThatGoesOnFromASaveDrawsTheNextRandomNumber) {
  write("a.lua", "world:system('physics', 's', {}, function() print(math.random(1 << 40)) end)");
  ASSERT_EQ(run("a.lua --ticks 2"), 0) << err;
  const std::string whole = out;
  ASSERT_EQ(run("a.lua --save a.json"), 0) << err;
  const std::string first = out;
  ASSERT_EQ(run("a.lua --load a.json"), 0) << err;
  EXPECT_EQ(first + out + err, whole);
}

TEST_F(LuaFiles, AScriptsOwnComponentsComeBackFromASaveEvenWithNewFields) {
  const auto script = [](const std::string& fields) {
    return "local mana = world:component('mana', { fields = { " + fields +
           " } })\n"
           "if world:size() == 0 then world:spawn({ [mana] = { now = 7 } }) end\n"
           "for _, m in world:query(mana) do print(m) end";
  };
  write("a.lua", script("now = 'I32'"));
  ASSERT_EQ(run("a.lua --save a.json"), 0) << err;
  write("a.lua", script("now = 'I32', most = { type = 'I32', default = 9 }"));
  ASSERT_EQ(run("a.lua --load a.json"), 0) << err;
  EXPECT_THAT(out + err, testing::MatchesRegex("[^0-9]*most[^0-9]*9[^0-9]*now[^0-9]*7.\n"));
}

TEST_F(LuaFiles, ADeclarationAfterTheLoadTakesInValuesAsTheLoadWould) {
  write("late.lua", R"(
    local lit, n = world:component("lit"), world:component("n", { fields = { a = "I32", b = "I32" }, pooled = true })
    for i = 1, 3 do world:spawn({ lit, [n] = { a = i, b = 1 } }) end
    world:pool(n):sort(function(x, y) return x.a > y.a end)
    world:system("physics", "roll", {}, function() math.random() end))");
  write("other.lua", "");
  ASSERT_EQ(run("late.lua --save first.quire"), 0) << err;
  ASSERT_EQ(run("other.lua --load first.quire --save late.quire"), 0) << err;
  const auto script = [](const std::string& fields) {
    return "local n = world:component('n', { pooled = true, fields = { " + fields +
           " } }) print(table.concat(world:pool(n):entities(), ' '))";
  };
  write("late.lua", script("a = 'I32'"));
  EXPECT_EQ(run("late.lua --load late.quire"), 2);
  EXPECT_EQ(run("late.lua --load late.quire --allow-loss"), 0) << err;
  EXPECT_THAT(out, HasSubstr("3 2 1"));

  *quire::load_file(world, folder / "late.quire");
  const quire::Snapshot before = *quire::snapshot(world);
  const quire::Prefab early = *quire::Prefab::capture(world, *world.entities().begin());
  EXPECT_THAT(load(script("a = 'String', b = 'I32'"), "late"), HasSubstr("cannot be taken in"));
  EXPECT_EQ(outcome(quire::load_file(world, folder / "late.quire")), "ok");
  world.clear();
  EXPECT_EQ(outcome(quire::restore(world, before)), "ok");
  ASSERT_EQ(load(script("a = 'I32', b = 'I32'") + " world:system('physics', 'roll', {}, math.abs)", "late"), "ok");
  EXPECT_THAT(printed, ElementsAre("3 2 1"));
  const quire::Snapshot after = *quire::snapshot(world);
  EXPECT_THAT(outcome(quire::restore(world, before)), HasSubstr("late/n was still unknown"));
  EXPECT_EQ(outcome(quire::restore(world, after)), "ok");
  EXPECT_DEATH(world.instantiate(early), "late/.* was still unknown when it was captured");
  EXPECT_THAT(quire::load_file(world, folder / "first.quire")->ignored, ElementsAre());
}

TEST_F(LuaFiles, AnnotationsListWhatScriptsSeeAndKeepTextAsText) {
  write("quire.toml",
        "[package]\nname = 'n'\nversion = '1'\n[components]\n"
        "at = { type = 'Vec2', description = \"@class x\\nos.exit() [a](b)\" }\n");
  write("a.lua", "print('hello') world:component('mana', { fields = { now = 'F32' } })");
  ASSERT_EQ(run("a.lua --manifest .", "annotations"), 0) << err;
  EXPECT_THAT(out, testing::AllOf(testing::StartsWith("---@meta\n"),
                                  HasSubstr("---@class a.mana\n---@field public now number\n"),
                                  HasSubstr("---| \"n::at\" # \\@class x os.exit() \\[a\\](b)\n")));

  ASSERT_TRUE(quire::declare_component({.name = "odd\"\nerror()",
                                        .fields = {{"]\r\\", &quire::type_of<int>()}},
                                        .attributes = {.guest_visible = true}}));
  mods.offer("ring", [] {});
  std::string text = mods.annotations();
  EXPECT_THAT(text,
              testing::AllOf(HasSubstr(R"(name: "game::health"): game.)"), HasSubstr(R"x(---| "odd\034\010error()")x"),
                             HasSubstr(R"(---@field ["]\013\092"] integer)"), HasSubstr("public ring fun("),
                             testing::Not(HasSubstr("secret"))));
  mods.offer("text", [&] { return text; });
  EXPECT_EQ(load(R"lua(
    local text, globals = host.text(), {}
    assert(load(text, "=annotations", "t", globals))()
    for name in pairs(world) do assert(globals.world[name] or text:find(name .. " fun(self: quire.World", 1, true), name) end
  )lua"),
            "ok");
}

TEST_F(LuaFiles, AFailedRunSaysWhyAndSavesNothing) {
  write("quire.toml",
        "[package]\nname = 'p'\nversion = '1'\n[components]\nmood = { type = 'Mood' }\n"
        "[enums.Mood.members]\nCalm = ''\nCross = ''\n");
  write("a.lua",
        "world:spawn({ ['p::mood'] = world:enum('p::Mood').Cross })\n"
        "world:system('input', 's', {}, function(dt, tick) while tick == 2 do end end)");
  EXPECT_EQ(run("a.lua --manifest . --ticks 9 --instructions 90000 --save a.json"), 2);
  EXPECT_THAT(err, testing::AllOf(HasSubstr("a.lua:2: the budget of 90000"), HasSubstr("in tick 2")));
  EXPECT_FALSE(std::filesystem::exists(folder / "a.json"));
  EXPECT_EQ(run("a.lua --manifest . --save a.json"), 2);
  EXPECT_THAT(err, testing::AllOf(HasSubstr("p::mood"), HasSubstr("Store"), HasSubstr("--allow-loss")));
  EXPECT_FALSE(std::filesystem::exists(folder / "a.json"));
  EXPECT_EQ(run("a.lua --manifest . --save a.json --allow-loss"), 0);
  EXPECT_THAT(err, HasSubstr("leaves out the component p::mood"));
  write("b.lua", "world:system('input', 's', {}, function(dt, tick) if tick > 7 then print(tick) end end)");
  EXPECT_EQ(run("b.lua --ticks 010"), 0);
  EXPECT_EQ(out, "8\n9\n");
  for (const char* arguments : {"a.lua --manifest . --save a.lua", "b.lua --ticks -1", "b.lua --seconds nan",
                                "a.lua --load none", "none.lua"}) {
    EXPECT_EQ(run(arguments), 2) << arguments;
    EXPECT_NE(err, "");
  }
}

}  // namespace
}  // namespace lua_test
