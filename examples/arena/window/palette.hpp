#pragma once

#include <string_view>

#include "game/components.hpp"

namespace arena {

struct GiftLook {
  std::string_view name;
  std::string_view sign;
  vec3 colour;
};

inline GiftLook look_of(Gift gift) {
  switch (gift) {
    case Gift::shield:
      return {"shield", "S", {0.45, 0.6, 1}};
    case Gift::spread:
      return {"spread", "W", {1, 0.95, 0.4}};
    case Gift::fire:
      return {"fire", "F", {1, 0.55, 0.15}};
    case Gift::frost:
      return {"frost", "I", {0.65, 0.95, 1}};
    default:
      return {"repair", "+", {0.35, 1, 0.5}};
  }
}

inline GiftLook look_of(Charge charge) { return look_of(charge == Charge::fire ? Gift::fire : Gift::frost); }

/// Of any replica.
inline vec3 colour_of(const quire::World& world, Entity entity) {
  if (const auto* outline = world.get<Outline>(entity)) return outline->colour;
  if (const auto* crate = world.get<Crate>(entity)) return look_of(crate->gift).colour;
  const auto* bolt = world.get<Bolt>(entity);
  if (bolt != nullptr && bolt->charge != Charge::plain) return look_of(bolt->charge).colour;
  const auto* team = world.get<Team>(entity);
  return team != nullptr && team->side == Side::raiders ? vec3(1, 0.3, 0.35) : vec3(0.5, 0.95, 1);
}

}  // namespace arena
