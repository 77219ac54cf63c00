#include "window/draw.hpp"
#include "window/palette.hpp"
#include "window/show.hpp"
#include "window/text.hpp"

namespace arena {
namespace {

/// Calls `draw(centre, corners, colour)` for each craft, turret and rock.
template <class F>
void each_outline(const quire::World& world, F draw) {
  std::vector<vec2> corners;
  for (const auto [part, outline, global] : world.query<const Outline, const quire::GlobalTransform>().with_entity()) {
    const Entity parent = world.target<quire::ChildOf>(part);
    const Entity root = parent ? parent : part;
    const auto* shown = world.get<Shown>(root);
    if (shown == nullptr || world.has<Wrecked>(root)) continue;
    // The matrix is of the root's latest Transform.
    const Transform& latest = *world.get<Transform>(root);
    const vec2 turn = direction(shown->heading - heading(latest));
    const auto as_shown = [&](vec2 point) {
      const vec2 arm = vec2(global.matrix * glm::vec4(point, 0, 1)) - place(latest);
      return shown->at + (turn * arm.x) + (vec2(-turn.y, turn.x) * arm.y);
    };
    corners.clear();
    for (const vec2 corner : outline.corners) corners.push_back(as_shown(corner));
    vec3 colour = world.has<Chilled>(root) ? look_of(Gift::frost).colour : outline.colour;
    if (parent) colour *= 0.55F;  // or a turret's short lines would add up to a blot
    draw(as_shown({}), corners, glm::mix(colour, vec3(1), shown->flash * 0.7F));
  }
}

void draw_bodies(Canvas& canvas, const quire::World& world) {
  using Corners = std::span<const vec2>;
  each_outline(world,
               [&](vec2 at, Corners corners, vec3 tint) { canvas.fill(at, corners, tint * 0.07F, tint * 0.2F); });
  canvas.flush(SDL_BLENDMODE_NONE);
  each_outline(world, [&](vec2 /*at*/, Corners corners, vec3 tint) { canvas.loop(corners, tint); });
}

void draw_loose_things(Canvas& canvas, const quire::World& world) {
  for (const auto [it, shown, motion, bolt] : world.query<const Shown, const Motion, const Bolt>().with_entity()) {
    const vec3 colour = colour_of(world, it);
    canvas.glow(shown.at, 8 + bolt.damage, colour * 0.6F);
    canvas.beam(shown.at, shown.at - (limited(motion.velocity, 1) * (6 + (bolt.damage * 1.6F))), colour);
  }
  for (const auto [shown, crate] : world.query<const Shown, const Crate>()) {
    const GiftLook look = look_of(crate.gift);
    std::array<vec2, 6> corners{};
    float angle = shown.heading;
    for (vec2& corner : corners) corner = shown.at + (direction(angle += pi / 3) * 17.0F);
    canvas.glow(shown.at, 50, look.colour * 0.35F);
    canvas.loop(corners, look.colour);
    write(canvas, look.sign, shown.at, 13, vec3(1), Align::centre);
  }
  for (const auto [blast] : world.query<const Blast>()) {
    const float left = 1 - blast.age;
    canvas.glow(blast.at, blast.radius * 1.6F, (blast.colour + 0.4F) * left * left);
    canvas.arc(blast.at, blast.radius * (1 - (left * left)), blast.colour * left);
  }
}

void draw_marks(Canvas& canvas, const quire::World& world, Entity own_ship) {
  world.query<const Shown, const Collider, const Hull, quire::Without<Rock, Wrecked>>().each(
      [&](Entity craft, const Shown& shown, const Collider& body, const Hull& hull) {
        const vec3 colour = colour_of(world, craft);
        canvas.glow(shown.at, body.radius * 3.2F, colour * 0.22F);
        if (const auto* shield = world.get<Shielded>(craft)) {
          canvas.arc(shown.at, body.radius + 17, look_of(Gift::shield).colour * std::min(1.0F, shield->seconds));
        }
        if (craft == own_ship) return;
        const vec2 below = shown.at + vec2(0, body.radius + 24);
        if (hull.points < hull.max) canvas.bar(below - vec2(22, 0), 44, hull.points / hull.max, colour, 3);
        if (const auto* pilot = world.get<Pilot>(craft)) {
          write(canvas, pilot->name, below + vec2(0, 14), 10, colour * 0.8F, Align::centre);
        }
      });

  // Brackets around what this ship's turrets have chosen.
  for (const Entity part : world.sources<quire::ChildOf>(own_ship)) {
    const auto* turret = world.get<Turret>(part);
    if (turret == nullptr || !world.has<Shown, Collider>(turret->target)) continue;
    for (const float angle : {0.5F, 0.5F + (pi / 2), 0.5F + pi, 0.5F - (pi / 2)}) {
      canvas.arc(world.get<Shown>(turret->target)->at, world.get<Collider>(turret->target)->radius + 18,
                 colour_of(world, own_ship) * 0.5F, angle, 0.57F);
    }
  }
}

}  // namespace

void draw_things(Canvas& canvas, const quire::World& world, Entity own_ship) {
  draw_bodies(canvas, world);
  draw_loose_things(canvas, world);
  draw_marks(canvas, world, own_ship);
  canvas.flush();
}

}  // namespace arena
