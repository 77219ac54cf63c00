#include "cluster/neighbour_search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32) && !defined(QUIRE_NO_AVX2)
#define QUIRE_CLUSTER_AVX2
#include <immintrin.h>
#endif

namespace quire::detail::clustering {
namespace {

using Candidates = NeighbourFinder::Candidates;

/// A bound on the error of a distance in a frame, where coordinates are below 2.
constexpr float frame_error = 0x1p-20F;

void keep_between(const Candidates& from, std::size_t axis, float low, float high, Candidates& to) noexcept {
  to.count = 0;
  for (std::size_t i = 0; i < from.count; ++i) {
    for (std::size_t each = 0; each < 3; ++each) to.at[each][to.count] = from.at[each][i];
    to.numbers[to.count] = from.numbers[i];
    to.count += low <= from.at[axis][i] && from.at[axis][i] <= high ? 1 : 0;
  }
}

#ifdef QUIRE_CLUSTER_AVX2

/// For each mask of 8 lanes, the lanes that it has.
constexpr auto lanes_of_mask = [] {
  std::array<std::array<std::uint32_t, 8>, 256> table{};
  for (std::uint32_t mask = 0; mask < 256; ++mask) {
    for (std::uint32_t lane = 0, count = 0; lane < 8; ++lane) {
      if ((mask >> lane & 1) != 0) table[mask][count++] = lane;
    }
  }
  return table;
}();

[[gnu::target("avx2")]] inline __m256i load_lanes(const void* lanes) noexcept {
  return _mm256_loadu_si256(static_cast<const __m256i*>(lanes));
}

[[gnu::target("avx2")]] inline void store_lanes(void* to, const void* from, __m256i lanes) noexcept {
  _mm256_storeu_si256(static_cast<__m256i*>(to), _mm256_permutevar8x32_epi32(load_lanes(from), lanes));
}

[[gnu::target("avx2")]] void keep_between_avx2(const Candidates& from, std::size_t axis, float low, float high,
                                               Candidates& to) noexcept {
  // Copies of the pointers, since a store of lanes may alias anything.
  const std::array<const float*, 3> source{from.at[0].data(), from.at[1].data(), from.at[2].data()};
  const std::array<float*, 3> target{to.at[0].data(), to.at[1].data(), to.at[2].data()};
  const float* const tested = source[axis];
  const std::uint32_t* const numbers = from.numbers.data();
  std::uint32_t* const kept_numbers = to.numbers.data();
  std::size_t kept = 0;
  for (std::size_t i = 0, count = from.count; i < count; i += 8) {
    const __m256 at = _mm256_loadu_ps(tested + i);
    const auto mask = static_cast<unsigned>(_mm256_movemask_ps(_mm256_and_ps(
        _mm256_cmp_ps(at, _mm256_set1_ps(low), _CMP_GE_OQ), _mm256_cmp_ps(at, _mm256_set1_ps(high), _CMP_LE_OQ))));
    const __m256i lanes = load_lanes(lanes_of_mask[mask].data());
    for (std::size_t each = 0; each < 3; ++each) store_lanes(target[each] + kept, source[each] + i, lanes);
    store_lanes(kept_numbers + kept, numbers + i, lanes);
    kept += static_cast<std::size_t>(std::popcount(mask));
  }
  to.count = kept;
}

/// Writes the numbers of the others that are within `outer`, and returns their end. `is_sure` says whether all of them
/// are within `inner`. Both are squares.
[[gnu::target("avx2")]] std::uint32_t* select_avx2(const Candidates& from, std::uint32_t self,
                                                   const std::array<float, 3>& centre, float inner, float outer,
                                                   std::uint32_t* out, bool& is_sure) noexcept {
  const std::array<const float*, 3> at{from.at[0].data(), from.at[1].data(), from.at[2].data()};
  const std::uint32_t* const numbers = from.numbers.data();
  const __m256 centre_x = _mm256_set1_ps(centre[0]);
  const __m256 centre_y = _mm256_set1_ps(centre[1]);
  const __m256 centre_z = _mm256_set1_ps(centre[2]);
  __m256 farthest = _mm256_setzero_ps();
  for (std::size_t i = 0, count = from.count; i < count; i += 8) {
    const __m256 x = _mm256_loadu_ps(at[0] + i) - centre_x;
    const __m256 y = _mm256_loadu_ps(at[1] + i) - centre_y;
    const __m256 z = _mm256_loadu_ps(at[2] + i) - centre_z;
    const __m256 squared = (x * x) + (y * y) + (z * z);
    const __m256i is_self = _mm256_cmpeq_epi32(load_lanes(numbers + i), _mm256_set1_epi32(static_cast<int>(self)));
    const __m256 is_near =
        _mm256_andnot_ps(_mm256_castsi256_ps(is_self), _mm256_cmp_ps(squared, _mm256_set1_ps(outer), _CMP_LE_OQ));
    farthest = _mm256_max_ps(farthest, _mm256_and_ps(squared, is_near));
    const auto mask = static_cast<unsigned>(_mm256_movemask_ps(is_near));
    store_lanes(out, numbers + i, load_lanes(lanes_of_mask[mask].data()));
    out += std::popcount(mask);
  }
  is_sure = _mm256_movemask_ps(_mm256_cmp_ps(farthest, _mm256_set1_ps(inner), _CMP_GE_OQ)) == 0;
  return out;
}

bool is_wide() noexcept {
  static const bool wide = __builtin_cpu_supports("avx2");
  return wide;
}

#endif

/// A NaN passes no test, so a loop may run on to a multiple of 8.
void pad(Candidates& candidates) noexcept {
  for (std::vector<float>& at : candidates.at)
    std::fill_n(&at[candidates.count], Candidates::slack, std::numeric_limits<float>::quiet_NaN());
}

}  // namespace

void Candidates::make_room(std::size_t most) {
  if (numbers.size() >= most + slack) return;
  for (std::vector<float>& coordinates : at) coordinates.resize(most + slack);
  numbers.resize(most + slack);
}

void NeighbourFinder::run(std::span<const ListedPoint> points, std::span<std::uint32_t> centres, double radius,
                          Found found) {
  if (centres.empty()) return;
  points_ = points;
  radius_ = radius;
  found_ = &found;
  block_ = used_ = 0;
  upper_half_.resize(centres.size());
  Box box{points[centres[0]].at, points[centres[0]].at};
  for (const std::uint32_t centre : centres) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      box.low[axis] = std::min(box.low[axis], points[centre].at[axis]);
      box.high[axis] = std::max(box.high[axis], points[centre].at[axis]);
    }
  }
  if (levels_.empty()) levels_.emplace_back();
  Candidates& all = levels_[0];
  all.make_room(points.size());
  all.count = points.size();
  std::iota(all.numbers.begin(), all.numbers.end(), 0);
  divide(0, centres, box, reframe(all, box));
}

