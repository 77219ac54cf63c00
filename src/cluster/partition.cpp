#include "cluster/partition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace quire::detail::clustering {

namespace {

/// Each pass over the points narrows the search for a cut to one bin.
constexpr std::size_t search_bins = 64;
constexpr int search_passes = 4;

}  // namespace

/// The stretch of one axis in which a cut must lie.
struct Partition::Search {
  /// The first bin has all that is below the stretch, and the last all that is above it.
  static constexpr std::size_t counts = search_bins + 2;

  [[nodiscard]] std::size_t bin_of(const Point& at) const noexcept {
    if (at[axis] < low || at[axis] >= high) return at[axis] < low ? 0 : counts - 1;
    return 1 + std::min(search_bins - 1, static_cast<std::size_t>((at[axis] - low) / (high - low) * search_bins));
  }

  /// Narrows it to the bin in which the weight passes that share of the whole.
  void narrow(std::span<const std::int64_t> weights, double share) noexcept {
    const double wanted = share * static_cast<double>(std::accumulate(weights.begin(), weights.end(), std::int64_t{0}));
    std::size_t bin = 1;
    auto below = static_cast<double>(weights[0]);
    for (; bin < search_bins && below + static_cast<double>(weights[bin]) < wanted; ++bin)
      below += static_cast<double>(weights[bin]);
    const double width = (high - low) / search_bins;
    low += width * static_cast<double>(bin - 1);
    high = low + width;
    best = wanted - below <= static_cast<double>(weights[bin]) / 2 ? low : high;
  }

  std::size_t axis = 0;
  double low = 0;
  double high = 0;
  double best = 0;
};

Partition::Partition(const Box& space, int ranks) : space_(space), cuts_(static_cast<std::size_t>(ranks)) {
  cut_evenly(all());
}

int Partition::owner(const Point& at) const noexcept {
  RankRange ranks = all();
  while (ranks.count > 1) {
    const Cut& cut = cuts_[ranks.middle()];
    ranks = at[cut.axis] < cut.at ? ranks.lower() : ranks.upper();
  }
  return ranks.first;
}

Box Partition::part(int rank) const noexcept { return box_of({rank, 1}); }

Box Partition::box_of(RankRange wanted) const noexcept {
  Box box = space_;
  for (RankRange ranks = all(); ranks.count > wanted.count;) {
    const Cut& cut = cuts_[ranks.middle()];
    const bool is_lower = wanted.first < ranks.middle();
    (is_lower ? box.high : box.low)[cut.axis] = cut.at;
    ranks = is_lower ? ranks.lower() : ranks.upper();
  }
  return box;
}

void Partition::cut_evenly(RankRange ranks) {
  if (ranks.count == 1) return;
  const Box box = box_of(ranks);
  const std::size_t axis = longest_axis(box);
  cuts_[ranks.middle()] = {axis,
                           box.low[axis] + ((box.high[axis] - box.low[axis]) * ranks.lower().count / ranks.count)};
  cut_evenly(ranks.lower());
  cut_evenly(ranks.upper());
}

void Partition::balance(Ranks& ranks, std::span<WeightedPoint> points) noexcept {
  // Whole weights have sums that every rank agrees on.
  double heaviest = 0;
  for (const WeightedPoint& point : points) heaviest = std::max(heaviest, point.weight);
  ranks.reduce({&heaviest, 1}, Reduction::max);
  for (WeightedPoint& point : points) point.weight = heaviest > 0 ? std::ceil(point.weight / heaviest * 0x1p20) : 1;

  for (std::vector<RankRange> level{all()}; true;) {
    std::erase_if(level, [](RankRange range) { return range.count == 1; });
    if (level.empty()) return;
    cut_level(ranks, level, points);
    for (const RankRange range : std::exchange(level, {})) level.insert(level.end(), {range.lower(), range.upper()});
  }
}

void Partition::cut_level(Ranks& ranks, std::span<const RankRange> level, std::span<WeightedPoint> points) {
  std::vector<std::size_t> place_of(cuts_.size(), level.size());
  for (std::size_t i = 0; i < level.size(); ++i) place_of[level[i].first] = i;
  const auto for_each_point = [&](auto visit) {
    for (WeightedPoint& point : points) {
      if (const std::size_t i = place_of[point.first_rank]; i != level.size()) visit(point, i);
    }
  };

  // The low corners are negated, so that one reduction finds both.
  std::vector<double> corners(6 * level.size(), std::numeric_limits<double>::lowest());
  for_each_point([&](const WeightedPoint& point, std::size_t i) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      corners[(6 * i) + axis] = std::max(corners[(6 * i) + axis], -point.at[axis]);
      corners[(6 * i) + 3 + axis] = std::max(corners[(6 * i) + 3 + axis], point.at[axis]);
    }
  });
  ranks.reduce(corners, Reduction::max);

  std::vector<Search> searches;
  for (std::size_t i = 0; i < level.size(); ++i) {
    const double* corner = &corners[6 * i];
    Box bounds{{-corner[0], -corner[1], -corner[2]}, {corner[3], corner[4], corner[5]}};
    if (bounds.low >= bounds.high) bounds = box_of(level[i]);
    // A cut that turns moves many entities, so it keeps its axis unless another is far longer.
    const std::size_t before = cuts_[level[i].middle()].axis;
    const std::size_t longest = longest_axis(bounds);
    const bool turns = bounds.high[longest] - bounds.low[longest] > 1.5 * (bounds.high[before] - bounds.low[before]);
    const std::size_t axis = turns ? longest : before;
    searches.push_back({axis, bounds.low[axis], bounds.high[axis]});
  }
  for (int pass = 0; pass < search_passes; ++pass) {
    std::vector<std::int64_t> weights(Search::counts * level.size());
    for_each_point([&](const WeightedPoint& point, std::size_t i) {
      weights[(Search::counts * i) + searches[i].bin_of(point.at)] += static_cast<std::int64_t>(point.weight);
    });
    ranks.reduce(weights, Reduction::sum);
    for (std::size_t i = 0; i < level.size(); ++i) {
      searches[i].narrow(std::span(weights).subspan(Search::counts * i, Search::counts),
                         static_cast<double>(level[i].lower().count) / level[i].count);
    }
  }

  for (std::size_t i = 0; i < level.size(); ++i) {
    const Box box = box_of(level[i]);
    const std::size_t axis = searches[i].axis;
    cuts_[level[i].middle()] = {axis, std::clamp(searches[i].best, box.low[axis], box.high[axis])};
  }
  for_each_point([&](WeightedPoint& point, std::size_t i) {
    const Cut& cut = cuts_[level[i].middle()];
    if (point.at[cut.axis] >= cut.at) point.first_rank = level[i].middle();
  });
}

}  // namespace quire::detail::clustering
