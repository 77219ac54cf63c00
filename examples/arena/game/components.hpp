// The state of a match. One description each says what is saved, sent, predicted, inspected and open to mods.
#pragma once

#include <quire/net.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "game/geometry.hpp"

namespace arena {

using quire::debuggable, quire::guest_readonly, quire::guest_visible, quire::pooled, quire::precision, quire::predicted,
    quire::replicated;

/// Things come into a client's view at this distance from its ship, a little beyond the corners of the window.
inline constexpr float sight = 1100;

/// Transform is not described here, so the server is told its precision by name.
inline const std::vector<quire::net::Precision> transform_precision{{"quire::transform.translation", 0.125},
                                                                    {"quire::transform.rotation", 0.03}};

// Bodies

struct Motion {
  vec2 velocity{};
  float spin = 0;
};
QUIRE_COMPONENT(Motion, "arena::motion", (velocity, spin), predicted, precision("velocity", 0.25),
                precision("spin", 0.02), debuggable, guest_visible);

struct Collider {
  float radius = 10;
};
QUIRE_COMPONENT(Collider, "arena::collider", (radius), replicated, debuggable);

struct Hull {
  float points = 100;
  float max = 100;
};
QUIRE_COMPONENT(Hull, "arena::hull", (points, max), replicated, debuggable, guest_visible);

/// A closed line around the entity's origin, from which every corner can be seen. The nose points along x.
struct Outline {
  std::vector<vec2> corners;
  vec3 colour{1, 1, 1};
};
QUIRE_COMPONENT(Outline, "arena::outline", (corners, colour), replicated, debuggable);

enum class Side : std::uint8_t { nobody, pilots, raiders };
QUIRE_ENUM(Side, (nobody, pilots, raiders));

/// On roots. Turrets fight for their parent's.
struct Team {
  Side side = Side::nobody;
};
QUIRE_COMPONENT(Team, "arena::team", (side), replicated, debuggable);

struct Bounty {
  int points = 0;
};
QUIRE_COMPONENT(Bounty, "arena::bounty", (points), debuggable);

// What they are

struct Rock {};
QUIRE_COMPONENT(Rock, "arena::rock", (), replicated, guest_readonly);

struct Pilot {
  std::string name;
  int score = 0;
};
QUIRE_COMPONENT(Pilot, "arena::pilot", (name, score), replicated, debuggable, guest_readonly);

/// Who may fly a ship: whoever knows the secret that its first pilot gave. It is saved, and never sent or shown.
struct Claim {
  std::string secret;
};
QUIRE_COMPONENT(Claim, "arena::claim", (secret));

/// Who flies a ship, and the last of their inputs that its Transform and Motion reflect.
struct Helm {
  quire::net::ClientId client = 0;
  std::uint32_t last_input = 0;
  bool thrusting = false;
};
QUIRE_COMPONENT(Helm, "arena::helm", (client, last_input, thrusting), predicted, debuggable);

struct Raider {
  float speed = 150;
  /// It circles its prey at this distance. At 0 it rams.
  float distance = 0;
  int first_wave = 1;
  /// How much of a wave's strength it uses up.
  int threat = 1;
};
QUIRE_COMPONENT(Raider, "arena::raider", (speed, distance, first_wave, threat), debuggable, guest_visible);

enum class Gift : std::uint8_t { repair, shield, spread, fire, frost };
QUIRE_ENUM(Gift, (repair, shield, spread, fire, frost));
inline constexpr int gift_count = 5;

struct Crate {
  Gift gift = Gift::repair;
};
QUIRE_COMPONENT(Crate, "arena::crate", (gift), replicated, debuggable);

// Weapons

struct Gun {
  float period = 1;
  float damage = 10;
  float speed = 600;
  float reload = 0;
  bool trigger = false;
};
QUIRE_COMPONENT(Gun, "arena::gun", (period, damage, speed, reload, trigger), debuggable, guest_visible);

struct Turret {
  float range = 400;
  Entity target{};
};
QUIRE_COMPONENT(Turret, "arena::turret", (range, target), replicated, debuggable);

enum class Charge : std::uint8_t { plain, fire, frost };
QUIRE_ENUM(Charge, (plain, fire, frost));

struct Bolt {
  Entity shooter{};
  float damage = 0;
  Charge charge = Charge::plain;
};
QUIRE_COMPONENT(Bolt, "arena::bolt", (shooter, damage, charge), replicated, debuggable);

/// On a pilot's bolt: how many ticks behind the server they saw things when they fired. It hits what they saw.
struct Lag {
  float ticks = 0;
};
QUIRE_COMPONENT(Lag, "arena::lag", (ticks), debuggable);

struct Lifetime {
  float seconds = 0;
};
QUIRE_COMPONENT(Lifetime, "arena::lifetime", (seconds), debuggable);

// Status effects come and go all the time, so they live in pools, where that moves nothing else.

struct Shielded {
  float seconds = 0;
};
QUIRE_COMPONENT(Shielded, "arena::shielded", (seconds), pooled, replicated, precision("seconds", 0.125), debuggable);

struct Spread {
  float seconds = 0;
};
QUIRE_COMPONENT(Spread, "arena::spread", (seconds), pooled, replicated, precision("seconds", 0.125), debuggable);

struct Charged {
  float seconds = 0;
  Charge charge = Charge::plain;
};
QUIRE_COMPONENT(Charged, "arena::charged", (seconds, charge), pooled, replicated, precision("seconds", 0.125),
                debuggable);

struct Burning {
  float seconds = 0;
  Entity lit_by{};
};
QUIRE_COMPONENT(Burning, "arena::burning", (seconds, lit_by), pooled, replicated, precision("seconds", 0.125),
                debuggable);

struct Chilled {
  float seconds = 0;
};
QUIRE_COMPONENT(Chilled, "arena::chilled", (seconds), pooled, replicated, precision("seconds", 0.125), debuggable);

/// A ship that waits to fly again.
struct Wrecked {
  float seconds = 0;
};
QUIRE_COMPONENT(Wrecked, "arena::wrecked", (seconds), pooled, replicated, precision("seconds", 0.125), debuggable,
                guest_readonly);

/// A disabled ship that waits for its pilot to come back.
struct Docked {
  float seconds = 0;
};
QUIRE_COMPONENT(Docked, "arena::docked", (seconds), pooled, debuggable);

// Resources

struct Standing {
  std::string name;
  int score = 0;
  vec3 colour{};
};
QUIRE_FIELDS(Standing, (name, score, colour));

/// What every pilot knows, however far away it happens.
struct Match {
  int wave = 0;
  int raiders = 0;
  std::vector<Standing> standings;
};
QUIRE_COMPONENT(Match, "arena::match", (wave, raiders, standings), quire::resource_only, replicated, debuggable);

/// All of a match's random numbers follow from it. Older saves have it under another name.
struct Seed {
  std::uint64_t value = 0;
};
QUIRE_COMPONENT(Seed, "arena::seed", (value), quire::resource_only, quire::formerly("arena::dice"),
                quire::renamed("state", "value"));

/// The time until the next wave.
struct Countdown {
  float seconds = 2;
};
QUIRE_COMPONENT(Countdown, "arena::countdown", (seconds), quire::resource_only, debuggable);

}  // namespace arena
