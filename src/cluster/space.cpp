#include "cluster/space.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdio>
#include <limits>

#include "core/base/support.hpp"
#include "core/types/registry/registry.hpp"

namespace quire::detail::clustering {

std::string to_text(const Point& at) {
  std::array<char, 96> chars{};
  std::snprintf(chars.data(), chars.size(), "(%.9g, %.9g, %.9g)", at[0], at[1], at[2]);
  return chars.data();
}

Result<void> Space::check(const cluster::Options& options, const PositionType& position) {
  const auto refuse = [](const auto&... reason) { return Error(ErrorCode::invalid_argument, text(reason...)); };
  if (!is_saved(component_of(position.component))) {
    return refuse("the position ", position.component.name(),
                  " cannot travel. Describe it with QUIRE_COMPONENT, as neither transient nor external");
  }
  if (!std::isfinite(options.reach) || options.reach < 0)
    return refuse("reach is ", options.reach, ". Give a finite distance that is not negative");
  if (options.max_message_bytes == 0 || options.max_message_bytes > INT_MAX)
    return refuse("max_message_bytes is ", options.max_message_bytes, ". Give a number from 1 to ", INT_MAX);
  if (std::ranges::count(options.ghost_components, ComponentId{}) != 0) return refuse("ghost_components has a null id");
  for (const ComponentId listed : options.ghost_components) {
    if (!listed.described() || listed.attributes().external)
      return refuse("ghosts cannot have ", listed.name(), ". Describe it with QUIRE_COMPONENT, and not as external");
  }
  for (std::size_t axis = 0; axis < position.dimensions; ++axis) {
    const double length = options.high[axis] - options.low[axis];
    const bool is_periodic = options.periodic.axes[axis];
    if (!std::isfinite(length) || length < 0 || (is_periodic && length == 0)) {
      return refuse("the space runs from ", to_text(options.low), " to ", to_text(options.high),
                    ". Give finite corners, with high above low on each axis");
    }
    if (is_periodic && options.reach > length)
      return refuse("reach is ", options.reach, ", but a periodic axis is only ", length, " long. Lower the reach");
    if (is_periodic && position.is_integral &&
        (std::trunc(length) != length || std::trunc(options.low[axis]) != options.low[axis]))
      return refuse(position.component.name(), " has whole numbers. Give whole corners for its periodic axes");
  }
  return {};
}

Space::Space(const cluster::Options& options, const PositionType& type) noexcept : position(type) {
  double largest = options.reach;
  for (std::size_t axis = 0; axis < position.dimensions; ++axis) {
    box.low[axis] = options.low[axis];
    box.high[axis] = options.high[axis];
    periodic[axis] = options.periodic.axes[axis];
    largest = std::max({largest, std::abs(box.low[axis]), std::abs(box.high[axis])});
  }
  reach = options.reach + (8 * position.epsilon * largest);
}

Result<void> Space::wrap(void* value) const {
  Point at = position.read(value);
  const auto is_outside = [&](std::size_t axis) {
    return at[axis] < box.low[axis] || (periodic[axis] ? at[axis] >= box.high[axis] : at[axis] > box.high[axis]);
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (std::isnan(at[axis]))
      return Error(ErrorCode::invalid_argument,
                   text(to_text(at), ", which is not a number. Give it a finite position"));
    if (is_outside(axis) && (!periodic[axis] || std::isinf(at[axis]))) {
      return Error(ErrorCode::invalid_argument, text(to_text(at), ", outside the space from ", to_text(box.low), " to ",
                                                     to_text(box.high), ". Keep it inside, or despawn it"));
    }
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!is_outside(axis)) continue;
    const double length = box.high[axis] - box.low[axis];
    const double rest = std::fmod(at[axis] - box.low[axis], length);
    // Rounding to the position's type may leave it just outside, and the low face, or a step above it, is then nearest.
    const double step = position.epsilon * std::abs(box.low[axis]);
    for (const double place :
         {box.low[axis] + (rest < 0 ? rest + length : rest), box.low[axis], box.low[axis] + step}) {
      at[axis] = place;
      position.write(value, at);
      at = position.read(value);
      if (!is_outside(axis)) break;
    }
  }
  return {};
}

double Space::distance(const Point& at, const Box& part) const noexcept {
  double farthest = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto gap = [&](double place) { return std::max(part.low[axis] - place, place - part.high[axis]); };
    const double length = periodic[axis] ? box.high[axis] - box.low[axis] : 0;
    farthest = std::max(farthest, std::min({gap(at[axis]), gap(at[axis] - length), gap(at[axis] + length)}));
  }
  return farthest;
}

Box Space::inside(Box part, double margin) const noexcept {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const bool is_flat = box.low[axis] == box.high[axis];
    // Along a flat axis, only the one coordinate lies between its two neighbours.
    constexpr double infinity = std::numeric_limits<double>::infinity();
    part.low[axis] = is_flat ? std::nextafter(box.low[axis], -infinity) : part.low[axis] + margin;
    part.high[axis] = is_flat ? std::nextafter(box.high[axis], infinity) : part.high[axis] - margin;
  }
  return part;
}

}  // namespace quire::detail::clustering
