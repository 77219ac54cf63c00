// A component with a field of each of the less common standard types, for the tests of every module that handles
// fields.
#pragma once

#include <bitset>
#include <deque>
#include <filesystem>
#include <memory>
#include <quire/quire.hpp>
#include <set>
#include <unordered_set>
#include <variant>

namespace standard {

/// Plain bytes, of which its Codec takes only some.
struct Percent {
  std::uint8_t value = 0;
};

}  // namespace standard

template <>
struct quire::Codec<standard::Percent> {
  using Stored = std::uint8_t;
  static Stored encode(standard::Percent percent) { return percent.value; }
  static Result<standard::Percent> decode(Stored stored) {
    if (stored > 100) return Error(ErrorCode::invalid_argument, "a percentage is at most 100");
    return standard::Percent{stored};
  }
};

namespace standard {

enum class Team : std::int8_t { none = -1, red, blue };
QUIRE_ENUM(Team, (red, blue, none));

struct Chase {
  quire::Entity target;
  int speed = 1;
};
QUIRE_FIELDS(Chase, (target, speed), quire::formerly("Hunt"));

struct Link {
  quire::Entity entity;
  std::unique_ptr<Link> next;
};
QUIRE_FIELDS(Link, (entity, next));

struct Kit {
  Team team = Team::red;
  Percent charge;
  std::variant<std::monostate, int, std::string, Chase> order;
  std::pair<char, std::string> pair;
  std::tuple<bool, quire::Entity, float> tuple;
  std::set<int, std::greater<>> ranks;
  std::unordered_set<quire::Entity> seen;
  std::deque<std::unique_ptr<Link>> queue;
  std::bitset<3> lights;
  std::unique_ptr<Link> chain;
  std::filesystem::path path;
};
QUIRE_COMPONENT(Kit, "standard::kit", (team, charge, order, pair, tuple, ranks, seen, queue, lights, chain, path),
                quire::debuggable, quire::guest_visible);

/// Each kind that can hold an entity has `other` in it.
inline Kit kit(quire::Entity other) {
  Kit made{Team::blue, {40}, Chase{other, 3}, {'a', "b"}, {true, other, 0.5F}, {-2, 300, 7},
           {other},    {},   0b110,           {},         "maps/one.map"};
  made.queue.push_back(std::make_unique<Link>(Link{other, nullptr}));
  made.chain = std::make_unique<Link>(Link{{}, std::make_unique<Link>(Link{other, nullptr})});
  return made;
}

/// Reads the members themselves, so that it does not rely on the code under test.
inline bool is_kit(const Kit& kit, quire::Entity other) {
  const auto* chase = std::get_if<Chase>(&kit.order);
  return kit.team == Team::blue && kit.charge.value == 40 && chase != nullptr && chase->target == other &&
         chase->speed == 3 && kit.pair == std::pair<char, std::string>('a', "b") &&
         kit.tuple == std::tuple(true, other, 0.5F) && kit.ranks == decltype(kit.ranks){-2, 7, 300} &&
         kit.seen.size() == 1 && kit.seen.contains(other) && kit.queue.size() == 1 && kit.queue[0]->entity == other &&
         kit.lights == 0b110 && kit.chain && kit.chain->next && kit.chain->next->entity == other &&
         !kit.chain->next->next && kit.path == "maps/one.map";
}

}  // namespace standard
