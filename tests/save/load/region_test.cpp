#include <quire/schedule.hpp>

#include "save/fuzz/checks.hpp"
#include "save/helpers.hpp"
#include "support/test_world.hpp"

namespace region_test {
using namespace quire;
using namespace support;
using sample::BothForms;
using sample::load;
using sample::refusal;
using sample::replaced;
using sample::saved;

SAMPLE_TEST_BOTH_FORMS(Regions);

Region from_file(const std::string& file) { return *load_region_memory(sample::as_byte_span(file)); }

/// Every list of links, which a checksum takes in any order.
std::vector<Ids> lists_of(const World& world) {
  std::vector<Ids> lists;
  for (const Entity id : world.entities()) {
    for (const ComponentId relation : {id_of<ChildOf>(), id_of<Owes>(), id_of<Trusts>(), id_of<MarriedTo>()}) {
      lists.push_back(to_ids(world.targets(relation, id)));
      lists.push_back(to_ids(world.sources(relation, id)));
    }
  }
  return lists;
}

TEST_P(Regions, ComeBackWholeInAnyOrderThroughSavesAndSnapshots) {
  for (int seed = 0; seed < 12; ++seed) {
    Random random(seed);
    TestWorld world;
    const Ids ids = spawn_many<Tracked>(world, 30);
    const auto any = [&] { return ids[random.uniform(0U, 29U)]; };
    for (int i = 0; i < 14; ++i) {
      static_cast<void>(world.relate<ChildOf>(any(), any()));
      *world.relate(any(), any(), Owes{i});
      *world.relate(any(), any(), Trusts(i));
      *world.relate(any(), any(), MarriedTo{i});
      world.set(any(), PooledA{i});
    }
    const std::uint64_t sum = checksum(world);
    const std::vector<Ids> lists = lists_of(world);
    const auto keys = world.index<&Tracked::value>();
    std::vector<std::string> files;
    for (int step = 0; step < 10 || !files.empty(); ++step) {
      const Snapshot before = *quire::snapshot(world);
      if (step < 10 && random.chance(0.7)) {
        Ids chosen{any(), any(), any(), any()};
        std::erase_if(chosen, [&](Entity id) { return world.detached(id); });
        if (step % 2 == 0) {
          static_cast<void>(*detach(world, chosen));
          *restore(world, before);
        }
        files.push_back(saved(*detach(world, chosen), GetParam()));
      } else if (!files.empty()) {
        std::swap(files.back(), files[random.uniform(std::size_t{0}, files.size() - 1)]);
        *attach(world, from_file(files.back()));
        *restore(world, before);
        *attach(world, from_file(files.back()));
        EXPECT_THAT(refusal(attach(world, from_file(files.back())), ErrorCode::not_found), HasSubstr("not waiting"));
        files.pop_back();
      }
      if (step % 3 == 0) static_cast<void>(*load(world, saved(world, GetParam())));
      ASSERT_TRUE(succeeds(world.validate()));
      ASSERT_EQ(keys.count(4), world.alive(ids[4]) ? 1U : 0U);
    }
    EXPECT_EQ(checksum(world), sum);
    EXPECT_EQ(lists_of(world), lists);
    EXPECT_THAT(world.resources(), IsEmpty());
  }
}

TEST_P(Regions, FollowWhatHappenedWhileTheyWereAway) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 6);
  *world.relate<ChildOf>(ids[0], ids[1]);
  *world.relate<Follows>(ids[3], ids[2]);
  *world.relate<Likes>(ids[4], ids[2]);
  *world.relate(ids[2], ids[5], Owes{1});
  *world.relate(ids[3], ids[2], Trusts(1));
  Region region = *detach(world, {ids[0], ids[2]});
  EXPECT_TRUE(world.detached(ids[0]) && !world.alive(ids[0]));
  EXPECT_EQ(error_of(world.spawn_at(ids[0])), ErrorCode::already_exists);
  EXPECT_EQ(world.target<Follows>(ids[3]), Entity());
  world.despawn(ids[1]);
  world.despawn(ids[5]);
  *world.relate<Follows>(ids[3], ids[4]);
  EXPECT_TRUE(world.unrelate<Likes>(ids[4], ids[2]));
  world.remove<Trusts>(ids[3]);

  TestWorld loaded;
  ASSERT_TRUE(load(loaded, saved(world, GetParam())));
  EXPECT_GT(loaded.spawn().index(), ids[0].index());
  ASSERT_TRUE(succeeds(attach(loaded, std::move(region))));
  EXPECT_FALSE(loaded.alive(ids[0]) || loaded.detached(ids[0]));
  EXPECT_EQ(loaded.target<Follows>(ids[3]), ids[4]);
  EXPECT_THAT(loaded.components(ids[2]), ElementsAre(id_of<A>()));
  EXPECT_TRUE(loaded.sources<Likes>(ids[2]).empty());
}

