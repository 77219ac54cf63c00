// The three layers of a frame, from the back.
#pragma once

#include <string_view>

#include "online/player.hpp"
#include "window/canvas.hpp"

namespace arena {

/// The part of the arena that the window shows.
struct Camera {
  vec2 centre{};
  vec2 half_size{};
};

/// These two draw in the arena's units.
void draw_sky(Canvas& canvas, const Camera& camera);
void draw_things(Canvas& canvas, const quire::World& world, Entity own_ship);

/// This draws on a sheet of that size, from its top left corner.
void draw_panel(Canvas& canvas, vec2 size, Player& player, std::string_view notice);

}  // namespace arena
