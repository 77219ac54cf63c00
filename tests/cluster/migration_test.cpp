// What goes with an entity, and what still refers to it.
#include <cstdint>
#include <quire/codec.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cluster/support.hpp"

namespace cluster_test {
namespace {

using quire::ChildOf;
using testing::ElementsAre;

struct Sprite {
  int handle = 0;
};
QUIRE_COMPONENT(Sprite, "cluster_test::sprite", (handle), quire::external);

struct Serves {};
QUIRE_COMPONENT(Serves, "cluster_test::serves", (), quire::cascade);

TEST(Migration, AJumpAcrossRanksTakesValuesChildrenAndReferences) {
  Rank rank;
  World& world = rank.world;
  if (rank.is_first()) {
    const Entity home = world.spawn(GlobalId{1}, Position{1, 1, 1}, Cargo{"home"});
    const Entity ship =
        world.spawn(GlobalId{2}, Position{2, 1, 1}, Cargo{"tea", home, {{home, 7}}}, quire::Name{"ship"});
    world.get_mut<Cargo>(home)->friend_of = ship;
    *world.relate(ship, home, Likes{5});
    for (const std::uint64_t id : {9, 7, 8})
      *world.relate<ChildOf>(world.spawn(GlobalId{id}, Cargo{"boat", ship}), ship);
    world.park<quire::Name>(ship);
  }
  rank.exchange();
  for (const double x : {99.0, 30.0, 2.0, 100.0}) {
    rank.move(2, x);
    const std::uint64_t before = rank.cluster.checksum();
    rank.exchange();
    EXPECT_EQ(rank.cluster.checksum(), before);
    EXPECT_EQ(rank.cluster.count(), 5);
    const Entity ship = rank.own(2);
    ASSERT_EQ(static_cast<bool>(ship), rank.cluster.owns({x, 1, 1}));
    if (ship) {
      const Cargo& cargo = *world.get<Cargo>(ship);
      EXPECT_EQ(world.get<Cargo>(cargo.friend_of)->label, "home");
      EXPECT_EQ(cargo.debts.at(cargo.friend_of), 7);
      EXPECT_EQ(world.link<Likes>(ship, cargo.friend_of)->how_much, 5);
      EXPECT_TRUE(world.has<quire::Parked<quire::Name>>(ship));
      std::vector<std::uint64_t> boats;
      for (const Entity boat : world.sources<ChildOf>(ship))
        boats.push_back(rank.own(rank.id_of(boat)) ? rank.id_of(boat) : 0);
      EXPECT_THAT(boats, ElementsAre(9, 7, 8));
    }
    if (const Entity home = rank.own(1)) {
      EXPECT_EQ(world.get<Position>(world.get<Cargo>(home)->friend_of)->x, x);
      EXPECT_EQ(rank.id_of(world.sources<Likes>(home).front()), 2);
    } else if (!ship) {
      EXPECT_EQ(world.size(), 0);
    }
  }
}

TEST(Migration, ADeathReachesFieldsLinksAndCascadesOnOtherRanks) {
  Rank rank;
  World& world = rank.world;
  if (rank.is_first()) {
    const Entity king = world.spawn(GlobalId{1}, Position{1, 1, 1});
    const Entity knight = world.spawn(GlobalId{2}, Position{40, 1, 1});
    *world.relate<Serves>(knight, king);
    *world.relate<Serves>(world.spawn(GlobalId{3}, Position{60, 1, 1}), knight);
    *world.relate<Likes>(world.spawn(GlobalId{4}, Position{90, 1, 1}, Cargo{"", king, {{king, 1}, {knight, 2}}}), king);
  }
  rank.exchange();
  world.despawn(rank.own(1));
  rank.exchange();
  EXPECT_EQ(rank.cluster.count(), 1);
  if (const Entity last = rank.own(4)) {
    EXPECT_FALSE(world.alive(world.get<Cargo>(last)->friend_of));
    EXPECT_EQ(world.get<Cargo>(last)->debts.size(), 2);
    EXPECT_TRUE(world.targets<Likes>(last).empty());
  }
  EXPECT_EQ(rank.cluster.checksum(), 0x1fe5ffb15ddc1532);  // as one rank has it
}

TEST(Migration, AChildFollowsAParentOnAnotherRank) {
  Rank rank;
  if (rank.is_first())
    rank.world.spawn(GlobalId{1}, Position{1, 1, 1}, Cargo{"", rank.world.spawn(GlobalId{2}, Position{60, 1, 1})});
  rank.exchange();
  if (const Entity child = rank.own(1)) *rank.world.relate<ChildOf>(child, rank.world.get<Cargo>(child)->friend_of);
  rank.move(2, 90);
  rank.exchange();
  EXPECT_EQ(static_cast<bool>(rank.own(1)), rank.cluster.owns({90, 1, 1}));
  EXPECT_EQ(rank.world.target<ChildOf>(rank.own(1)), rank.own(2));
}

TEST(Migration, AReferenceToAnImageComesToMeanItsEntity) {
  Rank rank({.high = {100, 4, 4}, .periodic = {true, false, false}, .reach = 2});
  if (rank.is_first()) rank.world.spawn(GlobalId{1}, Position{0.5, 1, 1});
  if (rank.is_first()) rank.world.spawn(GlobalId{2}, Position{99.5, 1, 1});
  rank.exchange();
  if (const Entity first = rank.own(1)) {
    const Entity image = rank.world.spatial_index<Position>().nearest({-1, 1, 1}, 1).at(0);
    EXPECT_EQ(rank.world.get<Position>(image)->x, -0.5);
    rank.world.set(first, Cargo{"", image});
    *rank.world.relate(first, image, Likes{3});
  }
  rank.exchange();
  if (const Entity first = rank.own(1)) {
    const Entity second = rank.world.get<Cargo>(first)->friend_of;
    EXPECT_EQ(rank.world.get<Position>(second)->x, 99.5);
    EXPECT_EQ(rank.world.link<Likes>(first, second)->how_much, 3);
  }
}

TEST(Migration, HooksDoNotChangeWhatArrivesButMayMakeExternals) {
  Rank rank;
  const quire::Connection hook = rank.world.on_add<Cargo>([](World& world, Entity entity, const Cargo& /*cargo*/) {
    world.get_mut<Cargo>(entity)->label += "!";
    world.set(entity, quire::Name{"new"}, Sprite{1});
  });
  if (rank.is_first()) rank.world.remove<quire::Name>(rank.world.spawn(GlobalId{1}, Position{90, 1, 1}, Cargo{"tea"}));
  rank.exchange();
  if (const Entity entity = rank.own(1)) {
    EXPECT_EQ(rank.world.get<Cargo>(entity)->label, "tea!");
    EXPECT_FALSE(rank.world.has<quire::Name>(entity));
    EXPECT_TRUE(rank.world.has<Sprite>(entity));
  }
  for (const double x : {74.5, 75.5}) {
    rank.move(1, x);
    rank.exchange();
    EXPECT_EQ(rank.world.query<const Sprite>().count(), rank.own(1) ? 1 : 0);
  }
}

TEST(Migration, WhatHooksSpawnOnTheWayIsUndone) {
  Rank rank;
  const quire::Connection crew = rank.world.on_add<Cargo>(
      [](World& world, Entity ship, const Cargo& /*cargo*/) { *world.relate<ChildOf>(world.spawn(), ship); });
  const quire::Connection wreck = rank.world.on_remove<Cargo>(
      [](World& world, Entity /*ship*/, const Cargo& /*cargo*/) { world.spawn(Position{1, 1, 1}); });
  if (rank.is_first()) rank.world.spawn(GlobalId{1}, Position{24, 1, 1}, Cargo{});
  for (const double x : {24.0, 26.0, 74.0}) {
    rank.move(1, x);
    rank.exchange();
    EXPECT_EQ(rank.cluster.count(), 2);
  }
  rank.world.despawn(rank.own(1));
  rank.exchange();
  EXPECT_EQ(rank.cluster.count(), 1);
}

TEST(Migration, ReadersAndWatchesOfSystemsSeeEachChangeOnce) {
  Rank rank;
  quire::Schedule schedule(rank.world);
  const auto mark = [](Cargo& cargo, char sign) { cargo.label += sign; };
  schedule.add(quire::Stage::physics, "added", [&](quire::Query<Cargo, quire::Added<Position>>& added) {
    added.each([&](Cargo& cargo) { mark(cargo, 'a'); });
  });
  schedule.add(quire::Stage::physics, "changed", [&](quire::Query<Cargo, quire::Changed<Likes>>& changed) {
    changed.each([&](Cargo& cargo) { mark(cargo, 'c'); });
  });
  schedule.add(quire::Stage::physics, "watch", [&](quire::Watch<Likes>& watch, quire::Lookup<Cargo>& cargoes) {
    watch.left([&](Entity entity) { mark(*cargoes.get(entity), '-'); });
    watch.entered([&](Entity entity) { mark(*cargoes.get(entity), '+'); });
  });
  for (std::uint64_t id = 1; id <= 4 && rank.is_first(); ++id)
    rank.world.spawn(GlobalId{id}, Position{1, 1, 1}, Cargo{});
  rank.exchange();
  std::uint64_t round = 0;
  for (const char deed : std::string(" s sr  s r")) {
    for (std::uint64_t id = 1; id <= 4; ++id) {
      rank.move(id, round % 2 == 0 ? 24 : 2 + (24.0 * static_cast<double>(id)));
      if (deed == 's' && rank.own(id)) rank.world.set(rank.own(id), Likes{});
      if (deed == 'r') rank.world.remove<Likes>(rank.own(id));
    }
    if (++round >= 7) {
      const std::string folder = std::to_string(rank.cluster.size()) + "-readers";
      *rank.cluster.save(folder);
      *rank.cluster.load(folder);
    }
    rank.exchange();
    schedule.step();
  }
  rank.world.query<const Cargo>().each([](const Cargo& cargo) { EXPECT_EQ(cargo.label, "ac+c-c+-"); });
}

TEST(Migration, AGhostComesWithItsWholeChainOfBases) {
  Rank rank;
  if (rank.is_first()) {
    Entity base = rank.world.spawn(GlobalId{1}, Likes{7});
    for (const double x : {90.0, 10.0, 60.0, 26.0}) {
      const Entity heir = rank.world.spawn(Position{x, 1, 1});
      *rank.world.relate<quire::IsA>(heir, std::exchange(base, heir));
    }
  }
  rank.exchange();
  for (const Entity entity : rank.world.entities()) EXPECT_NE(rank.world.inherited<Likes>(entity), nullptr);
}

TEST(Migration, ARestoreTakesBackEventsBirthsAndDeaths) {
  Rank rank;
  World& world = rank.world;
  const quire::Connection reader = world.observe<Letter>(
      [](World& in, quire::Notice<Letter>& letter) { in.get_mut<Cargo>(letter.current)->label += letter.event.words; });
  if (rank.is_first())
    world.spawn(GlobalId{1}, Position{1, 1, 1}, Cargo{"", world.spawn(GlobalId{2}, Position{2, 1, 1})});
  rank.exchange();
  world.despawn(rank.own(2));
  if (rank.own(1)) rank.cluster.send(rank.own(1), GlobalId{1}, Letter{"before"});
  const quire::Snapshot start = *quire::snapshot(world);
  const auto play = [&] {
    *quire::restore(world, start);
    if (rank.own(1)) world.spawn(rank.cluster.newborn_id(rank.own(1)), Position{60, 1, 1});
    rank.move(1, 90);
    rank.exchange();
    if (rank.own(1)) rank.cluster.send(rank.own(1), GlobalId{1}, Letter{"after"});
    EXPECT_EQ(rank.cluster.sum(world.query<const Cargo>(), [](const Cargo& cargo) { return cargo.label == "before"; }),
              1);
    return rank.cluster.checksum();
  };
  const std::uint64_t first = play();
  EXPECT_EQ(play(), first);
  EXPECT_EQ(play(), first);
  if (rank.cluster.size() == 1) return;
  if (rank.is_first()) *quire::restore(world, start);
  expect_error(rank.cluster.exchange(), ErrorCode::invalid_argument, "restore a snapshot of the same one");
}

TEST(Ids, OfAPrefabsCopiesAreTheirOwn) {
  Rank rank;
  if (rank.is_first())
    *rank.world.relate<ChildOf>(rank.world.spawn(), rank.world.spawn(GlobalId{1}, Position{1, 1, 1}));
  rank.exchange();
  if (rank.own(1)) rank.world.instantiate(*quire::Prefab::capture(rank.world, rank.own(1)));
  rank.exchange();
  EXPECT_EQ(rank.cluster.count(), 4);
}

TEST(Ids, DoNotDependOnTheRankOfBirth) {
  constexpr std::uint64_t on_one_rank = 0x5708ed0036b4f4ed;
  const auto checksum_if_born_on = [](auto rank_of) {
    Rank rank;
    for (int i = 0; i < 12; ++i) {
      if (rank_of(i) % rank.cluster.size() != rank.cluster.rank()) continue;
      const Entity twin = rank.world.spawn(Position{30.0 * (i % 3), 1, 1});
      for (int child = 0; child < 2; ++child) *rank.world.relate<ChildOf>(rank.world.spawn(Cargo{"child", twin}), twin);
    }
    rank.exchange();
    EXPECT_EQ(rank.cluster.count(), 36);
    return rank.cluster.checksum();
  };
  EXPECT_EQ(checksum_if_born_on([](int /*i*/) { return 0; }), on_one_rank);
  EXPECT_EQ(checksum_if_born_on([](int i) { return i; }), on_one_rank);
}

TEST(Ids, OfNewbornsDifferByParentCountAndRound) {
  Rank rank;
  std::set<GlobalId> ids;
  for (int round = 0; round < 2; ++round) {
    for (const std::uint64_t parent : {1, 1, 2}) ids.insert(rank.cluster.newborn_id(GlobalId{parent}));
    rank.exchange();
  }
  EXPECT_EQ(ids.size(), 6);
}

TEST(Events, ArriveAnywhereAtTheNextExchangeBySender) {
  Rank rank;
  for (std::uint64_t id = 1; id <= 4 && rank.is_first(); ++id)
    rank.world.spawn(GlobalId{id}, Position{120 - (25.0 * static_cast<double>(id)), 1, 1});
  rank.exchange();
  std::vector<std::string> read;
  const quire::Connection reader = rank.world.observe<Letter>([&](World& /*world*/, quire::Notice<Letter>& letter) {
    EXPECT_EQ(rank.id_of(letter.event.about), rank.cluster.sender()->value);
    read.push_back(letter.event.words + std::to_string(rank.cluster.sender()->value));
    if (letter.event.words == "b") rank.cluster.send(letter.current, letter.event.about, Letter{"re", letter.current});
  });
  for (const char* words : {"a", "b"}) {
    for (const std::uint64_t id : {4, 1, 3}) {
      const Entity sender = rank.own(id);
      if (sender) rank.cluster.send(sender, GlobalId{2}, Letter{words, sender});
      if (sender) rank.cluster.send(sender, GlobalId{77}, Letter{"to nobody"});
    }
  }
  rank.move(2, 1);
  EXPECT_TRUE(read.empty());
  rank.exchange();
  if (rank.own(2)) {
    EXPECT_THAT(read, ElementsAre("a1", "b1", "a3", "b3", "a4", "b4"));
  }
  read.clear();
  rank.exchange();
  EXPECT_EQ(read, std::vector<std::string>(rank.world.query<const Position>().count() - (rank.own(2) ? 1 : 0), "re2"));
}

}  // namespace
}  // namespace cluster_test