TEST(Region, IsRefusedWithNothingChanged) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 3);
  *world.relate<Needs>(ids[0], ids[1]);
  *world.relate<Needs>(ids[1], ids[2]);
  world.set(ids[1], Undescribed{7});
  EXPECT_EQ(error_of(detach(world, {ids[0], Entity()})), ErrorCode::not_found);
  Region region = *detach(world, world.query<Undescribed>());
  std::vector<std::byte> bytes;
  EXPECT_EQ(error_of(save_memory(region, bytes)), ErrorCode::would_lose_data);
  ASSERT_TRUE(save_memory(region, bytes, {.format = SaveFormat::json, .allow_loss = true}));
  const std::string edited = replaced(std::string(sample::as_chars(bytes)), "\"2v0\"", "\"9v0\"");
  EXPECT_EQ(error_of(attach(world, from_file(edited))), ErrorCode::not_found);
  EXPECT_EQ(error_of(load_region_memory(sample::as_byte_span(saved(World())))), ErrorCode::incompatible);
  *world.relate<Needs>(ids[2], ids[0]);
  // NOLINTBEGIN(bugprone-use-after-move): a refusal leaves the region whole.
  EXPECT_EQ(error_of(attach(world, std::move(region))), ErrorCode::cycle);
  inside_loop(world, [&] { EXPECT_EQ(error_of(attach(world, std::move(region))), ErrorCode::busy); });
  world.unrelate<Needs>(ids[2], ids[0]);
  ASSERT_TRUE(attach(world, std::move(region)));
  EXPECT_EQ(error_of(attach(world, std::move(region))), ErrorCode::invalid_argument);
  // NOLINTEND(bugprone-use-after-move)
  EXPECT_EQ(value<Undescribed>(world, ids[1]), 7);
}

TEST(Region, TakesItsPlaceAgainInAnOrderByDepth) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 2);
  *world.relate<IsA>(ids[0], ids[1]);
  const auto bases_first = reading(world, id_of<A>()).parents_first(id_of<IsA>());
  Region region = *detach(world, {ids[1]});
  EXPECT_THAT(visited(bases_first), ElementsAre(ids[0]));
  *attach(world, std::move(region));
  EXPECT_THAT(visited(bases_first), ElementsAre(ids[1], ids[0]));
}

TEST(Region, DiscardedTakesItsDependentsAlong) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 2);
  *world.relate<ChildOf>(ids[0], ids[1]);
  Region child = *detach(world, {ids[0]});
  const Region parent = *detach(world, {ids[1]});
  *attach(world, std::move(child));
  ASSERT_TRUE(discard(world, parent));
  EXPECT_TRUE(world.empty());
  EXPECT_FALSE(world.detached(ids[1]) || discard(world, parent));
}

TEST(Region, IsKnownByItsKeyAndIsNoWorld) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 2);
  const Region region = *detach(world, {ids[0]});
  EXPECT_THAT(detached_regions(world), ElementsAre(from_file(saved(region)).key()));
  EXPECT_THAT(refusal(load(world, saved(region)), ErrorCode::incompatible), HasSubstr("Use load_region_file"));
  ASSERT_TRUE(discard_all(world));
  EXPECT_FALSE(world.detached(ids[0]) || discard(world, region));
  *world.relate<IsA>(world.spawn(Tag{}), ids[1]);
  std::vector<std::byte> bytes;
  EXPECT_EQ(error_of(save_memory(*Prefab::capture(world, world.sources<IsA>(ids[1]).front()), bytes)),
            ErrorCode::would_lose_data);
}

enum class Level : std::uint8_t { one, two };

TEST(Region, LosesWhatEndedWithAStateThatWasLeftMeanwhile) {
  TestWorld world;
  Schedule schedule(world, {.threads = 1});
  schedule.add_state(Level::one);
  std::vector<bool> could_save;
  const auto checkpoint = [&](World& w) {
    std::vector<std::byte> bytes;
    could_save.push_back(static_cast<bool>(save_memory(w, bytes)));
  };
  schedule.on_enter(Level::two, "late", checkpoint).after("early");
  schedule.on_enter(Level::two, "early", checkpoint);
  const Ids ids{world.spawn(During<Level>{Level::one}), world.spawn(During<Level>{Level::two})};
  schedule.tick(1);
  Region region = *detach(world, ids);
  world.resource_mut<State<Level>>()->set(Level::two);
  schedule.tick(1);
  ASSERT_TRUE(load(world, saved(world)));
  ASSERT_TRUE(attach(world, std::move(region)));
  EXPECT_THAT(world.entities(), ElementsAre(ids[1]));
  EXPECT_THAT(could_save, ElementsAre(false, true));
}

