// How many bytes one client's link carries in a tick.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "net/wire/packet.hpp"

namespace quire::detail::replication {

/// It sets no limit until the link is seen to be full. That shows in one of two ways, neither of which random loss has:
/// a queue lengthens the round trips, or with no queue the end of each tick's packets is lost and their start is not.
class RateControl {
 public:
  /// Works out the limit for this tick. It lifts one that has grown to `ceiling`.
  void begin_tick(Tick now, std::size_t ceiling) noexcept;
  [[nodiscard]] std::optional<double> limit() const noexcept { return limit_; }

  /// This tick had more to send than the limit let through.
  void used_all() noexcept { is_all_used_ = true; }
  void delivered(std::size_t bytes) noexcept { current().delivered += bytes; }
  /// An acknowledgement has news, and the latest packet that the client had then was of tick `sent`.
  void answered(Tick sent) noexcept;
  /// Whether the first packet of a tick was lost, and whether the last was of those that are as long.
  void first_packet(bool lost) noexcept;
  void last_packet(Tick sent, bool lost) noexcept;

 private:
  static constexpr Tick none = UINT64_MAX;
  static constexpr Tick window = 12;

  struct Slot {
    std::size_t delivered = 0;
    Tick round_trip = none;
  };
  /// A spell in which the queue should shrink, since less is sent than arrives.
  struct Drain {
    Tick began;
    /// The limit before it.
    std::optional<double> former_limit;
    /// The first tick of the spell that the client has answered, and the round trip then.
    Tick checked = 0;
    Tick round_trip = 0;
  };

  [[nodiscard]] Slot& current() noexcept { return slots_[now_ % window]; }
  /// The bytes a tick that have lately arrived, or were lost at random.
  [[nodiscard]] double carried() const noexcept;
  void drain(Tick round_trip) noexcept;
  void cut(double share) noexcept;

  Tick now_ = 0;
  Tick first_answer_ = 0;
  Tick last_answer_ = 0;
  Tick answered_ = 0;
  std::array<Slot, window> slots_{};
  Tick shortest_ = none;
  Tick last_round_trip_ = none;
  /// By how much one round trip is shorter than the last, on average. A growing queue adds nothing to it.
  double jitter_ = 0.25;
  double random_loss_ = 0;
  bool first_lost_ = false;
  int tail_evidence_ = 0;

  std::optional<double> limit_;
  bool is_all_used_ = false;
  double capacity_ = 0;
  Tick cut_at_ = 0;
  std::optional<Drain> drain_;
};

}  // namespace quire::detail::replication
