// What a client adds to the replicas to make them a picture. None of it reaches the server.
#pragma once

#include "online/player.hpp"
#include "window/sparks.hpp"

namespace arena {

/// On each root that is drawn.
struct Shown {
  /// Where it was at the render tick. The own ship glides after its prediction, which jumps when it was wrong.
  vec2 at;
  float heading = 0;
  float hull = 0;
  /// From 1 when it is hit, to 0.
  float flash = 0;
};

/// The ring of an explosion: an entity that only this client has.
struct Blast {
  vec2 at;
  vec3 colour;
  float radius;
  /// From 0 to 1.
  float age = 0;
};

/// Adds the systems that animate a player's world. It must last as long as they run.
class Show {
 public:
  Show(Player& player, Sparks& sparks);
  Show(const Show&) = delete;
  Show& operator=(const Show&) = delete;

  /// Where the camera looks.
  [[nodiscard]] vec2 focus() const { return focus_ + tremor_; }

 private:
  void glide(quire::World& world, float seconds);
  void smoke(quire::World& world, float seconds);
  void follow(const quire::World& world, float seconds);
  void explode(Entity replica);
  void spray(vec2 at, vec2 velocity, float speed, vec3 colour, float count);

  Player& player_;
  Sparks& sparks_;
  quire::Connection on_wreck_;
  quire::Random random_{0};
  vec2 focus_{};
  vec2 tremor_{};
  float shake_ = 0;
};

}  // namespace arena