NeighbourFinder::Frame NeighbourFinder::reframe(Candidates& candidates, const Box& box) const {
  Frame frame{.unit = std::max(radius_, std::numeric_limits<double>::min())};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    frame.origin[axis] = std::midpoint(box.low[axis], box.high[axis]);
    frame.unit = std::max({frame.unit, box.high[axis] - frame.origin[axis], frame.origin[axis] - box.low[axis]});
  }
  for (std::size_t i = 0; i < candidates.count; ++i) {
    const Point& at = points_[candidates.numbers[i]].at;
    // What lies beyond 2 is out of every centre's reach, and a float may have no room for it.
    for (std::size_t axis = 0; axis < 3; ++axis)
      candidates.at[axis][i] = static_cast<float>(std::clamp((at[axis] - frame.origin[axis]) / frame.unit, -4.0, 4.0));
  }
  pad(candidates);
  return frame;
}

void NeighbourFinder::divide(std::size_t depth, std::span<std::uint32_t> centres, const Box& box, Frame frame) {
  constexpr std::size_t few_centres = 8;
  Candidates& candidates = levels_[depth];
  const std::size_t axis = longest_axis(box);
  const double length = box.high[axis] - box.low[axis];
  if (std::max(length, radius_) < frame.unit / 16) frame = reframe(candidates, box);
  const double middle = std::midpoint(box.low[axis], box.high[axis]);
  if (centres.size() <= few_centres || length <= radius_ || middle <= box.low[axis] || middle >= box.high[axis])
    return list(candidates, centres, frame);

  std::size_t lower = 0;
  std::size_t upper = 0;
  for (const std::uint32_t centre : centres) {
    const auto is_lower = static_cast<std::size_t>(points_[centre].at[axis] < middle);
    centres[lower] = upper_half_[upper] = centre;
    lower += is_lower;
    upper += 1 - is_lower;
  }
  std::copy_n(upper_half_.begin(), upper, centres.subspan(lower).begin());

  if (levels_.size() == depth + 1) levels_.emplace_back();
  Candidates& kept = levels_[depth + 1];
  kept.make_room(candidates.count);
  const float reach = static_cast<float>(radius_ / frame.unit) + (2 * frame_error);
  for (const bool is_lower : {true, false}) {
    if ((is_lower ? lower : upper) == 0) continue;
    Box half = box;
    (is_lower ? half.high : half.low)[axis] = middle;
    auto* keep = keep_between;
#ifdef QUIRE_CLUSTER_AVX2
    if (is_wide()) keep = keep_between_avx2;
#endif
    keep(candidates, axis, frame.place(half.low[axis], axis) - reach, frame.place(half.high[axis], axis) + reach, kept);
    pad(kept);
    divide(depth + 1, is_lower ? centres.first(lower) : centres.subspan(lower), half, frame);
  }
}

