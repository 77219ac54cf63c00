#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

#include "cluster/support.hpp"

namespace cluster_test {

/// Saving one that is lit kills the process, once rank 0 has written its part of the folder's second checkpoint.
struct Fuse {
  bool is_lit = false;
};

}  // namespace cluster_test

template <>
struct quire::Codec<cluster_test::Fuse> {
  using Stored = bool;
  static bool encode(const cluster_test::Fuse& fuse) {
    if (!fuse.is_lit) return false;
    while (!std::filesystem::exists("killed/checkpoint-2-rank-0.quire"))
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    std::puts("rank 1 dies");
    std::fflush(stdout);
    std::raise(SIGKILL);
    return true;
  }
  static cluster_test::Fuse decode(bool /*stored*/) { return {}; }
};

namespace cluster_test {

struct Bomb {
  Fuse fuse;
};
QUIRE_COMPONENT(Bomb, "cluster_test::bomb", (fuse));

struct Realm {
  Entity capital{};
  int year = 0;
};
QUIRE_COMPONENT(Realm, "cluster_test::realm", (capital, year));

namespace {

namespace fs = std::filesystem;

/// As one rank has it.
constexpr std::uint64_t towns_checksum = 0x8886b7c1af00db39;

/// A chain of towns with a child each, a reference to a dead one, and two letters on their way.
void found_towns(Rank& rank) {
  Entity previous;
  for (std::uint64_t id = 1; id <= 9 && rank.is_first(); ++id) {
    const Entity town =
        rank.world.spawn(GlobalId{id}, Position{11.0 * static_cast<double>(id), 1, 1}, Cargo{"town", previous});
    *rank.world.relate<quire::ChildOf>(rank.world.spawn(GlobalId{id + 100}), town);
    if (previous) *rank.world.relate(town, previous, Likes{static_cast<int>(id)});
    previous = town;
  }
  rank.exchange();
  rank.world.despawn(rank.own(4));
  rank.world.set_resource(Realm{.year = 1066});
  for (const std::uint64_t id : {9, 1}) {
    if (const Entity sender = rank.own(id)) rank.cluster.send(sender, GlobalId{5}, Letter{"hello", sender});
  }
}

void expect_towns(Rank& rank) {
  EXPECT_EQ(rank.cluster.count(), 16);
  EXPECT_EQ(rank.cluster.checksum(), towns_checksum);
  EXPECT_EQ(rank.world.resource<Realm>()->year, 1066);
  if (const Entity last = rank.own(9)) {
    EXPECT_EQ(rank.world.get<Position>(rank.world.get<Cargo>(last)->friend_of)->x, 88);
  }
  std::vector<std::uint64_t> senders;
  const quire::Connection reader = rank.world.observe<Letter>(
      [&](World& /*world*/, quire::Notice<Letter>& letter) { senders.push_back(rank.id_of(letter.event.about)); });
  rank.exchange();
  EXPECT_EQ(senders, (rank.own(5) ? std::vector<std::uint64_t>{1, 9} : std::vector<std::uint64_t>()));
}

/// It was written by three ranks, in the first version of the index.
fs::path fixture() {
  const char* folder = std::getenv("QUIRE_FIXTURES");
  return fs::path(folder != nullptr ? folder : "tests/cluster/fixtures") / "checkpoint-v1";
}

fs::path empty_folder(Rank& rank, const std::string& name) {
  if (rank.is_first()) fs::remove_all(name);
  EXPECT_EQ(rank.cluster.count(), 0);
  return name;
}

TEST(Checkpoint, ReplacesTheLastOneAndTheWorldThatLoadsIt) {
  Rank rank;
  const fs::path folder = empty_folder(rank, std::to_string(rank.cluster.size()) + "-ranks");
  *rank.cluster.save(folder);
  found_towns(rank);
  *rank.cluster.save(folder);
  EXPECT_FALSE(fs::exists(folder / "checkpoint-1-rank-0.quire"));
  expect_towns(rank);
  rank.world.spawn(Position{1, 1, 1});
  *rank.cluster.load(folder);
  expect_towns(rank);
}

TEST(Checkpoint, OfTheFirstVersionStillLoads) {
  Rank rank;
  *rank.cluster.load(fixture());
  expect_towns(rank);
}

TEST(Checkpoint, KeepsWhatEachRanksResourcesReferTo) {
  Rank rank;
  const fs::path folder = empty_folder(rank, std::to_string(rank.cluster.size()) + "-realms");
  const auto id = static_cast<std::uint64_t>(rank.cluster.rank()) + 1;
  rank.world.set_resource(
      Realm{rank.world.spawn(GlobalId{id}, Position{100 - (24.0 * static_cast<double>(id)), 1, 1})});
  *rank.cluster.save(folder);
  Rank resumed;
  *resumed.cluster.load(folder);
  const Entity capital = resumed.world.resource<Realm>()->capital;
  EXPECT_EQ(resumed.id_of(capital), id);
  EXPECT_TRUE(resumed.world.has<Position>(capital));
}

TEST(Checkpoint, ThatIsMissingOrOfAnotherSpaceLeavesTheWorld) {
  Rank rank({.high = {50, 4, 4}});
  rank.world.spawn(Position{1, 1, 1});
  expect_error(rank.cluster.load("nowhere"), ErrorCode::not_found, "nowhere");
  expect_error(rank.cluster.load(fixture()), ErrorCode::incompatible, "another space");
  EXPECT_EQ(rank.world.size(), 1);
}

TEST(OneRank, ADamagedIndexIsRefusedOrHarmless) {
  Rank rank;
  const fs::path folder = empty_folder(rank, "damaged");
  fs::copy(fixture(), folder);
  std::ifstream file(folder / "index.json");
  const std::string whole{std::istreambuf_iterator<char>(file), {}};
  const auto load = [&](const std::string& index) {
    std::ofstream(folder / "index.json") << index;
    return rank.cluster.load(folder);
  };
  *load(whole);
  std::string disagreeing = whole;
  disagreeing.replace(whole.find("true", whole.find("ranks_agree")), 4, "false");
  expect_error(load(disagreeing), ErrorCode::would_lose_data, "Resume on 3 ranks");

  quire::Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 120; ++trial) {
    std::string index = whole;
    const std::size_t at =
        trial % 2 == 0 ? random.uniform(0U, index.size() - 1)
                       : index.find_first_of("0123456789", random.uniform(0U, index.find_last_of("0123456789")));
    index.replace(at, random.uniform(0U, 2U),
                  std::vector<std::string>{"", "0", "7", "-", "99999999999", "]", "\""}[random.uniform(0U, 6U)]);
    refused += load(index) ? 0 : 1;
    ASSERT_EQ(rank.cluster.checksum(), towns_checksum) << index;
  }
  EXPECT_GT(refused, 60);
}

TEST(Killed, InTheSecondCheckpoint) {
  Rank rank;
  const fs::path folder = empty_folder(rank, "killed");
  found_towns(rank);
  *rank.cluster.save(folder);
  rank.world.clear();
  rank.world.set_resource(Bomb{{rank.cluster.rank() == 1}});
  rank.cluster.save(folder);
  FAIL() << "rank 1 should have been killed";
}

TEST(Killed, AndResumed) {
  Rank rank;
  EXPECT_TRUE(fs::exists("killed/checkpoint-2-rank-0.quire"));
  *rank.cluster.load("killed");
  expect_towns(rank);
}

}  // namespace
}  // namespace cluster_test
