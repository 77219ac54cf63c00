#include "net/client/render_clock.hpp"

#include <algorithm>
#include <cmath>

namespace quire::detail::replication {

namespace {

/// With fewer arrivals than the first the clock stands still, and with fewer than the second it follows each new line.
constexpr std::size_t arrivals_to_start = 4;
constexpr std::size_t arrivals_to_glide = 16;
constexpr std::size_t most_arrivals = 256;
/// A clock that is further behind jumps, and a line that is further off is of a server that has paused or hurried.
constexpr double largest_error = 16;

}  // namespace

void RenderClock::forget_pace() noexcept {
  arrivals_.clear();
  pace_ = lateness_ = scarcity_ = 0;
}

void RenderClock::observe(Tick tick) {
  const auto at = static_cast<double>(tick);
  const double late = line() - at;
  const bool has_line = arrivals_.size() >= arrivals_to_glide;
  if (has_line && late <= 2 * largest_error) lateness_ = std::max(lateness_, late);
  if (tick <= newest_) return;
  if (std::exchange(newest_, tick) == 0) tick_ = at;
  if (has_line && std::abs(late) > largest_error + pace_) forget_pace();
  if (!arrivals_.empty() && arrivals_.back().time == now_) arrivals_.pop_back();
  if (arrivals_.size() == most_arrivals) arrivals_.pop_front();
  arrivals_.push_back({now_, at});
  fit();
}

// What comes more seldom than this would hold up all the rest.
void RenderClock::observe_gap(Tick tick) noexcept {
  const double late = line() - static_cast<double>(tick);
  if (arrivals_.size() >= arrivals_to_glide && late <= largest_error) scarcity_ = std::max(scarcity_, late);
}

void RenderClock::fit() noexcept {
  const auto count = static_cast<double>(arrivals_.size());
  const Arrival last = arrivals_.back();
  Arrival mean{0, 0};
  double spread = 0;
  double together = 0;
  for (const Arrival& arrival : arrivals_) {
    const Arrival away{arrival.time - last.time, arrival.tick - last.tick};
    mean = {mean.time + (away.time / count), mean.tick + (away.tick / count)};
    spread += away.time * away.time;
    together += away.time * away.tick;
  }
  spread -= count * mean.time * mean.time;
  pace_ = spread > 0 ? (together - (count * mean.time * mean.tick)) / spread : 0;
  line_time_ = last.time + mean.time;
  line_tick_ = last.tick + mean.tick;
}

void RenderClock::count_packets(std::uint64_t sent, std::uint64_t arrived) noexcept {
  constexpr double memory = 512;
  const auto more = static_cast<double>(std::min<std::uint64_t>(sent, 64));
  const double kept = 1 - (more / memory);
  sent_ = (sent_ * kept) + more;
  arrived_ = (arrived_ * kept) + static_cast<double>(arrived);
}

double RenderClock::delay() const noexcept {
  // One gap in ten thousand is longer than this.
  const double loss = std::min(1 - ((arrived_ + 16) / (sent_ + 16)), 0.5);
  const double gap = loss > 0.001 ? (std::log(1e-4) / std::log(loss)) - 1 : 0;
  // A frame is drawn from what the one before it had, and it needs the tick after its own.
  return std::max(least_delay_, 1.5 + std::max(lateness_ + gap, scarcity_));
}

void RenderClock::pass(double time) noexcept {
  now_ += time;
  const auto newest = static_cast<double>(newest_);
  const double step = pace_ * time;
  const double target = line() - delay() - std::max(step - 1, 0.0);
  double next = tick_ + step;
  if (arrivals_.size() < arrivals_to_start) {
    next = std::max(tick_, newest - largest_error);
  } else if (arrivals_.size() < arrivals_to_glide || target - next > largest_error) {
    next = target;
  } else {
    next += step * std::clamp(0.05 * (target - next), -0.15, 0.15);
  }
  tick_ = std::min(std::max(tick_, next), newest);
  lateness_ = std::max(lateness_ - (0.002 * step), 0.0);
  scarcity_ = std::max(scarcity_ - (0.01 * step), 0.0);
}

}  // namespace quire::detail::replication