std::uint32_t* NeighbourFinder::room_for(std::size_t count) {
  if (block_ < blocks_.size() && used_ != 0 && used_ + count > blocks_[block_].size()) {
    ++block_;
    used_ = 0;
  }
  if (block_ == blocks_.size()) blocks_.emplace_back();
  constexpr std::size_t largest_block = std::size_t{1} << 20;
  if (blocks_[block_].size() < count)
    blocks_[block_].resize(std::max(4 * count, std::min(16 * points_.size(), largest_block)));
  return &blocks_[block_][used_];
}

void NeighbourFinder::list(Candidates& candidates, std::span<const std::uint32_t> centres,
                           [[maybe_unused]] const Frame& frame) {
  for (const std::uint32_t centre : centres) {
    const Point& at = points_[centre].at;
    std::uint32_t* const first = room_for(candidates.count + Candidates::slack);
    std::span<const std::uint32_t> near(candidates.numbers.data(), candidates.count);
    bool is_sure = false;
#ifdef QUIRE_CLUSTER_AVX2
    if (is_wide()) {
      const auto radius = static_cast<float>(radius_ / frame.unit);
      const float inner = std::max(radius - frame_error, 0.0F);
      const float outer = radius + frame_error;
      near = {first,
              select_avx2(candidates, centre, {frame.place(at[0], 0), frame.place(at[1], 1), frame.place(at[2], 2)},
                          inner * inner, outer * outer, first, is_sure)};
    }
#endif
    if (!is_sure) {
      std::uint32_t* end = first;
      for (const std::uint32_t number : near) {
        const Point& other = points_[number].at;
        const Point offset{other[0] - at[0], other[1] - at[1], other[2] - at[2]};
        const double squared = (offset[0] * offset[0]) + (offset[1] * offset[1]) + (offset[2] * offset[2]);
        *end = number;
        end += number != centre && squared <= radius_ * radius_ ? 1 : 0;
      }
      near = {first, end};
    }
    used_ += near.size();
    (*found_)(centre, near);
  }
}

}  // namespace quire::detail::clustering
