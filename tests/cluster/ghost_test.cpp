// Ghosts, neighbours, balancing and sums, against a model that every rank works out whole.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

#include "cluster/support.hpp"

namespace cluster_test {
namespace {

using Sighting = std::tuple<std::uint64_t, double, double, double>;

struct Model {
  [[nodiscard]] std::vector<Sighting> near(const Position& centre, double radius) const {
    std::vector<Sighting> found;
    for (const auto& [id, at] : places) {
      for (int image = 0; image < (is_periodic ? 27 : 1); ++image) {
        const auto shifted = [&](double place, int step) {
          return is_periodic ? place + (side * ((image / step % 3) - 1)) : place;
        };
        const Position copy{shifted(at.x, 9), shifted(at.y, 3), shifted(at.z, 1)};
        const Position d{copy.x - centre.x, copy.y - centre.y, copy.z - centre.z};
        if ((d.x * d.x) + (d.y * d.y) + (d.z * d.z) <= radius * radius) found.emplace_back(id, copy.x, copy.y, copy.z);
      }
    }
    return found;
  }

  double side;
  bool is_periodic;
  std::map<std::uint64_t, Position> places{};
};

void expect_same_neighbours(Rank& rank, const Model& model, double radius) {
  const auto sighting = [&](Entity entity) {
    const Position& at = *rank.world.get<Position>(entity);
    return Sighting(rank.id_of(entity), at.x, at.y, at.z);
  };
  const quire::cluster::Neighbours lists = rank.cluster.neighbours(radius);
  const auto places = rank.world.spatial_index<Position>();
  std::map<Entity, std::vector<Sighting>> paired;
  places.each_pair(radius, [&](Entity a, Entity b) {
    EXPECT_FALSE(rank.world.has<Ghost>(a) && rank.world.has<Ghost>(b));
    paired[a].push_back(sighting(b));
    paired[b].push_back(sighting(a));
  });
  for (const auto [entity, at] : rank.world.query<const Position>().with_entity()) {
    std::vector<Sighting> expected = model.near(at, radius);
    std::vector<Sighting> found;
    for (const Entity other : places.within(at, radius)) found.push_back(sighting(other));
    EXPECT_EQ(found, expected);
    std::erase(expected, sighting(entity));
    found.clear();
    for (const quire::cluster::Neighbour other : lists.of(entity)) found.push_back(sighting(other.entity));
    EXPECT_EQ(found, expected);
    EXPECT_EQ(paired[entity], expected);
  }
  EXPECT_EQ(rank.cluster.count(), model.places.size());
}

/// Whole quarters make many distances fall exactly on the radius. Every fifth entity is a child, which strays.
void wander(bool is_periodic, double reach, bool has_children, std::size_t max_message_bytes) {
  Model model{8, is_periodic};
  Rank rank({.high = {8, 8, 8}, .periodic = is_periodic, .reach = reach, .max_message_bytes = max_message_bytes});
  quire::Random random(reach > 4, is_periodic);
  const auto anywhere = [&] {
    return Position{random.uniform(0, 31) / 4.0, random.uniform(0, 31) / 4.0, random.uniform(0, 15) / 4.0};
  };
  for (std::uint64_t round = 0; round < 4; ++round) {
    Entity parent;
    for (std::uint64_t id = 1 + round; id < 80; id += 4) {
      const Position at = model.places[id] = anywhere();
      if (rank.cluster.rank() != static_cast<int>(round) % rank.cluster.size()) continue;
      const Entity entity = rank.world.spawn(GlobalId{id}, at);
      if (has_children && id % 5 == 0 && parent) *rank.world.relate<quire::ChildOf>(entity, parent);
      parent = entity;
    }
    *(round % 2 == 0 ? rank.cluster.exchange() : rank.cluster.balance());
    expect_same_neighbours(rank, model, reach);
    for (auto& [id, at] : model.places) {
      if (random.chance(0.3)) at = anywhere();
      if (const Entity entity = rank.own(id))
        rank.world.set(entity, Position{at.x + (is_periodic ? -16 : 0), at.y, at.z});
    }
    if (!has_children && model.places.erase(round + 9) != 0) rank.world.despawn(rank.own(round + 9));
  }
  *rank.world.validate();
}

TEST(Ghosts, GiveTheNeighboursOfOneWorld) { wander(false, 1.25, false, 1 << 20); }
TEST(Ghosts, WrapAroundAPeriodicSpace) { wander(true, 1.25, false, 1 << 20); }
TEST(Ghosts, ReachChildrenThatLieFarFromTheirParents) { wander(true, 1.25, true, 1 << 20); }
TEST(Ghosts, ReachAcrossPartsNarrowerThanTheReach) { wander(true, 5, false, 1 << 20); }
TEST(Ghosts, TravelInPiecesAboveTheLimitOfAMessage) { wander(true, 1.25, false, 50); }

TEST(Ghosts, MatchOnlyQueriesThatNameThemAndAreOverwritten) {
  Rank rank({.high = {100, 4, 4}, .periodic = {true, false, false}, .reach = 2});
  if (rank.is_first()) rank.world.spawn(GlobalId{1}, Position{1, 1, 1}, Cargo{"tea"});
  rank.exchange();
  const auto ghosts = rank.world.query<const Position, const Cargo, const Ghost>();
  const auto one = [](const auto&... /*values*/) { return 1; };
  EXPECT_EQ(rank.cluster.sum(rank.world.query<const Position>(), one), 1);
  EXPECT_EQ(rank.cluster.sum(ghosts, one), 1);
  for (const auto [entity, at, cargo, ghost] : ghosts.with_entity()) {
    EXPECT_EQ(at.x, 101);
    EXPECT_EQ(ghost.image[0], 1);
    rank.world.set(entity, Cargo{"sand"}, quire::Name{"stowaway"});
  }
  rank.exchange();
  for (const auto [entity, at, cargo, ghost] : ghosts.with_entity()) {
    EXPECT_EQ(cargo.label, "tea");
    EXPECT_FALSE(rank.world.has<quire::Name>(entity));
    rank.world.despawn(entity);
  }
  rank.exchange();
  EXPECT_EQ(rank.cluster.sum(ghosts, one), 1);
  rank.move(1, 10);
  rank.exchange();
  EXPECT_EQ(rank.world.size(), rank.is_first() ? 1 : 0);
}

struct Flat {
  float x, y;
};
QUIRE_COMPONENT(Flat, "cluster_test::flat", (x, y));

TEST(Ghosts, AFloatThatWrapsStaysBelowTheHighFace) {
  World world;
  auto cluster = Cluster::create<Flat>(world, {.high = {90, 90}, .periodic = true, .reach = 1});
  if (cluster->rank() == 0) world.spawn(Flat{-1e-9F, 90});
  *cluster->exchange();
  EXPECT_EQ(cluster->sum(world.query<const Flat>(), [](const Flat& at) { return at.x + at.y; }), 0);
}

TEST(Balance, EvensOutAClumpByCountOrByWork) {
  Rank rank;
  for (std::uint64_t id = 0; id < 240 && rank.is_first(); ++id)
    rank.world.spawn(GlobalId{id}, Position{static_cast<double>(id) / 100, 0, 0});
  *rank.cluster.balance();
  EXPECT_EQ(rank.world.query<const Position>().count(), 240 / rank.cluster.size());
  const auto work = [&](Entity entity) { return rank.id_of(entity) < 60 ? 3.0 : 1.0; };
  *rank.cluster.balance(work);
  double own = 0;
  for (const auto [entity, at] : rank.world.query<const Position>().with_entity()) own += work(entity);
  EXPECT_EQ(own, 360 / rank.cluster.size());
  expect_error(rank.cluster.balance([](Entity /*entity*/) { return -1.0; }), ErrorCode::invalid_argument,
               "the work of");
}

TEST(Sums, AreExactBeforeTheyAreRounded) {
  Rank rank;
  for (std::uint64_t id = 0; id < 4 && rank.is_first(); ++id)
    rank.world.spawn(GlobalId{id}, Position{30.0 * static_cast<double>(id), 0, 0});
  rank.exchange();
  const auto sum = [&]<class T>(std::vector<T> terms) {
    return rank.cluster.sum(rank.world.query<const GlobalId>(),
                            [&](Entity /*entity*/, const GlobalId& id) { return terms[id.value]; });
  };
  constexpr double most = std::numeric_limits<double>::max();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(sum(std::vector{1e300, 1.0, -1e300, 0.5}), 1.5);
  EXPECT_EQ(sum(std::vector{most, most, -most, 0.0}), most);
  EXPECT_EQ(sum(std::vector{most, most, 0.0, 0.0}), infinity);
  EXPECT_EQ(sum(std::vector{-1.0, -0x1p-53, 0.0, 0.0}), -1);
  EXPECT_EQ(sum(std::vector{-1.0, -0x1p-53, -0x1p-900, 0.0}), -1 - 0x1p-52);
  EXPECT_EQ(sum(std::vector{0x1p-1074, 0x1p-1074, 1.0, -1.0}), 0x1p-1073);
  EXPECT_EQ(sum(std::vector{1.0, -infinity, 0.0, 0.0}), -infinity);
  EXPECT_TRUE(std::isnan(sum(std::vector{infinity, -infinity, 0.0, 0.0})));
  EXPECT_EQ(sum(std::vector<std::int64_t>{INT64_MAX, -5, -INT64_MAX, 2}), -3);
}

}  // namespace
}  // namespace cluster_test
