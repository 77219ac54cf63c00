#include "window/canvas.hpp"

#include <algorithm>
#include <cmath>

namespace arena {

int Canvas::vertex(vec2 at, vec3 colour) {
  const auto byte = [](float value) { return static_cast<Uint8>(value > 0 ? std::min(value, 1.0F) * 255 : 0); };
  const vec2 pixel = shift_ + (at * zoom_);
  vertices_.push_back({{pixel.x, pixel.y}, {byte(colour.r), byte(colour.g), byte(colour.b), 255}, {}});
  return static_cast<int>(vertices_.size()) - 1;
}

void Canvas::line(vec2 from, vec2 to, vec3 colour, float width) {
  // A bright spine that fades to a dark rim, which also smooths the edges.
  const vec2 along = (from == to ? vec2(1, 0) : glm::normalize(to - from)) * std::max(width, 1.3F / zoom_);
  const vec2 across{-along.y, along.x};
  const int a = vertex(from, colour);
  const int b = vertex(to, colour);
  const int before = vertex(from - (along * 0.5F), {});
  const int after = vertex(to + (along * 0.5F), {});
  for (const vec2 side : {across, -across}) {
    const int c = vertex(to + side, {});
    const int d = vertex(from + side, {});
    indices_.insert(indices_.end(), {a, b, c, a, c, d, a, d, before, b, after, c});
  }
}

void Canvas::beam(vec2 from, vec2 to, vec3 colour) {
  line(from, to, colour * 0.16F, 8);
  line(from, to, colour, 2);
}

void Canvas::loop(std::span<const vec2> corners, vec3 colour) {
  for (std::size_t i = 0; i < corners.size(); ++i) beam(corners[i], corners[(i + 1) % corners.size()], colour);
}

void Canvas::arc(vec2 centre, float radius, vec3 colour, float from, float sweep) {
  const int pieces = 2 + static_cast<int>(sweep * std::sqrt(std::clamp(radius, 1.0F, arena_radius)) * 0.7F);
  const auto point = [&](int i) {
    return centre + (direction(from + (sweep * static_cast<float>(i) / static_cast<float>(pieces))) * radius);
  };
  for (int i = 0; i < pieces; ++i) line(point(i), point(i + 1), colour);
}

void Canvas::glow(vec2 centre, float radius, vec3 colour) {
  const int spokes = radius < 6 ? 6 : 20;
  const int middle = vertex(centre, colour);
  for (int i = 0; i < spokes; ++i) {
    const vec2 spoke = direction(2 * pi * static_cast<float>(i) / static_cast<float>(spokes)) * radius;
    const int inner = vertex(centre + (spoke * 0.45F), colour * 0.3F);
    const int outer = vertex(centre + spoke, {});
    const int next = middle + 1 + (2 * ((i + 1) % spokes));
    indices_.insert(indices_.end(), {middle, inner, next, inner, outer, next + 1, inner, next + 1, next});
  }
}

void Canvas::fill(vec2 centre, std::span<const vec2> corners, vec3 middle, vec3 rim) {
  const int hub = vertex(centre, middle);
  const int count = static_cast<int>(corners.size());
  for (int i = 0; i < count; ++i) {
    indices_.insert(indices_.end(), {hub, vertex(corners[i], rim), hub + 1 + ((i + 1) % count)});
  }
}

void Canvas::bar(vec2 left, float length, float share, vec3 colour, float width) {
  for (const auto& [part, light] : {std::pair(1.0F, colour * 0.2F), std::pair(share, colour * 0.7F)}) {
    const vec2 right = left + vec2(length * glm::clamp(part, 0.0F, 1.0F), 0);
    const vec2 half{0, width / 2};
    const vec2 corners[] = {left - half, right - half, right + half, left + half};
    fill(left, corners, light, light);
  }
}

void Canvas::flush(SDL_BlendMode mode) {
  if (indices_.empty()) return;
  SDL_SetRenderDrawBlendMode(renderer_, mode);
  SDL_RenderGeometry(renderer_, nullptr, vertices_.data(), static_cast<int>(vertices_.size()), indices_.data(),
                     static_cast<int>(indices_.size()));
  vertices_.clear();
  indices_.clear();
}

}  // namespace arena
