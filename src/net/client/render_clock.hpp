// Which of the server's ticks a client draws.
#pragma once

#include <cstddef>
#include <deque>

#include "net/wire/packet.hpp"

namespace quire::detail::replication {

/// It fits a line to when the ticks arrive, and runs behind that by what the link's jitter and loss call for. Its own
/// time may be in any unit.
class RenderClock {
 public:
  explicit RenderClock(double least_delay = 0) noexcept : least_delay_(least_delay) {}

  /// A packet of this tick has arrived.
  void observe(Tick tick);
  /// Only now has a value come that was missing from this tick on.
  void observe_gap(Tick tick) noexcept;
  /// So many more packets were sent, and so many of all have arrived.
  void count_packets(std::uint64_t sent, std::uint64_t arrived) noexcept;
  void pass(double time) noexcept;
  /// From now on time is in another unit.
  void forget_pace() noexcept;

  /// It never falls, and never passes the newest tick. 0 before the first.
  [[nodiscard]] double tick() const noexcept { return tick_; }

 private:
  struct Arrival {
    double time;
    double tick;
  };

  [[nodiscard]] double line() const noexcept { return line_tick_ + (pace_ * (now_ - line_time_)); }
  [[nodiscard]] double delay() const noexcept;
  void fit() noexcept;

  double least_delay_;
  double now_ = 0;
  double tick_ = 0;
  Tick newest_ = 0;
  std::deque<Arrival> arrivals_;
  /// The line goes through this point, with this many ticks for each unit of time.
  double line_time_ = 0;
  double line_tick_ = 0;
  double pace_ = 0;
  /// The most ticks by which a packet has lately come behind the line.
  double lateness_ = 0;
  /// The same for a value, which a tight budget may hold back.
  double scarcity_ = 0;
  double sent_ = 0;
  double arrived_ = 0;
};

}  // namespace quire::detail::replication
