#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "cluster/space.hpp"
#include "quire/cluster/neighbours.hpp"

namespace quire::detail::clustering {

/// Lists the points that are near each of many centres, in the order in which the points were given.
///
/// It halves the centres' box again and again, and keeps for each half the points that are in reach of it. Filtering
/// keeps their order, so nothing is sorted. It filters in floats, and asks the doubles only where those could disagree.
class NeighbourFinder {
 public:
  /// `found(centre, numbers)` is called once for each centre. The numbers are good until the next run.
  using Found = FunctionRef<void(std::uint32_t, std::span<const std::uint32_t>)>;

  /// `centres` are numbers of points, and are reordered. All coordinates are finite.
  void run(std::span<const ListedPoint> points, std::span<std::uint32_t> centres, double radius, Found found);

  /// Points in rising order, with their places in a frame that makes those of the centres small.
  struct Candidates {
    /// How many may be read or written past the last.
    static constexpr std::size_t slack = 8;

    void make_room(std::size_t most);

    std::array<std::vector<float>, 3> at;
    std::vector<std::uint32_t> numbers;
    std::size_t count = 0;
  };

 private:
  struct Frame {
    [[nodiscard]] float place(double coordinate, std::size_t axis) const noexcept {
      return static_cast<float>((coordinate - origin[axis]) / unit);
    }

    Point origin{};
    double unit = 1;
  };

  Frame reframe(Candidates& candidates, const Box& box) const;
  void divide(std::size_t depth, std::span<std::uint32_t> centres, const Box& box, Frame frame);
  void list(Candidates& candidates, std::span<const std::uint32_t> centres, const Frame& frame);
  /// Room for that many numbers after those that are used.
  std::uint32_t* room_for(std::size_t count);

  std::span<const ListedPoint> points_;
  double radius_ = 0;
  const Found* found_ = nullptr;
  /// By depth.
  std::deque<Candidates> levels_;
  std::vector<std::uint32_t> upper_half_;
  std::vector<std::vector<std::uint32_t>> blocks_;
  std::size_t block_ = 0;
  std::size_t used_ = 0;
};

}  // namespace quire::detail::clustering
