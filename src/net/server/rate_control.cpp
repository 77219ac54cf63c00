#include "net/server/rate_control.hpp"

#include <algorithm>

namespace quire::detail::replication {

void RateControl::answered(Tick sent) noexcept {
  if (sent == 0 || sent < answered_) return;
  answered_ = sent;
  if (first_answer_ == 0) first_answer_ = now_;
  last_answer_ = now_;
  const Tick round_trip = now_ - sent;
  current().round_trip = std::min(current().round_trip, round_trip);
  shortest_ = std::min(shortest_, round_trip);
  const Tick last = std::exchange(last_round_trip_, round_trip);
  if (last != none && !drain_)
    jitter_ += (static_cast<double>(std::min<Tick>(last - std::min(last, round_trip), 8)) - jitter_) / 16;
}

void RateControl::first_packet(bool lost) noexcept {
  first_lost_ = lost;
  if (!drain_ && tail_evidence_ < 8) random_loss_ += ((lost ? 1 : 0) - random_loss_) / 64;
}

// Under random loss the evidence falls twice as fast as it rises, and gets to 28 less than once in a million tries.
void RateControl::last_packet(Tick sent, bool lost) noexcept {
  if (sent <= cut_at_ || lost == first_lost_) return;
  tail_evidence_ = std::max(tail_evidence_ + (lost ? 1 : -2), 0);
  if (tail_evidence_ >= (limit_ ? 12 : 28)) cut(0.9);
}

double RateControl::carried() const noexcept {
  std::size_t bytes = 0;
  for (const Slot& slot : slots_) bytes += slot.delivered;
  return static_cast<double>(bytes) / static_cast<double>(std::clamp<Tick>(now_ - first_answer_, 1, window - 1)) /
         (1 - std::min(random_loss_, 0.5));
}

void RateControl::cut(double share) noexcept {
  constexpr double least = 64;
  capacity_ = std::max(carried(), least);
  limit_ = std::max(capacity_ * share, least);
  cut_at_ = now_;
  tail_evidence_ = 0;
}

void RateControl::drain(Tick round_trip) noexcept {
  if (!drain_) drain_ = Drain{now_, limit_};
  if (answered_ >= drain_->began &&
      (drain_->checked == 0 || round_trip + 1 < drain_->round_trip || round_trip > drain_->round_trip + 1)) {
    drain_->checked = answered_;
    drain_->round_trip = round_trip;
  }
  // Sending less has made no difference, so the route itself is longer.
  constexpr Tick patience = 16;
  if (drain_->checked != 0 && answered_ - drain_->checked >= patience) {
    shortest_ = round_trip;
    limit_ = drain_->former_limit;
    drain_.reset();
    return;
  }
  cut(std::clamp(1 - (static_cast<double>(round_trip - shortest_) / 24), 0.125, 0.8));
}

void RateControl::begin_tick(Tick now, std::size_t ceiling) noexcept {
  now_ = now;
  current() = {};
  constexpr Tick recent = 8;
  Tick round_trip = none;
  for (Tick tick = now - std::min(recent, now); tick <= last_answer_ && tick < now; ++tick)
    round_trip = std::min(round_trip, slots_[tick % window].round_trip);
  const double tolerance = (limit_ ? 2 : 3) + (6 * jitter_);
  if (round_trip != none && static_cast<double>(round_trip - shortest_) > tolerance) return drain(round_trip);
  const bool is_all_used = std::exchange(is_all_used_, false);
  if (!limit_ || (round_trip == none && is_all_used && drain_)) return;
  if (std::exchange(drain_, std::nullopt)) limit_ = 0.95 * capacity_;
  // It lingers near what the link last carried, and then climbs ever faster.
  *limit_ *= 1 + std::min(0.0005 * static_cast<double>(now - cut_at_), 0.1);
  // A queue shows only a round trip later, so the limit may not run far ahead of what arrives.
  if (is_all_used) limit_ = std::min(*limit_, std::max(capacity_, 1.2 * carried()));
  if (*limit_ >= static_cast<double>(ceiling)) limit_.reset();
}

}  // namespace quire::detail::replication