TEST(Region, EndsAsItLeftWhateverHooksDo) {
  TestWorld world;
  const Entity knight = world.spawn(A{1}, Name{"knight"});
  const Entity banker = world.spawn();
  *world.relate(knight, banker, Owes{1});
  const std::uint64_t sum = checksum(world);
  std::vector<Cause> causes;
  const auto meddle = [&](World& w, Entity e, const Name& name) {
    causes.push_back(name.value == "knight" ? w.cause() : Cause::call);
    w.set(e, A{2});
    w.get_mut<Name>(e)->value = "thief";
    w.link_mut<Owes>(e, banker)->value = 2;
    w.add<Tag>(e);
    w.spawn(B{});
  };
  const std::array hooks{world.on_remove<Name>(meddle), world.on_add<Name>(meddle)};
  *attach(world, *detach(world, {knight}));
  EXPECT_THAT(causes, ElementsAre(Cause::detach, Cause::attach));
  EXPECT_EQ(checksum(world), sum);
}

struct Engine {
  int fuel = 0;
  std::vector<std::string> log{};
  std::unique_ptr<int> handle{};
};
QUIRE_COMPONENT(Engine, "region_test::engine", (fuel, log, QUIRE_SKIP(handle)));

struct Tows {
  int load = 0;
  std::unique_ptr<int> rope{};
};
QUIRE_COMPONENT(Tows, "region_test::tows", (load, QUIRE_SKIP(rope)));

TEST(Region, UndoesWhatHooksWriteToValuesThatCannotBeCopied) {
  TestWorld world;
  const Entity tug = world.spawn(Engine{5, {"built"}, std::make_unique<int>(1)});
  const Ids barges{world.spawn(), world.spawn()};
  for (const Entity barge : barges) *world.relate(tug, barge, Tows{3, std::make_unique<int>(2)});
  const std::uint64_t sum = checksum(world);
  const auto meddle = [&](World& w, Entity e, const Engine&) {
    Engine& engine = *w.get_mut<Engine>(e);
    engine.fuel *= 2;
    engine.log.emplace_back("meddled");
    ++*engine.handle;
    for (const Entity barge : barges) ++w.link_mut<Tows>(e, barge)->load;
  };
  const std::array hooks{world.on_remove<Engine>(meddle), world.on_add<Engine>(meddle)};
  // The links stay in the world the first time, and leave with the region the second.
  for (const Ids& leaving : {Ids{tug}, Ids{tug, barges[0], barges[1]}}) {
    *attach(world, *detach(world, leaving));
    EXPECT_EQ(world.get<Engine>(tug)->fuel, 5);
    EXPECT_EQ(checksum(world), sum);
  }
  EXPECT_THAT(world.get<Engine>(tug)->handle, testing::Pointee(5));
  for (const Entity barge : barges) EXPECT_THAT(world.link_mut<Tows>(tug, barge)->rope, testing::Pointee(2));
}

struct Unmakeable {
  explicit Unmakeable(int number) : value(number) {}
  int value;
  std::unique_ptr<int> handle;
};
QUIRE_FIELDS(Unmakeable, (value, QUIRE_SKIP(handle)), quire::unchecked_members);

struct Hold {
  std::vector<Unmakeable> cargo{};
};
QUIRE_COMPONENT(Hold, "region_test::hold", (cargo), quire::move_only);

TEST(Region, CarriesWhatCanBeNeitherCopiedNorMadeAmongHooks) {
  TestWorld world;
  const Entity ship = world.spawn(Hold{}, A{1});
  world.get_mut<Hold>(ship)->cargo.emplace_back(7);
  const Connection hook = world.on_add<A>([](World&, Entity, const A&) {});
  *attach(world, *detach(world, {ship}));
  EXPECT_THAT(world.get<Hold>(ship)->cargo, ElementsAre(testing::Field(&Unmakeable::value, 7)));
}

