#include <stdexcept>

#include "c_fixture.hpp"
#include "paths.hpp"

namespace c_system_test {
using namespace c_test;

using CSystem = CApi;

TEST_F(CSystem, IsHeldToWhatItDeclared) {
  const quire_entity entity = world.spawn(Health{}).bits();
  const quire_query declared = query({{health, QUIRE_WRITE}});
  const quire_query other = query({{health, QUIRE_READ}});
  int runs = 0;
  EXPECT_OK(add_system({.queries = &declared, .query_count = 1, .reads = &pack, .read_count = 1}, [&] {
    const void* read = nullptr;
    void* written = nullptr;
    std::size_t count = 0;
    quire_events events{};
    const quire_value value{hit};
    EXPECT_THAT(visited(declared), ElementsAre(entity));
    EXPECT_OK(quire_get(guest, entity, pack, &read));
    EXPECT_REFUSED(quire_get_mut(guest, entity, pack, &written), QUIRE_FORBIDDEN, "c_test::pack in its writes");
    EXPECT_REFUSED(quire_get(guest, entity, health, &read), QUIRE_FORBIDDEN, "c_test::health in its reads");
    EXPECT_REFUSED(quire_resource_get(guest, rules, &read), QUIRE_FORBIDDEN, "\"tested\"");
    EXPECT_REFUSED(quire_query_count(guest, other, &count), QUIRE_FORBIDDEN, "in its queries");
    EXPECT_REFUSED(quire_send(guest, &value), QUIRE_FORBIDDEN, "in its sends");
    EXPECT_REFUSED(quire_receive(guest, hit, &events), QUIRE_FORBIDDEN, "in its receives");
    EXPECT_EQ(quire_resource_set(guest, &value), QUIRE_BUSY);
    EXPECT_EQ(add_system({}, {}), QUIRE_BUSY);
    EXPECT_EQ(quire_tick(host, 1), QUIRE_BUSY);
    ++runs;
    return QUIRE_OK;
  }));
  EXPECT_OK(quire_tick(host, 1));
  EXPECT_EQ(runs, 1);
}

enum class Round { lobby, match };
QUIRE_ENUM(Round, (lobby, match));
QUIRE_STATE(Round, "c_test::round", guest_readonly);
enum class Cheat { off };
QUIRE_ENUM(Cheat, (off));

TEST_F(CSystem, JoinsSetsAndStatesAndRunsEveryFewTicks) {
  schedule.add_state(Round::lobby);
  schedule.add_state(Cheat::off);
  std::vector<float> deltas;
  const auto note = [](quire_world*, float dt, void* seen) -> quire_status {
    static_cast<std::vector<float>*>(seen)->push_back(dt);
    return QUIRE_OK;
  };
  const quire_system_declaration thinking{"think", "physics", note, &deltas};
  const quire_system_declaration building{"build", "on_enter(c_test::round::match)", note, &deltas};
  quire_system think = 0;
  quire_system build = 0;
  EXPECT_OK(quire_system_add(guest, &thinking, &think));
  EXPECT_OK(quire_system_add(guest, &building, &build));
  schedule.set("ai").every(3);
  schedule.set("late").after("think");
  EXPECT_OK(quire_system_in_set(guest, think, "ai"));
  EXPECT_OK(quire_system_every(guest, think, 2));
  EXPECT_OK(quire_system_in_state(guest, think, "c_test::round::match"));

  EXPECT_REFUSED(quire_system_in_set(guest, think, "late"), QUIRE_CYCLE, "the set \"late\"");
  EXPECT_REFUSED(quire_system_in_set(guest, think, "build"), QUIRE_ALREADY_EXISTS, "both a set and a system");
  EXPECT_REFUSED(quire_system_every(guest, think, 0), QUIRE_INVALID_ARGUMENT, "1 or more");
  EXPECT_REFUSED(quire_system_every(guest, build, 2), QUIRE_INVALID_ARGUMENT, "when a state changes");
  EXPECT_REFUSED(quire_system_in_state(guest, think, "c_test::round::macth"), QUIRE_NOT_FOUND, "Did you mean");
  EXPECT_REFUSED(quire_system_in_state(guest, think, "c_system_test::Cheat::off"), QUIRE_NOT_FOUND, "no state");

  for (int tick = 1; tick <= 12; ++tick) {
    if (tick == 8) world.resource_mut<State<Round>>()->set(Round::match);
    EXPECT_OK(quire_tick(host, 1));
  }
  EXPECT_THAT(deltas, ElementsAre(1, 6));
}

TEST_F(CSystem, ChangesWaitForTheEndOfTheStageUnlessItRunsAlone) {
  const Entity parent = world.spawn();
  const quire_value value{health};
  quire_entity child = 0;
  EXPECT_OK(add_system({}, [&] {
    EXPECT_EQ(quire_despawn(guest, child), QUIRE_NOT_FOUND) << "the stand-in of an earlier run";
    for (int i = 0; i < 20; ++i) {
      EXPECT_OK(quire_spawn(guest, nullptr, 0, &child));
      EXPECT_OK(quire_set(guest, child, &value, 1));
      EXPECT_OK(quire_relate(guest, child_of, child, parent.bits()));
    }
    EXPECT_EQ(world.size(), 1);
    return QUIRE_OK;
  }));
  const quire_query living = query({{health}});
  EXPECT_OK(add_system({.stage = "render", .alone = true}, [&] {
    EXPECT_EQ(visited(living).size(), 20);
    EXPECT_EQ(world.sources<ChildOf>(parent).size(), 20);
    for (const quire_entity id : visited(living)) EXPECT_OK(quire_despawn(guest, id));
    EXPECT_EQ(world.size(), 1);
    return QUIRE_OK;
  }));
  schedule.tick(1);
  schedule.tick(1);
  EXPECT_EQ(schedule.diagnostics().systems()[1].runs, 2);
}

TEST_F(CSystem, EachHasItsOwnChangeCursor) {
  const quire_query changes = query({{health, QUIRE_CHANGED}});
  std::array<std::size_t, 2> seen{};
  for (std::size_t& count : seen) {
    EXPECT_OK(add_system({.queries = &changes, .query_count = 1}, [&] {
      count += visited(changes).size();
      return QUIRE_OK;
    }));
  }
  world.spawn(Health{});
  schedule.tick(1);
  schedule.tick(1);
  EXPECT_THAT(seen, ElementsAre(1, 1));
}

TEST_F(CSystem, EventsPassBetweenCAndCpp) {
  std::vector<int> heard;
  schedule.add(Stage::input, "host", [&](EventReader<Hit>& hits) {
    for (const Hit& event : hits.read()) heard.push_back(event.damage);
  });
  EXPECT_OK(add_system({.sends = &hit, .send_count = 1, .receives = &hit, .receive_count = 1}, [&] {
    quire_events events{};
    EXPECT_OK(quire_receive(guest, hit, &events));
    const Hit echo{{}, 2 * static_cast<const Hit*>(events.data)->damage};
    const quire_value value{hit, &echo, sizeof(echo)};
    return quire_send(guest, &value);
  }));
  quire_listener listener = 0;
  EXPECT_OK(quire_listener_create(guest, hit, &listener));
  schedule.send(Hit{{}, 3});
  schedule.tick(1);
  quire_events older{};
  quire_events newer{};
  EXPECT_OK(quire_listener_read(guest, listener, &older, &newer));
  ASSERT_TRUE(older.count == 1 && newer.count == 1 && newer.stride == sizeof(Hit));
  EXPECT_EQ(static_cast<const Hit*>(newer.data)->damage, 6);
  schedule.tick(1);
  EXPECT_THAT(heard, ElementsAre(3, 6));
}

TEST_F(CSystem, OneThatGivesUpIsReportedAndSwitchedOff) {
  int ticks = 0;
  schedule.add(Stage::render, "host", [&] { ++ticks; });
  EXPECT_OK(add_system({}, [&] { return quire_despawn(guest, 5); }));
  schedule.tick(1);
  schedule.tick(1);
  EXPECT_EQ(ticks, 2);
  EXPECT_THAT(failures, ElementsAre("the system \"tested\" is switched off: it gave up after quire_despawn: the entity "
                                    "5v0 is not alive"));
}

TEST_F(CSystem, OneThatWouldBreakTheOrderIsRefused) {
  int ticks = 0;
  schedule.add(Stage::input, "tested", [&] { ++ticks; }).after("comes later");
  const char* name = "tested";
  quire_system system = 0;
  EXPECT_REFUSED(add_system({.name = "early", .before = &name, .before_count = 1}, {}), QUIRE_CYCLE, "\"early\"");
  EXPECT_REFUSED(add_system({.stage = "fysics"}, {}), QUIRE_NOT_FOUND, "fysics");
  EXPECT_OK(add_system({}, {}, &system));
  EXPECT_OK(quire_system_remove(guest, system));
  EXPECT_REFUSED(quire_tick(host, 1), QUIRE_NOT_FOUND, "comes later");
  schedule.add(Stage::input, "comes later", [] {});
  EXPECT_OK(quire_tick(host, 1));
  EXPECT_EQ(ticks, 1);
}

TEST_F(CSystem, NoExceptionCrossesIntoC) {
  const Connection hook = world.on_add<Health>([](World&, Entity, const Health&) { throw std::runtime_error("no"); });
  schedule.add(Stage::input, "host", [] { throw 1; });
  EXPECT_REFUSED(quire_add(guest, world.spawn().bits(), health), QUIRE_FAILED, "quire_add: no");
  EXPECT_REFUSED(quire_tick(host, 1), QUIRE_FAILED, "exception");
}

TEST(CHost, OwnsItsWorldAndHearsOfItsGuestsFailures) {
  const quire_world_options options{.threads = 1, .fixed_step = 0.25f};
  quire_world* world = nullptr;
  quire_world* guest = nullptr;
  EXPECT_OK(quire_world_create(&options, &world));
  EXPECT_OK(quire_guest_create(world, &guest));
  float seconds = 0;
  const auto run = [](quire_world*, float delta, void* sum) -> quire_status {
    return (*static_cast<float*>(sum) += delta) < 1 ? QUIRE_OK : 77;
  };
  const quire_system_declaration declaration{"clock", "physics", run, &seconds};
  EXPECT_OK(quire_system_add(guest, &declaration, nullptr));
  EXPECT_OK(quire_frame(world, 0.6f));
  EXPECT_EQ(seconds, 0.5f);
  EXPECT_REFUSED(quire_frame(world, 1), QUIRE_FAILED, "\"clock\" is switched off: it gave up with status 77");
  EXPECT_OK(quire_frame(world, 1));
  EXPECT_EQ(seconds, 1);
  EXPECT_OK(quire_world_destroy(world));
}

using CPlugin = CApi;

TEST_F(CPlugin, RunsInItsHostsScheduleAndLeavesItsDataBehind) {
  world.set_resource(Rules{});
  const Entity strong = world.spawn(Health{}, Secret{});
  const Entity weak = world.spawn(Health{100, 5});
  for (const int expected : {35, 20}) {
    const Result<WorldHandle> plugin = load_plugin(schedule, QUIRE_TEST_C_PLUGIN);
    ASSERT_TRUE(support::succeeds(plugin));
    schedule.send(Hit{strong, 20});
    schedule.send(Hit{weak, 5});
    schedule.tick(0.5f);
    EXPECT_EQ(world.get<Health>(strong)->hp, expected);
  }
  EXPECT_THAT(schedule.diagnostics().systems(), IsEmpty());
  schedule.tick(1);
  EXPECT_EQ(world.get<Health>(strong)->hp, 20);
  EXPECT_FALSE(world.alive(weak));
  const std::vector<StorageRun> graves = world.storage(ComponentId::find("c_plugin::grave"));
  ASSERT_EQ(graves.size(), 1);
  EXPECT_THAT(*static_cast<const std::string*>(graves[0].values), HasSubstr("too long for a short string"));
}

TEST_F(CPlugin, IsToldBeforeItIsUnloaded) {
  world.set_resource(Rules{});
  EventListener listener = schedule.listen(ComponentId::of<Hit>());
  quire_world* plugin = nullptr;
  EXPECT_OK(quire_guest_load(host, QUIRE_TEST_C_PLUGIN, &plugin));
  EXPECT_EQ(listener.read().second.size, 0);
  EXPECT_OK(quire_guest_destroy(host, plugin));
  EXPECT_EQ(listener.read().second.size, 1);
  EXPECT_EQ(quire_guest_destroy(host, plugin), QUIRE_NOT_FOUND);
}

TEST_F(CPlugin, IsLoadedAsItsFileIsNowAndItsValuesMigrate) {
#ifndef __linux__
  GTEST_SKIP() << "only Linux reloads plugins";
#endif
  const std::filesystem::path file = std::filesystem::path(QUIRE_TEST_C_VERSION_1).replace_filename("reloaded.so");
  const auto build = [&](const char* version) {
    std::filesystem::copy_file(version, file, std::filesystem::copy_options::overwrite_existing);
  };
  build(QUIRE_TEST_C_VERSION_1);
  quire_world* plugin = nullptr;
  quire_world* other = nullptr;
  EXPECT_OK(quire_guest_load(host, file.string().c_str(), &plugin));
  const ComponentId old = ComponentId::find("c_versioned::stats");
  const Entity hero = world.spawn();
  const std::array hp_and_mana{7, 3};
  world.set(hero, old, hp_and_mana.data());

  build(QUIRE_TEST_C_VERSION_2);
  EXPECT_REFUSED(quire_guest_load(host, file.string().c_str(), &other), QUIRE_ALREADY_EXISTS, "c_versioned::stats");
  EXPECT_OK(quire_guest_destroy(host, plugin));
  EXPECT_OK(quire_guest_load(host, file.string().c_str(), &plugin));
  EXPECT_OK(quire_guest_destroy(host, plugin));
  EXPECT_REFUSED(quire_add(host, hero.bits(), old.index() + 1), QUIRE_NOT_FOUND, "has a new layout");

  build(QUIRE_TEST_C_VERSION_1);
  EXPECT_REFUSED(quire_guest_load(host, file.string().c_str(), &plugin), QUIRE_WOULD_LOSE_DATA,
                 "c_versioned::stats.version");
  const auto* now = static_cast<const std::array<int, 3>*>(world.get(hero, ComponentId::find("c_versioned::stats")));
  ASSERT_NE(now, nullptr);
  EXPECT_THAT(*now, ElementsAre(2, 3, 7));

  std::filesystem::resize_file(file, 2000);
  EXPECT_REFUSED(quire_guest_load(host, file.string().c_str(), &plugin), QUIRE_IO, "cut short");
}

TEST_F(CPlugin, FollowsItsScheduleAndMayOutliveIt) {
  world.set_resource(Rules{});
  auto first = std::make_unique<Schedule>(world);
  const Result<WorldHandle> plugin = load_plugin(*first, QUIRE_TEST_C_PLUGIN);
  auto second = std::make_unique<Schedule>(std::move(*first));
  first.reset();
  EXPECT_OK(quire_spawn(plugin->get(), nullptr, 0, nullptr));
  second.reset();
  EXPECT_REFUSED(quire_spawn(plugin->get(), nullptr, 0, nullptr), QUIRE_NOT_FOUND, "destroyed");
}

TEST_F(CPlugin, ThatCannotStartLeavesNoSystems) {
  quire_world* plugin = nullptr;
  EXPECT_REFUSED(quire_guest_load(host, QUIRE_TEST_C_PLUGIN, &plugin), QUIRE_NOT_FOUND, "gave up after quire_despawn");
  EXPECT_REFUSED(quire_guest_load(host, QUIRE_TEST_FUTURE_PLUGIN, &plugin), QUIRE_INCOMPATIBLE, "version");
  EXPECT_REFUSED(quire_guest_load(host, QUIRE_TEST_C_MANIFEST, &plugin), QUIRE_IO, "cannot be loaded");
  EXPECT_REFUSED(quire_guest_load(host, "", &plugin), QUIRE_IO, "is not a file");
  EXPECT_TRUE(schedule.diagnostics().systems().empty() && world.empty() && plugin == nullptr);
}

}  // namespace c_system_test
