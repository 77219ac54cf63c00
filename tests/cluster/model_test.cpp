// Every rank makes the same seeded changes to a plain model, and those that concern its own entities to its world.
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cluster/support.hpp"

namespace cluster_test {
namespace {

class Village {
 public:
  explicit Village(std::uint64_t seed) : random_(seed) {}

  void play_round(int round) {
    std::set<std::uint64_t> doomed;
    for (const std::uint64_t id : ids()) {
      change(id);
      if (random_.chance(0.04)) doomed.insert(id);
    }
    for (const std::uint64_t id : doomed) rank_.world.despawn(rank_.own(id));
    for (const std::uint64_t id : doomed) bury(id);
    for (int i = 0; i < 5; ++i) {
      const double x = people_[++last_id_].x = random_.uniform(0.0, 100.0);
      if (i % rank_.cluster.size() == rank_.cluster.rank())
        rank_.world.spawn(GlobalId{last_id_}, Position{x, 1, 1}, Cargo{});
    }
    if (round % 4 == 1) *rank_.cluster.balance();
    if (round % 9 == 5) {
      const std::string folder = std::to_string(rank_.cluster.size()) + "-villages";
      *rank_.cluster.save(folder);
      *rank_.cluster.load(folder);
    }
    rank_.exchange();
    compare();
  }

 private:
  struct Person {
    double x = 0;
    std::uint64_t friend_of = 0;
    std::uint64_t parent = 0;
    std::map<std::uint64_t, int> likes;
  };

  [[nodiscard]] std::vector<std::uint64_t> ids() const {
    std::vector<std::uint64_t> all;
    all.reserve(people_.size());
    for (const auto& [id, person] : people_) all.push_back(id);
    return all;
  }

  /// A person learns of another by a letter, or from a friend.
  void change(std::uint64_t id) {
    World& world = rank_.world;
    Person& person = people_[id];
    const Entity self = rank_.own(id);
    const Entity known = self ? world.get<Cargo>(self)->friend_of : Entity{};
    const std::uint64_t known_id = people_.contains(person.friend_of) ? person.friend_of : 0;
    switch (random_.uniform(0, 5)) {
      case 0:
        rank_.move(id, person.x = random_.uniform(0.0, 100.0));
        break;
      case 1:
        if (known_id == 0) break;
        person.likes[known_id] = random_.uniform(1, 9);
        if (self) *world.relate(self, known, Likes{person.likes[known_id]});
        break;
      case 2:
        // Only an elder, so that there is no cycle.
        if (known_id == 0 || known_id > id || person.parent != 0) break;
        person.parent = known_id;
        if (self) *world.relate<quire::ChildOf>(self, known);
        break;
      case 3:
        person.likes.clear();
        world.remove<quire::Related<Likes>>(self);
        break;
      default:
        if (const std::uint64_t other = random_.uniform(1U, last_id_); other != id) {
          letters_.emplace_back(id, other);
          if (self) rank_.cluster.send(self, GlobalId{other}, Letter{"", self});
        }
    }
  }

  void bury(std::uint64_t dead) {
    people_.erase(dead);
    for (const std::uint64_t id : ids()) {
      if (people_.contains(id) && people_[id].parent == dead) bury(id);
    }
    for (auto& [id, person] : people_) person.likes.erase(dead);
  }

  void expect_values(Entity entity, std::uint64_t id) {
    const World& world = rank_.world;
    const Person& person = people_.at(id);
    ASSERT_EQ(rank_.id_of(entity), id);
    ASSERT_TRUE(world.has<Position>(entity));
    EXPECT_EQ(world.get<Position>(entity)->x, person.x);
    EXPECT_EQ(rank_.id_of(world.get<Cargo>(entity)->friend_of),
              people_.contains(person.friend_of) ? person.friend_of : 0);
    EXPECT_EQ(rank_.id_of(world.target<quire::ChildOf>(entity)), person.parent);
    std::map<std::uint64_t, int> likes;
    for (const Entity target : world.targets<Likes>(entity))
      likes[rank_.id_of(target)] = world.link<Likes>(entity, target)->how_much;
    EXPECT_EQ(likes, person.likes);
  }

  void compare() {
    for (const auto& [from, to] : std::exchange(letters_, {})) {
      if (people_.contains(to)) people_[to].friend_of = from;
    }
    ASSERT_EQ(rank_.cluster.count(), people_.size());
    for (const auto& [id, person] : people_) {
      const Person* root = &person;
      while (root->parent != 0) root = &people_.at(root->parent);
      const Entity self = rank_.own(id);
      ASSERT_EQ(static_cast<bool>(self), rank_.cluster.owns({root->x, 1, 1})) << id;
      if (!self) continue;
      expect_values(self, id);
      if (people_.contains(person.friend_of)) expect_values(rank_.world.get<Cargo>(self)->friend_of, person.friend_of);
      std::vector<std::uint64_t> admirers;
      for (const auto& [other_id, other] : people_) {
        if (other.likes.contains(id)) admirers.push_back(other_id);
      }
      std::vector<std::uint64_t> sources;
      for (const Entity source : rank_.world.sources<Likes>(self)) sources.push_back(rank_.id_of(source));
      EXPECT_EQ(sources, admirers);
    }
  }

  Rank rank_{{.high = {100, 4, 4}, .periodic = {true, false, false}, .reach = 4}};
  quire::Connection reader_ = rank_.world.observe<Letter>([](World& world, quire::Notice<Letter>& letter) {
    world.get_mut<Cargo>(letter.current)->friend_of = letter.event.about;
    letter.stop();
  });
  quire::Random random_;
  std::map<std::uint64_t, Person> people_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> letters_;
  std::uint64_t last_id_ = 0;
};

TEST(Model, ReferencesLinksFamiliesAndLettersSurviveRandomMoves) {
  Village village(static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed)));
  for (int round = 0; round < 30; ++round) village.play_round(round);
}

}  // namespace
}  // namespace cluster_test
