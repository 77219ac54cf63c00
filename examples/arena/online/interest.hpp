// What each client is told about.
#pragma once

#include "game/components.hpp"

namespace arena {

/// Things come into a client's view at this distance from its ship, a little beyond the corners of the window.
inline constexpr float sight = 1100;

/// Only roots are named: a turret is seen with its parent.
inline void update_interest(quire::net::Server& server, quire::net::ClientId client, const quire::World& world,
                            Entity ship) {
  // Between the two distances a thing stays as it is, so that one on the line does not come and go.
  constexpr float lost_from_sight = sight + 100;
  const auto* eye = world.get<Transform>(ship);
  if (eye == nullptr) return;
  using Root = quire::Without<quire::ChildOf>;
  world.query<const Transform, Root>().each([&](Entity entity, const Transform& transform) {
    const float distance = glm::distance(place(transform), place(*eye));
    if (distance < sight || distance > lost_from_sight) server.set_visible(client, entity, distance < sight);
  });
  world.query<quire::With<quire::Disabled>, Root>().each(
      [&](Entity docked) { server.set_visible(client, docked, false); });
}

}  // namespace arena
