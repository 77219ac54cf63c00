// Every rank runs each test. One that gives up destroys its cluster, which ends the others' calls with an error.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <quire/cluster.hpp>
#include <string>
#include <vector>

namespace cluster_test {

using quire::Entity;
using quire::ErrorCode;
using quire::World;
using quire::cluster::Cluster;
using quire::cluster::Ghost;
using quire::cluster::GlobalId;
using testing::HasSubstr;

struct Position {
  double x, y, z;
};
QUIRE_COMPONENT(Position, "cluster_test::position", (x, y, z));

struct Cargo {
  std::string label;
  Entity friend_of{};
  std::map<Entity, int> debts{};
};
QUIRE_COMPONENT(Cargo, "cluster_test::cargo", (label, friend_of, debts), quire::pooled);

struct Likes {
  int how_much = 0;
};
QUIRE_COMPONENT(Likes, "cluster_test::likes", (how_much));

struct Letter {
  std::string words;
  Entity about{};
};
QUIRE_COMPONENT(Letter, "cluster_test::letter", (words, about));

/// On four ranks, each has 25 of its length.
inline const quire::cluster::Options corridor{.high = {100, 4, 4}, .reach = 2};

inline void expect_error(const quire::cluster::Outcome& outcome, ErrorCode code, const std::string& words) {
  ASSERT_FALSE(outcome);
  EXPECT_EQ(outcome.error().code(), code);
  EXPECT_THAT(outcome.error().message(), HasSubstr(words));
}

struct Rank {
  explicit Rank(const quire::cluster::Options& options = corridor)
      : cluster(*Cluster::create<Position>(world, options)) {}

  /// Null unless this rank owns it.
  [[nodiscard]] Entity own(std::uint64_t id) const {
    const Entity entity = cluster.find({id});
    return world.has<Ghost>(entity) ? Entity{} : entity;
  }
  [[nodiscard]] std::uint64_t id_of(Entity entity) const {
    const GlobalId* id = world.get<GlobalId>(entity);
    return id != nullptr ? id->value : 0;
  }
  void move(std::uint64_t id, double x) {
    if (const Entity entity = own(id)) world.get_mut<Position>(entity)->x = x;
  }
  void exchange() {
    *cluster.exchange();
    *world.validate();
  }
  [[nodiscard]] bool is_first() const { return cluster.rank() == 0; }

  World world;
  Cluster cluster;
};

}  // namespace cluster_test
