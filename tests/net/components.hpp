#pragma once

#include <quire/net.hpp>

#include <array>
#include <string>
#include <vector>

namespace net_test {

struct Place {
  float x, y, z;
};
QUIRE_COMPONENT(Place, "net::place", (x, y, z), quire::replicated, quire::predicted);

struct Spot {
  float x, y;
};
QUIRE_COMPONENT(Spot, "net::spot", (x, y), quire::replicated, quire::precision(0.01), quire::interpolated);

struct Wide {
  double far;
  float exact;
  std::array<float, 2> pair;
};
QUIRE_COMPONENT(Wide, "net::wide", (far, exact, pair), quire::replicated, quire::precision("far", 0.5),
                quire::precision("pair", 0.1));

struct Facing {
  float heading;
  int frame;
};
QUIRE_COMPONENT(Facing, "net::facing", (heading, frame), quire::replicated, quire::interpolated,
                quire::angle("heading"));

struct Score {
  int value = 0;
  int local = 0;
};
QUIRE_COMPONENT(Score, "net::score", (value, QUIRE_SKIP(local)), quire::replicated, quire::pooled);

struct Note {
  std::string text;
  std::vector<quire::Entity> about{};
};
QUIRE_COMPONENT(Note, "net::note", (text, about), quire::replicated);

/// Used both as a tag and as a relation.
struct Likes {};
QUIRE_COMPONENT(Likes, "net::likes", (), quire::replicated);

struct Hand {
  std::string cards;
};
QUIRE_COMPONENT(Hand, "net::hand", (cards), quire::replicated, quire::owner_only);

/// Used both as a component and as a relation.
struct Owes {
  int gold = 0;
  quire::Entity witness{};
};
QUIRE_COMPONENT(Owes, "net::owes", (gold, witness), quire::replicated, quire::predicted);

struct Allied {
  std::string pact;
};
QUIRE_COMPONENT(Allied, "net::allied", (pact), quire::replicated, quire::symmetric);

struct Married {};
QUIRE_COMPONENT(Married, "net::married", (), quire::replicated, quire::symmetric, quire::exclusive);

struct Plots {
  int number = 0;
};
QUIRE_COMPONENT(Plots, "net::plots", (number), quire::owner_only, quire::symmetric, quire::exclusive);

struct Badge {};
QUIRE_COMPONENT(Badge, "net::badge", (), quire::replicated, quire::needs<Score, Hand>);

struct Order {
  int number = 0;
  quire::Entity target{};
  std::string text{};
};
QUIRE_FIELDS(Order, (number, target, text));

/// A declaration lasts as long as its process, so both ends of a test between processes must make it.
inline quire::ComponentId declare_mana() {
  return *quire::declare_component(
      {.name = "net::mana", .fields = {{"amount", &quire::type_of<int>()}}, .attributes = {.replicated = true}});
}

}  // namespace net_test