TEST_P(Regions, LinkValuesAreInFilesSnapshotsAndChecksums) {
  TestWorld world;
  const Ids ids = spawn_many<A>(world, 2);
  *world.relate(ids[0], ids[1], Owes{50});
  *world.relate(ids[1], ids[0], Trusts(3));
  Owes* held = world.link_mut<Owes>(ids[0], ids[1]);
  const Snapshot snapshot = *quire::snapshot(world);
  const std::string json = saved(world);
  TestWorld loaded;
  ASSERT_TRUE(load(loaded, saved(world, GetParam())));
  EXPECT_EQ(checksum(loaded), checksum(world));
  const auto changed = world.query<Changed<Related<Owes>>>();
  held->value = 51;
  EXPECT_NE(checksum(loaded), checksum(world));
  EXPECT_THAT(first_difference(loaded, world)->message, HasSubstr("on its link to 2v0, 50"));
  visited(changed);
  *restore(world, snapshot);
  EXPECT_EQ(world.link<Owes>(ids[0], ids[1])->value, 50);
  EXPECT_THAT(visited(changed), ElementsAre(ids[0]));

  const LoadReport merged = *sample::merge(loaded, file(json));
  EXPECT_EQ(loaded.link<Trusts>(merged.find(ids[0]), merged.find(ids[1]))->value, 3);
  ASSERT_TRUE(load(loaded, file(replaced(json, "test::owes", "test::strange"))));
  ASSERT_TRUE(load(loaded, replaced(saved(loaded), "test::strange", "test::owes")));
  EXPECT_EQ(checksum(loaded), checksum(world));
}

TEST(Region, IsWholeOnOneSideWhereverACopyOrAHookThrows) {
  bool done = false;
  for (int fuse = 0; !done; ++fuse) {
    SCOPED_TRACE(fuse);
    TestWorld world;
    const Ids ids = spawn_many<Tracked>(world, 4);
    world.set(ids[1], PooledTracked(5));
    *world.relate(ids[0], ids[1], Trusts(1));
    *world.relate(ids[2], ids[3], Trusts(2));
    *world.relate(ids[3], ids[2], Owes{3});
    const std::uint64_t sum = checksum(world);
    const auto burn = [](World&, Entity, const void*) { Census::burn(); };
    std::vector<Connection> hooks;
    for (const ComponentId id : {id_of<Tracked>(), id_of<Trusts>().related(), id_of<Owes>().related()}) {
      hooks.push_back(world.on_remove(id, burn));
      hooks.push_back(world.on_add(id, burn));
    }
    std::optional<Region> region;
    Census::fuse = fuse;
    try {
      region = *detach(world, {ids[0], ids[1], ids[2]});
      *attach(world, std::move(*region));
      done = true;
    } catch (const Boom&) {
      ASSERT_TRUE(succeeds(world.validate()));
    }
    Census::fuse = -1;
    if (world.detached(ids[0])) {
      ASSERT_TRUE(region && attach(world, std::move(*region)));
    }
    EXPECT_EQ(checksum(world), sum);
    EXPECT_THAT(world.resources(), IsEmpty());
  }
}

std::string fixture(const std::string& name, SaveFormat format = SaveFormat::json) {
  return sample::contents(QUIRE_FIXTURES "/version2_" + name + (format == SaveFormat::json ? ".json" : ".quire"));
}

Entity id_at(std::uint32_t index) { return Entity::from_parts(index, 0); }

TEST_P(Regions, OfVersionTwoStillLoad) {
  TestWorld world;
  ASSERT_TRUE(succeeds(load(world, fixture("waiting", GetParam()))));
  EXPECT_THAT(world.entities(), ElementsAre(id_at(1), id_at(2), id_at(8)));
  EXPECT_EQ(world.link<sample::Debt>(id_at(1), id_at(2))->witness, id_at(3));
  EXPECT_EQ(world.link<sample::Spouse>(id_at(8), id_at(2))->vow, "at home");
  ASSERT_TRUE(succeeds(attach(world, from_file(fixture("region", GetParam())))));
  EXPECT_EQ(world.link<sample::Debt>(id_at(2), id_at(3))->gold, 7);
  EXPECT_EQ(world.link<sample::Spouse>(id_at(3), id_at(1))->vow, "across");
  EXPECT_EQ(world.link<sample::Spouse>(id_at(5), id_at(4))->vow, "inside");
  EXPECT_EQ(world.target<ChildOf>(id_at(4)), id_at(1));
  EXPECT_FALSE(world.alive(id_at(6)) || world.detached(id_at(6))) << "its parent died while it was away";
}

