#include "net/server/delivery_tracker.hpp"

#include <algorithm>

namespace quire::detail::replication {

Tick DeliveryTracker::timeout() const noexcept {
  constexpr Tick before_any_answer = 30;
  return latest_answered_ == 0 ? before_any_answer : round_trip_ + (round_trip_ / 4) + 2;
}

void DeliveryTracker::expire(Tick now, Visit lost) {
  while (!untimed_.empty() && now - untimed_.front().first > longest_round_trip) untimed_.pop_front();
  for (; !in_flight_.empty(); in_flight_.pop_front(), ++first_sequence_) {
    const SentPacket& packet = in_flight_.front();
    const bool is_lost = packet.updates != nullptr;
    if (is_lost && now - packet.sent < timeout()) break;
    if (packet.probe == SentPacket::Probe::first) rate_.first_packet(is_lost);
    if (packet.probe == SentPacket::Probe::last) rate_.last_packet(packet.sent, is_lost);
    if (!is_lost) continue;
    lost(packet);
    ++lost_;
  }
}

Tick DeliveryTracker::oldest(Tick now) const noexcept {
  for (const SentPacket& packet : in_flight_) {
    if (packet.updates) now = std::min(now, packet.oldest);
  }
  return now;
}

bool DeliveryTracker::acknowledge(std::uint64_t first, std::uint64_t end, Visit arrived) {
  bool any = false;
  for (std::uint64_t sequence = std::max(first, first_sequence_); sequence < end; ++sequence) {
    SentPacket& packet = in_flight_[sequence - first_sequence_];
    if (!packet.updates) continue;
    arrived(packet);
    packet.updates.reset();
    rate_.delivered(packet.size);
    any = true;
  }
  for (std::uint64_t sequence = next_sequence() - untimed_.size(); sequence < end; ++sequence, untimed_.pop_front()) {
    if (sequence < first) continue;
    if (!first_answered_) first_answered_ = untimed_.front().first;
    if (sequence < first_sequence_) rate_.delivered(untimed_.front().second);
    any = true;
  }
  return any;
}

bool DeliveryTracker::time_round_trip(Tick sent, Tick now) noexcept {
  // A client with long frames answers several ticks at once, and the first of them has waited longest.
  const Tick earliest = std::min(sent, std::exchange(first_answered_, std::nullopt).value_or(sent));
  if (sent <= latest_answered_) return false;
  latest_answered_ = sent;
  // The estimate rises at once and falls slowly, since too short a guess sends everything twice.
  const Tick sample = std::min(now - earliest, longest_round_trip);
  round_trip_ = std::max(sample, ((7 * round_trip_) + sample) / 8);
  return true;
}

}  // namespace quire::detail::replication
