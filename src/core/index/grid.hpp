// The geometry that spatial lookups share. It holds for every finite coordinate and radius.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "quire/core/detail/index_key.hpp"

namespace quire::detail {

struct Placed {
  Coordinates at{};
  Entity entity;
};

/// Squares of lengths beyond these overflow or vanish, and are scaled by a power of two first.
inline constexpr double longest_squared = 0x1p500;
inline constexpr double shortest_squared = 0x1p-500;
inline constexpr double length_scale = 0x1p600;

/// `before` scales the coordinates, and `after` their differences.
[[nodiscard]] inline double squared_distance(const Coordinates& a, const Coordinates& b, double before = 1,
                                             double after = 1) noexcept {
  const auto along = [&](std::size_t axis) { return ((a[axis] * before) - (b[axis] * before)) * after; };
  return (along(0) * along(0)) + (along(1) * along(1)) + (along(2) * along(2));
}

/// A value that is in the order of distances.
[[nodiscard]] inline std::pair<int, double> distance_rank(const Coordinates& a, const Coordinates& b) noexcept {
  const double plain = squared_distance(a, b);
  if (plain < shortest_squared * shortest_squared) return {0, squared_distance(a, b, 1, length_scale)};
  if (plain <= longest_squared * longest_squared) return {1, plain};
  const double scaled = squared_distance(a, b, 1 / length_scale);
  return {2, std::isnan(scaled) ? std::numeric_limits<double>::infinity() : scaled};
}

/// A radius that is not negative, and the test of whether two places are within it.
class Radius {
 public:
  explicit Radius(double length) noexcept
      : before_(length > longest_squared ? 1 / length_scale : 1),
        after_(length < shortest_squared ? length_scale : 1),
        squared_((length * before_ * after_) * (length * before_ * after_)),
        reach_(length * (1 + 0x1p-40)) {}

  [[nodiscard]] bool is_plain() const noexcept { return before_ == after_; }
  [[nodiscard]] double squared() const noexcept { return squared_; }
  [[nodiscard]] bool spans(const Coordinates& a, const Coordinates& b) const noexcept {
    return squared_distance(a, b, before_, after_) <= squared_;
  }
  /// The corners of a box that holds all that it spans from the centre, however that is rounded.
  [[nodiscard]] std::array<Coordinates, 2> box(const Coordinates& centre) const noexcept {
    return {{{centre[0] - reach_, centre[1] - reach_, centre[2] - reach_},
             {centre[0] + reach_, centre[1] + reach_, centre[2] + reach_}}};
  }

 private:
  double before_;
  double after_;
  double squared_;
  double reach_;
};

/// Cuts space into cubes, and hashes them to slots. Cubes that are neighbours along x get neighbouring slots.
class Grid {
 public:
  using Cube = std::array<std::int64_t, 3>;

  struct Cubes {
    [[nodiscard]] double count() const noexcept {
      double product = 1;
      for (std::size_t axis = 0; axis < 3; ++axis)
        product *= static_cast<double>(std::max<std::int64_t>(high[axis] - low[axis] + 1, 0));
      return product;
    }

    Cube low;
    Cube high;
  };

  Grid() = default;
  /// `slots` is a power of two.
  Grid(double edge, std::size_t slots) noexcept
      : per_unit_(std::clamp(1 / edge, std::numeric_limits<double>::min(), std::numeric_limits<double>::max())),
        mask_(static_cast<std::uint32_t>(slots - 1)) {}

  /// The slot of a place, which from now on counts as occupied.
  std::uint32_t enter(const Coordinates& at) noexcept {
    const Cube cube{number_of(at[0]), number_of(at[1]), number_of(at[2])};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      occupied_.low[axis] = std::min(occupied_.low[axis], cube[axis]);
      occupied_.high[axis] = std::max(occupied_.high[axis], cube[axis]);
    }
    return slot(cube[0], cube[1], cube[2]);
  }

  /// The cubes that a box touches, but for those beyond all that were ever occupied.
  [[nodiscard]] Cubes cover(const std::array<Coordinates, 2>& box) const noexcept {
    Cubes cubes{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      cubes.low[axis] = std::max(number_of(box[0][axis]), occupied_.low[axis]);
      cubes.high[axis] = std::min(number_of(box[1][axis]), occupied_.high[axis]);
    }
    return cubes;
  }

  /// Calls `visit(first, end)` for runs of slots that hold the cubes, which are fewer than the slots. Runs may overlap.
  template <class F>
  void for_each_run(const Cubes& cubes, F&& visit) const {
    if (cubes.high[0] < cubes.low[0] || cubes.high[1] < cubes.low[1]) return;
    const auto length = static_cast<std::uint32_t>(cubes.high[0] - cubes.low[0] + 1);
    for (std::int64_t z = cubes.low[2]; z <= cubes.high[2]; ++z) {
      for (std::int64_t y = cubes.low[1]; y <= cubes.high[1]; ++y) {
        const std::uint32_t first = slot(cubes.low[0], y, z);
        visit(first, std::min(first + length, mask_ + 1));
        if (first + length > mask_ + 1) visit(std::uint32_t{0}, (first + length) & mask_);
      }
    }
  }

 private:
  static constexpr std::int64_t farthest = std::int64_t{1} << 50;

  /// It never falls as the coordinate rises, which is all that a cover needs.
  [[nodiscard]] std::int64_t number_of(double coordinate) const noexcept {
    constexpr auto limit = static_cast<double>(farthest);
    const double scaled = std::min(limit, std::max(-limit, coordinate * per_unit_));
    const auto truncated = static_cast<std::int64_t>(scaled);
    return truncated - (static_cast<double>(truncated) > scaled ? 1 : 0);
  }
  [[nodiscard]] std::uint32_t slot(std::int64_t x, std::int64_t y, std::int64_t z) const noexcept {
    const std::uint64_t row =
        (static_cast<std::uint64_t>(y) * 0x9E3779B97F4A7C15) + (static_cast<std::uint64_t>(z) * 0xC2B2AE3D27D4EB4F);
    return static_cast<std::uint32_t>((row >> 36) + static_cast<std::uint64_t>(x)) & mask_;
  }

  double per_unit_ = 1;
  std::uint32_t mask_ = 0;
  Cubes occupied_{{farthest, farthest, farthest}, {-farthest, -farthest, -farthest}};
};

/// The edge of a cube that holds a few points where most of them are, however far apart their clusters lie.
[[nodiscard]] double fitting_edge(std::span<const Placed> points);

/// Calls `visit(entity, later ones)` for each of the points, in their order, that has later ones in reach.
void for_each_pair(std::span<const Placed> points, double radius,
                   FunctionRef<void(Entity, std::span<const Entity>)> visit);

}  // namespace quire::detail
