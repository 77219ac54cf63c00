// A mistake on one rank is the same error on all of them.
#include <cstdint>
#include <limits>
#include <quire/core/runtime_component.hpp>
#include <stdexcept>
#include <string>

#include "cluster/support.hpp"

namespace cluster_test {
namespace {

struct Secret {
  int value;
};

TEST(Errors, APositionOutsideTheSpaceOrNotANumber) {
  Rank rank;
  if (rank.is_first()) rank.world.spawn(GlobalId{5}, Position{90, 1, 1});
  rank.exchange();
  rank.move(5, 100.5);
  expect_error(rank.cluster.exchange(), ErrorCode::invalid_argument,
               "global id 5 has the position (100.5, 1, 1), outside");
  rank.move(5, std::numeric_limits<double>::quiet_NaN());
  expect_error(rank.cluster.balance(), ErrorCode::invalid_argument, "not a number");
  rank.move(5, 1);
  rank.exchange();
  EXPECT_EQ(rank.cluster.count(), 1);
}

TEST(Errors, BadOptions) {
  World world;
  const auto message = [&](const quire::cluster::Options& options) {
    return Cluster::create<Position>(world, options).error().message();
  };
  EXPECT_THAT(message({.high = {1, -1, 1}}), HasSubstr("high above low"));
  EXPECT_THAT(message({.high = {1, 1, 1}, .reach = -1}), HasSubstr("not negative"));
  EXPECT_THAT(message({.high = {1, 1, 1}, .periodic = true, .reach = 2}), HasSubstr("Lower the reach"));
  EXPECT_THAT(message({.high = {1, 1, 1}, .max_message_bytes = 0}), HasSubstr("max_message_bytes"));
}

TEST(Errors, OneIdForTwoEntities) {
  Rank rank;
  for (int copy = 0; copy < (rank.cluster.size() == 1 ? 2 : 1); ++copy)
    rank.world.spawn(GlobalId{3}, Position{1, 1, 1});
  expect_error(rank.cluster.exchange(), ErrorCode::already_exists, "global id 3");
  EXPECT_FALSE(rank.world.empty());
}

TEST(Errors, OneIdForTwoEntitiesThatNeverMeet) {
  Rank rank;
  if (rank.is_first()) rank.world.spawn(GlobalId{3}, Position{1, 1, 1});
  rank.exchange();
  const Entity twin = rank.cluster.owns({99, 1, 1}) ? rank.world.spawn(GlobalId{3}, Position{99, 1, 1}) : Entity{};
  for (int call = 0; call < 2; ++call) expect_error(rank.cluster.exchange(), ErrorCode::already_exists, "global id 3");
  rank.world.despawn(twin);
  rank.exchange();
}

TEST(Errors, ASystemThatSimulatesLooksNoFartherThanTheReach) {
  Rank rank;
  quire::Schedule schedule(rank.world, {.threads = 2});
  const double low = rank.cluster.part().low[0];
  for (const double x : {5.0, 7.0, 9.5}) rank.world.spawn(Position{low + x, 1, 1});
  schedule.add(quire::Stage::physics, "look",
               [&](quire::Query<const Position>& all, quire::SpatialIndex<Position>& places) {
                 all.par_each([&](const Position& /*at*/) { EXPECT_EQ(places.nearest({low + 5, 1, 1}, 3).size(), 2); });
                 EXPECT_EQ(places.within({low + 5, 1, 1}, 2).size(), 2);
               });
  schedule
      .add(quire::Stage::physics, "draw",
           [&](quire::SpatialIndex<Position>& places) { EXPECT_EQ(places.within({low + 5, 1, 1}, 9).size(), 3); })
      .presents();
  rank.exchange();
  schedule.step();
}

TEST(Errors, ACallInsideALoopAnUndescribedEventAndAnObserverThatThrows) {
  Rank rank;
  const Entity entity = rank.world.spawn(Position{rank.cluster.part().low[0], 1, 1});
  rank.world.query<const Position>().each(
      [&](const Position& /*at*/) { expect_error(rank.cluster.exchange(), ErrorCode::busy, "loop"); });
  if (rank.is_first()) rank.cluster.send(entity, entity, Secret{});
  expect_error(rank.cluster.exchange(), ErrorCode::invalid_argument, "Secret was sent");
  const quire::Connection observer = rank.world.observe<Letter>(
      [](World& /*world*/, quire::Notice<Letter>& /*letter*/) { throw std::runtime_error("torn"); });
  if (rank.is_first()) rank.cluster.send(entity, entity, Letter{});
  expect_error(rank.cluster.exchange(), ErrorCode::failed, "exchange on rank 0: an exception was thrown: torn");
  rank.exchange();
}

TEST(OneRank, AnErrorThatIsDroppedIsPrinted) {
  Rank rank;
  rank.world.spawn(Position{-1, 0, 0});
  testing::internal::CaptureStderr();
  rank.cluster.exchange();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("outside the space"));
}

TEST(SeveralRanks, AnUndescribedComponentKeepsEveryEntityWhereItWas) {
  Rank rank;
  if (rank.is_first()) rank.world.spawn(GlobalId{1}, Position{60, 1, 1});
  const Entity spy = rank.is_first() ? rank.world.spawn(GlobalId{2}, Position{90, 1, 1}, Secret{}) : Entity{};
  expect_error(rank.cluster.exchange(), ErrorCode::would_lose_data, "Secret");
  EXPECT_EQ(rank.world.size(), rank.is_first() ? 2 : 0);
  rank.world.remove<Secret>(spy);
  rank.exchange();
  EXPECT_EQ(rank.cluster.count(), 2);
}

TEST(SeveralRanks, AFullWorldRefusesBeforeAnythingMoves) {
  World world({.last_index = 3});
  auto cluster = Cluster::create<Position>(world, corridor);
  for (int i = 0; i < 2; ++i) world.spawn(Position{1, 1, 1});
  expect_error(cluster->exchange(), ErrorCode::limit_exceeded, "no room");
  EXPECT_EQ(world.query<const Position>().count(), 2);
}

TEST(SeveralRanks, ALongMessageGoesInPieces) {
  Rank rank({.high = {100, 4, 4}, .max_message_bytes = 1000});
  const std::string label(10'000, 'x');
  if (rank.is_first()) rank.world.spawn(GlobalId{1}, Position{90, 1, 1}, Cargo{label});
  rank.exchange();
  EXPECT_GE(rank.cluster.traffic().messages, rank.is_first() ? 11 : 0);
  EXPECT_EQ(rank.cluster.sum(rank.world.query<const Cargo>(), [&](const Cargo& cargo) { return cargo.label == label; }),
            1);
}

TEST(SeveralRanks, DifferentCallsDifferentOptionsAndARankThatLeaves) {
  Rank rank;
  expect_error(rank.is_first() ? rank.cluster.exchange() : rank.cluster.balance(), ErrorCode::invalid_argument,
               "called exchange and another balance");
  World other;
  EXPECT_THAT(
      Cluster::create<Position>(other, {.high = {9, 9, 9}, .reach = rank.is_first() ? 1.0 : 2.0}).error().message(),
      HasSubstr("differ from rank 0"));
  if (rank.cluster.rank() == 1) return;
  expect_error(rank.cluster.exchange(), ErrorCode::failed, "rank 1 has destroyed its cluster");
  expect_error(rank.cluster.exchange(), ErrorCode::failed, "rank 1 has destroyed its cluster");
}

// A declaration lasts as long as the process, so this suite comes last.
TEST(SeveralRanks, DifferentSchemas) {
  Rank rank;
  const quire::TypeInfo* type = rank.cluster.rank() == 2 ? &quire::type_of<float>() : &quire::type_of<int>();
  *quire::declare_component({.name = "cluster_test::late", .fields = {{"value", type}}});
  expect_error(rank.cluster.exchange(), ErrorCode::incompatible,
               "on rank 2: the ranks have different schemas: cluster_test::late");
  World other;
  EXPECT_EQ(Cluster::create<Position>(other, corridor).error().code(), ErrorCode::incompatible);
}

}  // namespace
}  // namespace cluster_test