TEST_P(Regions, KeepTheirLinksInAProgramThatLacksTheRelation) {
  TestWorld world;
  ASSERT_TRUE(succeeds(load(world, file(replaced(fixture("waiting"), "sample::spouse", "sample::strange")))));
  ASSERT_TRUE(succeeds(attach(world, from_file(fixture("region")))));
  world.despawn(id_at(4));
  EXPECT_THAT(saved(world), HasSubstr(R"(["3v0", "1v0", {"vow": "across"}])"));
  world.despawn(id_at(3));
  EXPECT_THAT(saved(world), testing::Not(HasSubstr("across")));
}

TEST(Region, EditedFilesAreRefusedOrLeaveAValidWorld) {
  struct Edit {
    const char* file;
    const char* from;
    const char* to;
    /// Empty if the region comes back.
    const char* error;
  };
  for (const Edit& edit : std::initializer_list<Edit>{
           {"waiting", R"(["4v0", "1v0"])", R"(["4v0", "9v0"])", "the link from 4v0 to 9v0"},
           {"waiting", R"(["4v0", "1v0"])", R"(["4v0", "1v0"], ["4v0", "1v0"])", ""},
           {"waiting", R"(["4v0", "1v0"])", R"(["4v0", "1v0"], ["4v0", "2v0"])", "it is exclusive"},
           {"waiting", R"(["4v0", "1v0"])", R"(["4v0", "1v0"], ["1v0", "5v0"])", "would close a cycle"},
           {"waiting", R"(["8v0", "2v0"])", R"(["8v0", "8v0"])", "it is acyclic"},
           {"waiting", R"(["3v0", "1v0", {"vow": "across"}],)", "", ""},
           {"waiting", R"("1v0", {"vow": "across"}])", R"("1v0", {"vow": "other"}])", "with another value"},
           {"waiting", R"("1v0", {"vow": "across"}])", R"("1v0"])", "expected [source, target, value]"},
           {"waiting", R"(["2v0", "3v0", {)", R"(["1v0", "2v0", {)", "with another value"},
           {"waiting", R"("count": 4)", R"("count": 4000000000)", "the detached id 8v0"},
           {"waiting", R"("count": 4)", R"("count": 2)", "not waiting"},
           {"waiting", R"("count": 4})", R"("count": 4}, {"first": "4v0", "count": 1})", "out of order"},
           {"waiting", R"("first": "3v0")", R"("first": "2v0")", "the detached id 2v0"},
           {"waiting", R"("doomed": ["6v0"])", R"("doomed": ["1v0", "null", "900v3"])", ""},
           {"region", R"(["5v0", "4v0"])", R"(["5v0", "1v0"])", "the link from 5v0 to 1v0"},
           {"region", R"(["5v0", "4v0"])", R"(["5v0", "4v0"], ["4v0", "5v0"])", "it is acyclic"},
           {"region", R"("6v0")", R"("7v0")", "not waiting"}}) {
    SCOPED_TRACE(edit.to);
    const auto text_of = [&](const std::string& name) {
      return name == edit.file ? replaced(fixture(name), edit.from, edit.to) : fixture(name);
    };
    TestWorld world;
    const auto reunite = [&]() -> Result<void> {
      if (const Result<LoadReport> loaded = load(world, text_of("waiting")); !loaded) return loaded.error();
      Result<Region> region = load_region_memory(sample::as_byte_span(text_of("region")));
      return region ? attach(world, *std::move(region)) : region.error();
    };
    const Result<void> reunited = reunite();
    EXPECT_EQ(static_cast<bool>(reunited), *edit.error == '\0');
    EXPECT_THAT(reunited ? "" : reunited.error().message(), HasSubstr(edit.error));
  }
}

TEST(Region, SeededMutationsPassTheFuzzChecks) {
  Random random(1);
  const std::string binary = fixture("waiting", SaveFormat::binary);
  int loaded = 0;
  for (int round = 0; round < 60; ++round) {
    std::string file = binary;
    file[random.uniform(file.size() / 2, file.size() - 1)] = static_cast<char>(random.uniform(0, 9));
    loaded += fuzz::check_binary(sample::as_byte_span(file)) ? 1 : 0;
  }
  EXPECT_GT(loaded, 5);
}

struct Mast {};
QUIRE_COMPONENT(Mast, "test::mast", (), needs<C>);

TEST(Needs, ComeWithALoadOnlyIfTheyAreNewerThanTheFile) {
  TestWorld world;
  const Entity ship = world.spawn(Tag{});
  ASSERT_TRUE(load(world, replaced(saved(world), "test::tag", "test::mast")));
  EXPECT_TRUE(world.remove<C>(ship));
  ASSERT_TRUE(load(world, saved(world)));
  EXPECT_FALSE(world.has<C>(ship));
}

}  // namespace region_test
