#include <random>

#include "lua/fixture.hpp"
#include "lua/fuzz/checks.hpp"

namespace lua_test {
namespace {

struct Counted {
  explicit Counted(std::string given = {}) : text(std::move(given)) { ++alive; }
  Counted(const Counted& other) : Counted(other.text) {}
  Counted(Counted&& other) noexcept : Counted(std::move(other.text)) {}
  Counted& operator=(const Counted&) = default;
  Counted& operator=(Counted&&) = default;
  ~Counted() { --alive; }

  static inline int alive = 0;
  std::string text;
};
QUIRE_FIELDS(Counted, (text), quire::unchecked_members);

class LuaSandbox : public Lua {
 protected:
  /// Runs `body` as a system, and returns why the mod was switched off.
  std::string stopped(const std::string& body, const quire::lua::Budget& budget) {
    failures.clear();
    printed.clear();
    *mods.load(
        "runaway",
        "local function spin() while true do end end world:system('input', 's', { exclusive = true }, function() " +
            body + " print('went on') end)",
        budget);
    const std::string failure = tick();
    EXPECT_THAT(printed, ElementsAre()) << body;
    return failure;
  }
};

TEST_F(LuaSandbox, HasNoWayOut) {
  EXPECT_EQ(load(R"(
    local names = {}
    for name in pairs(_G) do names[#names + 1] = name end
    print(table.concat(names, " "))
    assert(string.dump == nil and ("").dump == nil)
    assert(select(2, load("\27Lua", "x", "b")):find("attempt to load a binary chunk"))
    assert(load("return a", "x", "t", { a = 1 })() == 1 and load("return world")() == world)
    local pieces = { "return ", "2" }
    assert(load(function() return table.remove(pieces, 1) end)() == 2)
    fails("cannot use __gc", setmetatable, {}, { __gc = true })
  )"),
            "ok");
  EXPECT_THAT(printed,
              ElementsAre("_G _VERSION assert collectgarbage coroutine error fails getmetatable host ipairs load "
                          "math mod next pairs pcall print rawequal rawget rawlen rawset select setmetatable "
                          "string table tonumber tostring type utf8 world xpcall"));
  EXPECT_EQ(load(R"(
    local e = world:spawn({ "game::health" })
    assert(type(getmetatable(world:get(e, "game::health"))) == "string")
    assert(type(getmetatable(world:capture(e))) == "string")
    local step, loop = world:query("game::health")
    assert(type(getmetatable(loop)) == "string")
    fails("this is a loop", function() return loop.hp end)
    fails("this loop has ended", step, world:get(e, "game::health"))
    string.rep = nil
  )"),
            "ok");
  EXPECT_EQ(load("assert(('a'):rep(2) == 'aa')", "other"), "ok");
  EXPECT_THAT(outcome(mods.load("bytes", "\x1bLuaT")), HasSubstr("bytecode"));
}

TEST_F(LuaSandbox, NothingSwallowsOrOutrunsTheInstructions) {
  world.spawn(Health{});
  for (const char* body : {
           "spin()",
           "pcall(spin)",
           "while true do pcall(pcall, spin) end",
           "xpcall(spin, spin)",
           "xpcall(error, spin)",
           "while true do pcall(error) end",
           "coroutine.resume(coroutine.create(spin))",
           "pcall(coroutine.wrap(function() pcall(spin) spin() end))",
           "while true do coroutine.wrap(function() for i = 1, 200 do end end)() end",
           "pcall(function() local x <close> = setmetatable({}, { __close = spin }) spin() end)",
           "coroutine.wrap(function() local x <close> = setmetatable({}, { __close = spin }) spin() end)()",
           // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one script
           "local c = coroutine.create(function() local x <close> = setmetatable({}, { __close = spin }) "
           "coroutine.yield() end) coroutine.resume(c) coroutine.close(c)",
           "pcall(load, spin)",
           "load(math.random)",
           "pcall(load, 'return ' .. ('a or '):rep(5000) .. 'a')",
           "for _ in world:query('game::health') do pcall(spin) end",
           "pcall(string.find, ('a'):rep(60), ('a*'):rep(30) .. 'b')",
           "string.match(('a'):rep(60), ('a?'):rep(60) .. ('a'):rep(60))",
           "for _ in ('a'):rep(9000):gmatch('.-.-b') do end",
           "string.gsub(('('):rep(9000), '%b()', '')",
           "string.gsub(('a'):rep(9000), '', ('%0'):rep(9000))",
           "string.find(('a'):rep(40000), ('a'):rep(20000) .. 'b', 1, true)",
           "table.move({}, 1, 1 << 60, 2)",
           "table.insert(setmetatable({}, { __len = function() return 1 << 60 end }), 1, 0)",
           "table.remove(setmetatable({}, { __len = function() return 1 << 60 end }), 1)",
           "table.concat(setmetatable({}, { __index = table.concat }), '', 1, 1 << 60)",
           "table.sort(setmetatable({}, { __len = function() return 9000 end }), rawequal)",
           "local s = ('a'):rep(50000) for i = 1, 500 do local t = s .. s end",
           "local s = ('a'):rep(50000) for i = 1, 500 do utf8.len(s) end",
           "local t = {} for i = 1, 20 do t = { inside = { t, t } } end world:spawn({ ['game::body'] = { held = t } })",
       }) {
    const std::string failure = stopped(body, {.instructions = 100'000});
    EXPECT_THAT(failure, testing::StartsWith("runaway:1: the budget of 100000 instructions is spent\nstack traceback:"))
        << body;
    EXPECT_EQ(mods.status("runaway")->failure->code(), ErrorCode::limit_exceeded);
  }
  EXPECT_THAT(outcome(mods.load("top", "while true do end", {{.load_instructions = 9000}})), HasSubstr("9000 instr"));
  EXPECT_EQ(load("assert((''):rep(1 << 60) == '') fails('too many results', table.unpack, {}, 1, 1 << 40)"), "ok");
}

TEST_F(LuaSandbox, EachTurnHasAFreshBudgetAndGarbageIsFree) {
  *mods.load("busy", "world:system('input', 's', {}, function() for i = 1, 2000 do local t = { i, i } end end)",
             {{.memory = 100'000, .instructions = 100'000}});
  EXPECT_EQ(tick(30), "ok");
  EXPECT_GT(mods.status("busy")->instructions, 8000U);
  EXPECT_EQ(outcome(mods.load("full", R"(
    local kept, e = {}, world:spawn({ "game::body" })
    for i = 1, 7 do kept[i] = ("a"):rep(100000) end
    for i = 1, 300 do local garbage = { ("b"):rep(20000 + i), kept[1]:sub(70000):upper() } end
    for i = 1, 8000 do world:set(e, "game::body") end
  )",
                              {{.memory = 1'000'000}})),
            "ok");
}

TEST_F(LuaSandbox, NothingSwallowsTheMemory) {
  for (const char* body : {
           "local t = {} while true do t[#t + 1] = {} end",
           "pcall(string.rep, 'a', 1 << 30)",
           "xpcall(function() local s = 'a' while true do s = s .. s end end, print)",
           "coroutine.resume(coroutine.create(string.rep), 'a', 1 << 30)",
           "pcall(function() local x <close> = setmetatable({}, { __close = error }) local s = ('a'):rep(1 << 30) end)",
           "local function deep() return 1 + deep() end pcall(deep)",
           "table.sort(setmetatable({}, { __len = function() return 1 << 24 end }))",
           "local t, e = {}, world:spawn() while true do t[#t + 1] = world:capture(e) end",
           "local s = ('a'):rep(100000) while true do pcall(world.spawn, world, { ['quire::name'] = s }) end",
       }) {
    const std::string failure = stopped(body, {.memory = 1'000'000});
    EXPECT_THAT(failure, testing::StartsWith("runaway:1: the budget of 1000000 bytes of memory is spent")) << body;
  }
  // Lua 5.4 gives this table a length of 2^40, and 5.5 a small one.
  EXPECT_THAT(
      stopped("local t = {} for i = 40, 0, -1 do t[1 << i] = {} end world:spawn({ ['game::body'] = { bag = t } })",
              {.memory = 1'000'000}),
      testing::AnyOf(HasSubstr("memory is spent"), HasSubstr("has no index")));
}

TEST_F(LuaSandbox, MemoryMayRunOutAnywhere) {
  const std::string script = R"(
    local e = world:spawn({ ["game::body"] = { bag = { { name = ("x"):rep(99) } }, skills = { a = 1 } } })
    for _, body in world:query("game::body") do kept = { world:copy(body), world:capture(e), tostring(body) } end
    for _, body in world:columns("game::body") do body.mass, kept[4] = body.at.x + 1, world:copy(body) end
    world:despawn(e))";
  std::size_t memory = 1;
  for (; !mods.load("tight", script, {{.memory = memory}}); memory += memory < 20'000 ? 1999 : 149)
    ASSERT_EQ(world.size(), 0U);
  EXPECT_GT(memory, 10'000U);
  EXPECT_EQ(tick(), "ok");
}

// A Lua that was built as C would jump over the destructors of the host's arguments.
TEST_F(LuaSandbox, NoErrorSkipsADestructor) {
  mods.offer("echo", [](const Counted& first, int /*second*/) { return first; });
  mods.offer("toss", [](const Counted& /*first*/) { throw static_cast<void*>(nullptr); });
  EXPECT_EQ(load(R"(
    fails("argument 2 of host.echo takes", host.echo, {}, "x")
    assert(not pcall(host.toss, {}))
    local health = world:get(world:spawn({ "game::health" }), "game::health")
    world:despawn(1)
    fails("the entity died", host.echo, health, 1)
    fails("bad argument #2 to", world.id, world, 0.5)
    fails("inside", print, "a", setmetatable({}, { __tostring = function() error("inside") end }))
    coroutine.wrap(function() fails("running coroutine", coroutine.close, (coroutine.running())) end)())"),
            "ok");
  EXPECT_EQ(Counted::alive, 0);

  mods.offer("huge", [] { return Counted{std::string(3 << 20, 'a')}; });
  EXPECT_THAT(stopped("host.huge()", {.memory = 1 << 20}), HasSubstr("memory is spent"));
  EXPECT_EQ(Counted::alive, 0);
}

TEST_F(LuaSandbox, TimeStopsWhatInstructionsCannotCount) {
  EXPECT_THAT(stopped("local a = ('a'):rep(1 << 20) local b = a:sub(2) .. 'a' while a == b do end",
                      {.instructions = 0, .seconds = 0.02}),
              HasSubstr("the budget of 0.02 seconds is spent"));
}

TEST_F(LuaSandbox, AnEndlessChainOfCallsIsCutShort) {
  EXPECT_EQ(load("local t = {} fails('chain of __call', setmetatable, t, { __call = t }) "
                 "assert(setmetatable({}, { __call = setmetatable({}, { __call = rawequal }) })() == false)"),
            "ok");
  EXPECT_THAT(stopped("local t = {} setmetatable(t, t) t.__call = t t()", {.seconds = 0.2}),
              testing::AnyOf(HasSubstr("seconds"), HasSubstr("chain too long")));  // the second is Lua 5.5's own limit
}

// Lua's own collector would take minutes over this chain.
TEST_F(LuaSandbox, WeakKeysAreCollectedAndChainsOfThemAreQuick) {
  EXPECT_EQ(load(R"(
    local chain, first = setmetatable({}, { __mode = "k" }), {}
    local key = first
    for i = 1, 100000 do chain[key] = {} key = chain[key] end
    collectgarbage()
    key = first
    for i = 1, 100000 do key = assert(chain[key]) end
    chain = nil
    local cache = setmetatable({}, { __mode = "k" })
    for i = 1, 20000 do local owner = {} cache[owner] = { owner } end
    for i = 1, 4 do collectgarbage() end
    assert(next(cache) == nil)
  )"),
            "ok");
  EXPECT_EQ(load("local cache = setmetatable({}, { __mode = 'k' }) for i = 1, 100000 do cache[{}] = i end "
                 "assert(collectgarbage('count') < 4096)"),
            "ok");
}

// One instruction that compares a long string can take 0.1 s, so hundreds must not pass between two looks at the time.
TEST_F(LuaSandbox, BudgetsAreLookedAtSoonerBesideALongString) {
  const std::string prelude = R"(
    local function grow() kept = ("a"):rep(2048):rep(2048) end
    local function walk(steps) for i = 1, steps do end end
    local older = coroutine.wrap(walk)
    function run(steps) )";
  for (const char* body : {"grow() walk(steps)", "grow() older(steps)", "coroutine.wrap(grow)() walk(steps)",
                           "coroutine.wrap(function() grow() walk(steps) end)()"}) {
    *mods.load("long", prelude + body + " end");
    ASSERT_EQ(outcome(mods.call("long", "run", 0)), "ok");
    *mods.load("long", prelude + body + " end", {{.instructions = mods.status("long")->instructions + 150}});
    EXPECT_THAT(outcome(mods.call("long", "run", 400)), HasSubstr("instructions is spent")) << body;
  }
}

TEST_F(LuaSandbox, ACoroutineFromAnUncountedTopLevelIsCountedLater) {
  *mods.load("late", "world:system('input', 's', {}, coroutine.wrap(function() for i = 1, 1e6 do end end))",
             {{.instructions = 10'000, .load_instructions = 0, .seconds = 0}});
  EXPECT_THAT(tick(), HasSubstr("the budget of 10000 instructions is spent"));
}

TEST_F(LuaSandbox, PairsOrdersIntegersAndFloatsTogether) {
  EXPECT_EQ(load(R"(
    local keys, set, at = { -1e30, math.mininteger, -0.5, 1, 1.5, 2, math.maxinteger - 1, math.maxinteger, 2^63 }, {}, 0
    for _, key in ipairs(keys) do set[key] = true end
    for key in pairs(set) do at = at + 1; assert(key == keys[at], key) end
  )"),
            "ok");
}

TEST_F(LuaSandbox, AnErrorBelowALibraryFunctionNamesTheLine) {
  EXPECT_THAT(load("local e = world:spawn({ 'game::health' }) local h = world:get(e, 'game::health')\n"
                   "world:despawn(e) print(h)"),
              testing::StartsWith("test:2: the game::health of entity 1 was used after the entity died"));
}

TEST_F(LuaSandbox, RecursionEndsInAnError) {
  EXPECT_EQ(load(R"(
    local function nest() return coroutine.wrap(nest)() end
    fails("stack overflow", nest)
    local function replace() return ("a"):gsub("a", replace) end
    fails("stack overflow", replace)
    fails("too complex", string.find, ("a"):rep(300), ("a?"):rep(300))
    local last
    for i = 1, 100 do
      local before = last
      last = coroutine.create(function()
        local x <close> = setmetatable({}, { __close = function() assert(coroutine.close(before)) end })
        coroutine.yield()
      end)
      coroutine.resume(last)
    end
    assert(select(2, coroutine.close(last)):find("closing each other"))
  )"),
            "ok");
}

TEST(LuaEntities, RunningOutIsTheModsErrorAndNoFailure) {
  quire::World world(quire::WorldOptions{.first_index = 1, .last_index = 10});
  quire::Schedule schedule(world, {.threads = 1});
  std::string failure;
  quire::lua::Mods mods(
      schedule, {.on_failure = [&](std::string_view, const quire::Error& error) { failure = error.message(); }});
  EXPECT_THAT(outcome(mods.load("a", "while true do world:spawn() end", {{.entities = 5}})),
              HasSubstr("has 5 entities"));
  EXPECT_THAT(outcome(mods.load("a", "while true do world:spawn() end")), HasSubstr("run out of entity indices"));
  *mods.load("a",
             "for i = 1, 2 do world:system('input', 's', {}, function() for j = 1, 6 do world:spawn() end end) end");
  schedule.tick(1);
  EXPECT_THAT(failure, HasSubstr("run out of entity indices"));
  EXPECT_EQ(world.size(), 7U);
}

TEST_F(LuaSandbox, EveryRunGivesTheSameNumbersAndOrders) {
  const std::string script = R"(
    local first = math.random(1 << 40)
    math.randomseed()
    assert(math.random(1 << 40) == first)
    local keys, list = {}, {}
    local t = { zeta = 1, alpha = 1, [10] = 1, [2] = 1, [0.5] = 1, [true] = 1, gone = 1 }
    for key in pairs(t) do keys[#keys + 1] = tostring(key); t.gone = nil end
    for i = 1, 500 do list[i] = i end
    table.sort(list, function(a, b) return a % 2 < b % 2 end)
    for i = 1, 250 do assert(list[i] == 2 * i) end
    print(table.concat(keys, " "))
    print(first))";
  for (const char* name : {"a", "a", "b"}) ASSERT_EQ(load(script, name), "ok");
  EXPECT_EQ(printed[0], "0.5 2 10 alpha zeta true");
  EXPECT_EQ(printed[1], printed[3]);
  EXPECT_NE(printed[1], printed[5]);
}

TEST(LuaLibrary, PatternsAgreeWithLuasOwn) {
  const std::vector<std::string> pieces{"a",  "b", "c", ".", "%a",   "%d",    "%S",    "%p", "[ab]", "[^a]",   "[a-c]",
                                        "[]", "]", "*", "+", "-",    "?",     "(",     ")",  "()",   "(a*)",   "(.)",
                                        "%1", "^", "$", "%", "%b()", "%f[a]", "[%d-]", "%(", "%u",   {"\0", 1}};
  std::mt19937 random(1);
  const auto pick = [&](std::string_view letters, std::size_t most) {
    std::string picked(random() % most, ' ');
    for (char& letter : picked) letter = letters[random() % letters.size()];
    return picked;
  };
  for (int round = 0; round < 400; ++round) {
    std::string pattern;
    for (std::size_t count = random() % 6; count > 0; --count) pattern += pieces[random() % pieces.size()];
    const std::string subject = pick({"aaabbc1( )]-A\xE9\0", 15}, 12);
    const auto [own, theirs] = lua_fuzz::match_both(subject, pattern, pick("x%%012", 7));
    ASSERT_NE(theirs, "");
    ASSERT_EQ(own, theirs) << pattern << " in " << subject;
  }
}

TEST(LuaLibrary, TablesAndProtectedCallsAgreeWithLuasOwn) {
  const auto [own, theirs] = lua_fuzz::run_both(R"(
    function run()
      local log = {}
      local function note(ok, ...)
        for _, value in ipairs({ ok, ok and select("#", ...), ok and ... }) do
          log[#log + 1] = type(value) == "table" and "table" or tostring(value)
        end
      end
      math.randomseed(3)
      local function place() return math.random(-1, 6) end
      for round = 1, 300 do
        local t = {}
        for i = 1, math.random(0, 4) do t[i] = math.random(9) end
        note(pcall(table.concat, t, "-", place(), place()))
        note(pcall(table.unpack, t, place(), place()))
        note(pcall(table.sort, t, round % 2 == 0 and function(a, b) return a > b end or nil))
        note(pcall(table.insert, t, place(), 0))
        note(pcall(table.remove, t, place()))
        note(pcall(table.remove, t))
        note(pcall(table.move, t, place(), place(), place()))
        for i = -1, 12 do log[#log + 1] = tostring(t[i]) end
      end
      local step = coroutine.wrap(function(...)
        note(pcall(coroutine.yield, ...))
        note(true, xpcall(function(a) error({ coroutine.yield(a) }) end, function(e) return e[1] end, 5))
        local x <close> = setmetatable({}, { __close = function() error("second", 0) end })
        error("first")
      end)
      note(true, step(1, 2)) note(true, step(3, 4))
      note(true, select(2, pcall(step, 6)):match("second")) note(pcall(step))
      note(true, coroutine.isyieldable(), xpcall(select, print, 2, "a", "b"))
      return table.concat(log, " ")
    end)",
                                                "", "", "");
  EXPECT_THAT(theirs, HasSubstr("second"));
  EXPECT_EQ(own, theirs);
}

}  // namespace
}  // namespace lua_test
