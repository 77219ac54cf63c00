#include <string>

#include "window/draw.hpp"
#include "window/palette.hpp"
#include "window/text.hpp"

namespace arena {
namespace {

constexpr float margin = 26;
const vec3 bright{0.85, 0.92, 1};
const vec3 dim{0.4, 0.48, 0.62};

void draw_match(Canvas& canvas, vec2 size, const Match& match) {
  write(canvas, "wave " + std::to_string(match.wave), {margin, margin + 8}, 22, bright);
  write(canvas, "raiders " + std::to_string(match.raiders), {margin, margin + 38}, 11, dim);
  vec2 row{size.x - margin, margin + 4};
  for (const Standing& pilot : std::span(match.standings).first(std::min<std::size_t>(match.standings.size(), 8))) {
    write(canvas, pilot.name, row - vec2(100, 0), 12, pilot.colour * 0.8F, Align::right);
    write(canvas, std::to_string(pilot.score), row, 12, bright, Align::right);
    row.y += 22;
  }
}

void draw_ship_status(Canvas& canvas, vec2 size, const quire::World& world, Entity ship) {
  vec2 row{margin, size.y - margin};
  const auto gauge = [&](std::string_view name, float share, vec3 colour) {
    write(canvas, name, row, 11, colour);
    canvas.bar(row + vec2(76, 0), 170, share, colour, 9);
    row.y -= 22;
  };
  const auto effect = [&](const GiftLook& look, float seconds) { gauge(look.name, seconds / 15, look.colour); };
  if (const auto* hull = world.get<Hull>(ship)) {
    const float share = hull->points / hull->max;
    gauge("hull", share, share > 0.3F ? look_of(Gift::repair).colour : vec3(1, 0.3, 0.3));
  }
  if (const auto* shield = world.get<Shielded>(ship)) effect(look_of(Gift::shield), shield->seconds);
  if (const auto* spread = world.get<Spread>(ship)) effect(look_of(Gift::spread), spread->seconds);
  if (const auto* charged = world.get<Charged>(ship)) effect(look_of(charged->charge), charged->seconds);
}

/// It shows all that this client knows of.
void draw_radar(Canvas& canvas, vec2 size, const quire::World& world, Entity ship) {
  constexpr float radius = 74;
  const vec2 centre = size - (margin + radius);
  canvas.glow(centre, radius * 1.3F, dim * 0.2F);
  canvas.arc(centre, radius, dim);
  const vec2 here = place(*world.get<Transform>(ship));
  world.query<const Transform, quire::AnyOf<Hull, Crate>>().each([&](Entity it, const Transform& transform) {
    const vec2 at = centre + limited((place(transform) - here) * (radius / sight), radius);
    canvas.glow(at, world.has<Rock>(it) ? 3 : 5.5F, colour_of(world, it) * (world.has<Rock>(it) ? 1.0F : 2.0F));
  });
}

}  // namespace

void draw_panel(Canvas& canvas, vec2 size, Player& player, std::string_view notice) {
  const quire::World& world = player.game();
  const Entity ship = player.ship();
  if (const auto* match = world.resource<Match>()) draw_match(canvas, size, *match);
  if (ship) {
    draw_ship_status(canvas, size, world, ship);
    draw_radar(canvas, size, world, ship);
  }
  const std::string_view headline = !ship ? "joining" : world.has<Wrecked>(ship) ? "wrecked" : "";
  write(canvas, headline, size * vec2(0.5, 0.3), 40, bright, Align::centre);
  write(canvas, notice, {size.x / 2, size.y - margin}, 11, dim * 1.4F, Align::centre);
  canvas.flush();
}

}  // namespace arena
