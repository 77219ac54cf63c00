#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cluster/ranks.hpp"
#include "cluster/space.hpp"

namespace quire::detail::clustering {

struct WeightedPoint {
  Point at{};
  double weight = 1;
  /// For balance: the first of the ranks among which it is still to be placed.
  int first_rank = 0;
};

/// Which rank has which box of space. A plane cuts the ranks' box in two, one side for each half of them, and so on.
class Partition {
 public:
  /// Parts of equal volume.
  Partition(const Box& space, int ranks);

  [[nodiscard]] int owner(const Point& at) const noexcept;
  [[nodiscard]] Box part(int rank) const noexcept;
  /// Calls `visit(rank)` for each part that is within `distance` of the place along every axis on which it was cut.
  template <class F>
  void for_each_near(const Point& at, double distance, F&& visit) const {
    visit_near(all(), at, distance, visit);
  }

  /// Collective. Moves the cuts so that the parts have equal shares of all ranks' points.
  void balance(Ranks& ranks, std::span<WeightedPoint> points) noexcept;

 private:
  struct RankRange {
    [[nodiscard]] int middle() const noexcept { return first + (count / 2); }
    [[nodiscard]] RankRange lower() const noexcept { return {first, count / 2}; }
    [[nodiscard]] RankRange upper() const noexcept { return {middle(), count - (count / 2)}; }

    int first;
    int count;
  };
  /// A place that is below `at` belongs to the lower ranks.
  struct Cut {
    std::size_t axis = 0;
    double at = 0;
  };
  struct Search;

  [[nodiscard]] RankRange all() const noexcept { return {0, static_cast<int>(cuts_.size())}; }
  [[nodiscard]] Box box_of(RankRange wanted) const noexcept;
  void cut_evenly(RankRange ranks);
  void cut_level(Ranks& ranks, std::span<const RankRange> level, std::span<WeightedPoint> points);

  template <class F>
  void visit_near(RankRange ranks, const Point& at, double distance, F& visit) const {
    while (ranks.count > 1) {
      const Cut& cut = cuts_[ranks.middle()];
      const bool reaches_upper = at[cut.axis] + distance >= cut.at;
      if (reaches_upper && at[cut.axis] - distance <= cut.at) visit_near(ranks.lower(), at, distance, visit);
      ranks = reaches_upper ? ranks.upper() : ranks.lower();
    }
    visit(ranks.first);
  }

  Box space_;
  /// By the first rank above the cut.
  std::vector<Cut> cuts_;
};

}  // namespace quire::detail::clustering
