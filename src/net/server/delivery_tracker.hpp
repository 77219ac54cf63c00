// The packets of updates that are on their way to one client.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "net/server/packet_filler.hpp"
#include "net/server/rate_control.hpp"

namespace quire::detail::replication {

struct SentPacket {
  /// What its fate tells the rate control.
  enum class Probe : std::uint8_t { none, first, last };

  /// Null once it is acknowledged.
  std::shared_ptr<const std::vector<SentUpdate>> updates;
  Tick oldest;
  Tick sent;
  std::uint16_t size;
  /// Other clients got it too, and its arrival shows in the settled tick alone.
  bool is_shared;
  Probe probe;
};

class DeliveryTracker {
 public:
  using Visit = FunctionRef<void(const SentPacket&)>;

  explicit DeliveryTracker(RateControl& rate) noexcept : rate_(rate) {}

  /// After how many ticks with no answer a packet counts as lost.
  [[nodiscard]] Tick timeout() const noexcept;
  /// Gives up on the packets that have been on their way for that long.
  void expire(Tick now, Visit lost);
  /// The earliest change that is on its way, or `now`.
  [[nodiscard]] Tick oldest(Tick now) const noexcept;

  /// Puts the packet of next_sequence() on its way.
  void add_sent(SentPacket packet) {
    untimed_.emplace_back(packet.sent, packet.size);
    in_flight_.push_back(std::move(packet));
  }
  [[nodiscard]] std::uint64_t next_sequence() const noexcept { return first_sequence_ + in_flight_.size(); }
  [[nodiscard]] std::uint64_t open() const noexcept { return in_flight_.size(); }
  /// The range lies below next_sequence(). True if any of it is news.
  bool acknowledge(std::uint64_t first, std::uint64_t end, Visit arrived);
  /// Follows the ranges of one acknowledgement, which answers the packets up to tick `sent`. True if that tick is news.
  bool time_round_trip(Tick sent, Tick now) noexcept;
  [[nodiscard]] std::uint64_t lost() const noexcept { return lost_; }

 private:
  static constexpr Tick longest_round_trip = 240;

  RateControl& rate_;
  std::deque<SentPacket> in_flight_;
  std::uint64_t first_sequence_ = 0;
  /// When the latest packets were sent, and their sizes, back to the last that was acknowledged. It has those that were
  /// given up on too.
  std::deque<std::pair<Tick, std::size_t>> untimed_;
  /// The earliest of untimed_ that the current acknowledgement names.
  std::optional<Tick> first_answered_;
  Tick round_trip_ = 0;
  Tick latest_answered_ = 0;
  std::uint64_t lost_ = 0;
};

}  // namespace quire::detail::replication
