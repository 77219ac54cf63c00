#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "game/components.hpp"

namespace arena {

/// Finds the solid bodies near a point. It is filled afresh in each step.
class Grid {
 public:
  struct Body {
    Entity entity;
    vec2 at;
    float radius;
    Side side;
  };

  void clear() {
    for (const int cell : used_) cells_[cell].clear();
    used_.clear();
    largest_ = 0;
  }

  void insert(const Body& body) {
    const int cell = (line_of(body.at.y) * lines) + line_of(body.at.x);
    if (cells_[cell].empty()) used_.push_back(cell);
    cells_[cell].push_back(body);
    largest_ = std::max(largest_, body.radius);
  }

  /// Calls `visit(body)` once for each body that overlaps the circle.
  template <class F>
  void touching(vec2 at, float radius, F visit) const {
    // A body is only in the cell of its centre, so look as much further as the largest reaches.
    const float reach = radius + largest_;
    for (int y = line_of(at.y - reach); y <= line_of(at.y + reach); ++y) {
      for (int x = line_of(at.x - reach); x <= line_of(at.x + reach); ++x) {
        for (const Body& body : cells_[(y * lines) + x]) {
          if (glm::distance(at, body.at) < radius + body.radius) visit(body);
        }
      }
    }
  }

 private:
  QUIRE_FRIEND(Grid);
  static constexpr int lines = 48;

  /// What is beyond the edge, or not a number, counts as on it.
  static int line_of(float coordinate) {
    const float line = (coordinate + arena_radius) * (lines / (2 * arena_radius));
    return line >= 0 ? static_cast<int>(std::min(line, lines - 1.0F)) : 0;
  }

  std::vector<std::vector<Body>> cells_ = std::vector<std::vector<Body>>(lines * lines);
  std::vector<int> used_;
  float largest_ = 0;
};
QUIRE_COMPONENT(Grid, "arena::grid", (QUIRE_SKIP(cells_), QUIRE_SKIP(used_), largest_), quire::transient);

}  // namespace arena
