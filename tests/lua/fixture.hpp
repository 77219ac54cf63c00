#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <quire/lua.hpp>
#include <string>
#include <vector>

namespace lua_test {

struct Health {
  int hp = 100;
  int max = 100;
};
QUIRE_COMPONENT(Health, "game::health", (hp, max), quire::guest_visible);

struct Score {
  int points = 0;
};
QUIRE_COMPONENT(Score, "game::score", (points), quire::guest_readonly);

struct Secret {
  int code = 42;
};
QUIRE_COMPONENT(Secret, "game::secret", (code));

struct Stunned {
  float seconds = 0;
};
QUIRE_COMPONENT(Stunned, "game::stunned", (seconds), quire::guest_visible, quire::pooled);

struct Hit {
  quire::Entity target;
  int damage = 0;
};
QUIRE_COMPONENT(Hit, "game::hit", (target, damage), quire::guest_visible);

struct Item {
  std::string name;
  std::uint8_t count = 1;
  std::vector<Item> inside;
};
QUIRE_FIELDS(Item, (name, count, inside));

struct Body {
  std::array<float, 3> at{};
  Health armour;
  double mass = 1;
  bool awake = false;
  std::uint64_t bits = 0;
  std::int16_t small = 0;
  quire::Entity owner;
  std::chrono::milliseconds delay{0};
  std::vector<Item> bag;
  std::optional<Item> held;
  std::map<std::string, int> skills;
  std::vector<bool> flags;
  int cache = 7;
};
QUIRE_COMPONENT(Body, "game::body",
                (at, armour, mass, awake, bits, small, owner, delay, bag, held, skills, flags, QUIRE_SKIP(cache)),
                quire::guest_visible);

// NOLINTBEGIN(readability-identifier-naming)
QUIRE_COMPONENTS(game, (speed, float, quire::guest_visible), (frozen, void, quire::guest_visible),
                 (likes, void, quire::guest_visible), (level, int, quire::guest_visible, quire::resource_only));
// NOLINTEND(readability-identifier-naming)

using quire::Entity;
using quire::ErrorCode;
using testing::ElementsAre;
using testing::HasSubstr;

/// The message, or "ok".
template <class T>
std::string outcome(const quire::Result<T>& result) {
  return result ? "ok" : result.error().message();
}

class Lua : public testing::Test {
 protected:
  /// Loads a mod that also has `fails(pattern, f, ...)`, which insists on an error that contains that text.
  std::string load(const std::string& source, const std::string& name = "test") {
    return outcome(mods.load(name,
                             "function fails(text, f, ...) local ok, why = pcall(f, ...) "
                             "if ok or not why:find(text, 1, true) then error(ok and 'no error' or why, 2) end end " +
                                 source));
  }
  /// What has failed so far, or "ok".
  std::string tick(int count = 1) {
    for (int done = 0; done < count; ++done) schedule.tick(0.5f);
    EXPECT_EQ(outcome(world.validate()), "ok");
    return failures.empty() ? "ok" : failures.back();
  }

  quire::World world;
  quire::Schedule schedule{world, {.threads = 1}};
  std::vector<std::string> printed;
  std::vector<std::string> failures;
  quire::lua::Mods mods{
      schedule,
      {.print = [this](std::string_view /*mod*/, std::string_view line) { printed.emplace_back(line); },
       .on_failure = [this](std::string_view /*mod*/,
                            const quire::Error& error) { failures.push_back(error.message()); }}};
};

}  // namespace lua_test
