#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <utility>

#include "quire/cluster/options.hpp"
#include "quire/core/entity.hpp"

namespace quire::detail::clustering {

struct NeighbourLists;

struct ListedPoint {
  cluster::Point at;
  Entity entity;
};

}  // namespace quire::detail::clustering

namespace quire::cluster {

struct Neighbour {
  /// An entity of this rank, or a ghost.
  Entity entity;
  /// From the centre to the neighbour.
  Point offset{};
  double squared_distance = 0;
};

/// The neighbours of one entity, by rising global id. Good for as long as the Neighbours that gave it.
class NeighbourRange {
 public:
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Neighbour;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Neighbour;

    Iterator() = default;
    Iterator(const NeighbourRange& range, const std::uint32_t* number) noexcept
        : points_(range.points_), centre_(range.centre_), number_(number) {}

    Neighbour operator*() const noexcept {
      const detail::clustering::ListedPoint& point = points_[*number_];
      const double x = point.at[0] - centre_[0];
      const double y = point.at[1] - centre_[1];
      const double z = point.at[2] - centre_[2];
      return {point.entity, {x, y, z}, (x * x) + (y * y) + (z * z)};
    }
    Iterator& operator++() noexcept {
      ++number_;
      return *this;
    }
    Iterator operator++(int) noexcept { return std::exchange(*this, ++Iterator(*this)); }
    bool operator==(const Iterator& other) const noexcept { return number_ == other.number_; }

   private:
    const detail::clustering::ListedPoint* points_ = nullptr;
    Point centre_{};
    const std::uint32_t* number_ = nullptr;
  };

  NeighbourRange() = default;
  NeighbourRange(const detail::clustering::ListedPoint* points, const Point& centre,
                 std::span<const std::uint32_t> numbers) noexcept
      : points_(points), centre_(centre), numbers_(numbers) {}

  [[nodiscard]] Iterator begin() const noexcept { return {*this, numbers_.data()}; }
  [[nodiscard]] Iterator end() const noexcept { return {*this, numbers_.data() + numbers_.size()}; }
  /// `place` is below size().
  [[nodiscard]] Neighbour operator[](std::size_t place) const noexcept { return *Iterator(*this, &numbers_[place]); }
  [[nodiscard]] std::size_t size() const noexcept { return numbers_.size(); }
  [[nodiscard]] bool empty() const noexcept { return numbers_.empty(); }

 private:
  const detail::clustering::ListedPoint* points_ = nullptr;
  Point centre_{};
  std::span<const std::uint32_t> numbers_;
};

/// Who was near whom when Cluster::neighbours was called. It never changes, so any number of threads may read it.
class Neighbours {
 public:
  explicit Neighbours(std::shared_ptr<const detail::clustering::NeighbourLists> lists) noexcept
      : lists_(std::move(lists)) {}

  /// The others within the radius, whose edge counts. Empty for a ghost, and for an entity that had no position or was
  /// disabled.
  [[nodiscard]] NeighbourRange of(Entity entity) const& noexcept;
  /// Keep the Neighbours in a variable: it owns what the range shows.
  NeighbourRange of(Entity entity) const&& = delete;

 private:
  std::shared_ptr<const detail::clustering::NeighbourLists> lists_;
};

}  // namespace quire::cluster
