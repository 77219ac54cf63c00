#include "window/show.hpp"

#include "window/palette.hpp"

namespace arena {
namespace {

/// How much of a gap to close in this time, to close it at this rate whatever the length of a frame.
float easing(float rate, float seconds) { return 1 - std::exp(-rate * seconds); }

}  // namespace

Show::Show(Player& player, Sparks& sparks) : player_(player), sparks_(sparks) {
  player.client().on_departure([this](Entity replica, quire::net::Departure why) {
    if (why == quire::net::Departure::despawned) explode(replica);
  });
  on_wreck_ = player.game().on_add<Wrecked>([this](quire::World&, Entity ship, const Wrecked&) { explode(ship); });
  player.game().add_system(quire::Stage::pre_render, "animate", [this](quire::World& world) {
    const float seconds = std::min(world.resource<quire::Time>()->delta, 0.1F);
    glide(world, seconds);
    smoke(world, seconds);
    follow(world, seconds);
    sparks_.advance(seconds);
    world.query<Blast>().each([&](Entity entity, Blast& blast) {
      blast.age += 2.2F * seconds;
      if (blast.age >= 1) world.despawn(entity);
    });
  });
}

void Show::glide(quire::World& world, float seconds) {
  world.query<const Transform, const Motion>().each([&](Entity it, const Transform& transform, const Motion& motion) {
    const auto* hull = world.get<Hull>(it);
    const float points = hull != nullptr ? hull->points : 0;
    const bool is_own = it == player_.ship();
    const Transform drawn = is_own ? transform : player_.client().sample<Transform>(it).value_or(transform);
    Shown* shown = world.get_mut<Shown>(it);
    if (shown == nullptr || glm::distance(shown->at, place(drawn)) > 200) {
      world.set(it, Shown{place(drawn), heading(drawn), points});
      return;
    }
    shown->at =
        is_own ? glm::mix(shown->at + (motion.velocity * seconds), place(drawn), easing(14, seconds)) : place(drawn);
    shown->heading = heading(drawn);
    shown->flash = points < shown->hull - 1 ? 1 : std::max(0.0F, shown->flash - (6 * seconds));
    shown->hull = points;
  });
}

void Show::smoke(quire::World& world, float seconds) {
  world.query<const Shown, const Motion, const Helm, quire::Without<Wrecked>>().each(
      [&](const Shown& shown, const Motion& motion, const Helm& helm) {
        const vec2 back = -direction(shown.heading);
        if (!helm.thrusting) return;
        spray(shown.at + (back * 18.0F), motion.velocity + (back * 380.0F), 70, {1, 0.55, 0.2}, 260 * seconds);
      });
  world.query<const Shown, const Collider, quire::With<Burning>>().each([&](const Shown& shown, const Collider& body) {
    spray(shown.at + any_point(random_, body.radius), {}, 90, look_of(Gift::fire).colour, 90 * seconds);
  });
}

void Show::follow(const quire::World& world, float seconds) {
  if (const auto* ship = world.get<Shown>(player_.ship())) {
    focus_ = glm::mix(focus_, ship->at + (world.get<Motion>(player_.ship())->velocity * 0.4F), easing(4, seconds));
    shake_ = std::max(shake_, 7 * ship->flash);
  }
  shake_ *= 1 - easing(7, seconds);
  tremor_ = any_point(random_, shake_);
}

void Show::explode(Entity replica) {
  quire::World& world = player_.game();
  const auto* shown = world.get<Shown>(replica);
  if (shown == nullptr) return;
  const vec2 at = shown->at;
  const vec3 colour = colour_of(world, replica);
  const auto* body = world.get<Collider>(replica);
  if (body == nullptr) {
    spray(at, {}, 170, colour, world.has<Crate>(replica) ? 40 : 5);
    return;
  }
  const float radius = body->radius * (world.has<Rock>(replica) ? 1.0F : 2.2F);
  spray(at, {}, 170 + (radius * 4), colour, radius * 3);
  spray(at, {}, 90 + (radius * 2), {1, 0.8, 0.5}, radius * 2);
  shake_ = std::max(shake_, radius * 30 / (200 + glm::distance(at, focus_)));
  world.spawn(Blast{at, colour, radius * 2.2F});
}

void Show::spray(vec2 at, vec2 velocity, float speed, vec3 colour, float count) {
  // A fraction of a spark is a chance of one. Each has a head start, so that a stream does not come in puffs.
  for (int left = static_cast<int>(std::min(count, 1000.0F) + random_.uniform(0.0F, 1.0F)); left > 0; --left) {
    const vec2 way = velocity + any_point(random_, speed);
    sparks_.emit({at + (way * random_.uniform(0.0F, 0.04F)), way, colour, random_.uniform(0.2F, 0.9F)});
  }
}

}  // namespace arena
