#pragma once

#include <SDL.h>

#include <span>
#include <vector>

#include "game/geometry.hpp"

namespace arena {

/// Draws lines and spots of light, as on a vector screen. Colours add up.
class Canvas {
 public:
  explicit Canvas(SDL_Renderer* renderer) : renderer_(renderer) {}

  /// From now on the point `origin` is drawn at `pixel`, and a unit is `zoom` pixels.
  void look(vec2 origin, vec2 pixel, float zoom) {
    shift_ = pixel - (origin * zoom);
    zoom_ = zoom;
  }

  void line(vec2 from, vec2 to, vec3 colour, float width = 1.6F);
  /// A line with a halo.
  void beam(vec2 from, vec2 to, vec3 colour);
  void loop(std::span<const vec2> corners, vec3 colour);
  void arc(vec2 centre, float radius, vec3 colour, float from = 0, float sweep = 2 * pi);
  /// Brightest in the middle, and nothing at the rim.
  void glow(vec2 centre, float radius, vec3 colour);
  /// Every corner must be in sight of the centre.
  void fill(vec2 centre, std::span<const vec2> corners, vec3 middle, vec3 rim);
  void bar(vec2 left, float length, float share, vec3 colour, float width);

  /// Draws what has been gathered. With SDL_BLENDMODE_NONE it hides what is below.
  void flush(SDL_BlendMode mode = SDL_BLENDMODE_ADD);

 private:
  int vertex(vec2 at, vec3 colour);

  SDL_Renderer* renderer_;
  vec2 shift_{};
  float zoom_ = 1;
  std::vector<SDL_Vertex> vertices_;
  std::vector<int> indices_;
};

}  // namespace arena
