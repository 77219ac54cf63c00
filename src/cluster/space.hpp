#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "quire/cluster/detail/position_type.hpp"
#include "quire/cluster/options.hpp"
#include "quire/core/error.hpp"

namespace quire::detail::clustering {

using cluster::Box;
using cluster::Point;

/// By how many lengths of each axis a copy is shifted.
using Image = std::array<std::int8_t, 3>;

/// A number for each image, and 0 for no shift. Comparing these is quicker than comparing the arrays.
[[nodiscard]] constexpr int code_of(Image image) noexcept { return image[0] + (3 * image[1]) + (9 * image[2]); }

[[nodiscard]] std::string to_text(const Point& at);

[[nodiscard]] inline std::size_t longest_axis(const Box& box) noexcept {
  std::size_t longest = 0;
  for (std::size_t axis = 1; axis < 3; ++axis) {
    if (box.high[axis] - box.low[axis] > box.high[longest] - box.low[longest]) longest = axis;
  }
  return longest;
}

/// The box that the simulation fills, and how it wraps around.
class Space {
 public:
  static Result<void> check(const cluster::Options& options, const PositionType& position);
  /// The options have passed the check.
  Space(const cluster::Options& options, const PositionType& type) noexcept;

  /// Moves a value of the position type into the space. An error if it has no place there.
  Result<void> wrap(void* value) const;
  [[nodiscard]] Point shifted(Point at, Image image) const noexcept {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (image[axis] != 0) at[axis] += image[axis] * (box.high[axis] - box.low[axis]);
    }
    return at;
  }
  /// Calls `visit(image)` for each shift, none among them, that leaves the place within `distance` of the space.
  template <class F>
  void for_each_image(const Point& at, double distance, F&& visit) const {
    std::array<int, 3> first{};
    std::array<int, 3> last{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      first[axis] = periodic[axis] && box.high[axis] - at[axis] <= distance ? -1 : 0;
      last[axis] = periodic[axis] && at[axis] - box.low[axis] <= distance ? 1 : 0;
    }
    for (int x = first[0]; x <= last[0]; ++x) {
      for (int y = first[1]; y <= last[1]; ++y) {
        for (int z = first[2]; z <= last[2]; ++z)
          visit(Image{static_cast<std::int8_t>(x), static_cast<std::int8_t>(y), static_cast<std::int8_t>(z)});
      }
    }
  }
  /// How far a place is from a part along the axis on which that is farthest, the short way round.
  [[nodiscard]] double distance(const Point& at, const Box& part) const noexcept;
  /// A box of the places that are in the part by more than `margin`, for use with is_in.
  [[nodiscard]] Box inside(Box part, double margin) const noexcept;
  [[nodiscard]] static bool is_in(const Point& at, const Box& inner) noexcept {
    return inner.low[0] < at[0] && at[0] < inner.high[0] && inner.low[1] < at[1] && at[1] < inner.high[1] &&
           inner.low[2] < at[2] && at[2] < inner.high[2];
  }

  PositionType position;
  Box box;
  std::array<bool, 3> periodic{};
  /// The options' reach, and as much again as rounding may add to a distance.
  double reach = 0;
};

}  // namespace quire::detail::clustering
