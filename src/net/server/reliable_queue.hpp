// One client's reliable packets, from when they are cut until they are acknowledged.
#pragma once

#include <deque>

#include "net/wire/stream.hpp"

namespace quire::detail::replication {

/// They wait here while the link is full, so that a long body does not take all of it at once.
class ReliableQueue {
 public:
  /// Takes the stream's next packet.
  void push(ByteSpan packet, Tick now) {
    waiting_.emplace_back(packet.begin(), packet.end());
    open_.push_back({now, now, packet.size()});
  }
  [[nodiscard]] bool has_waiting() const noexcept { return !waiting_.empty(); }
  /// Sends the first that waits, and returns its size.
  std::size_t send_one(Tick now, Emit emit) {
    open_[open_.size() - waiting_.size()].sent = now;
    const Bytes packet = std::move(waiting_.front());
    waiting_.pop_front();
    bytes_on_way_ += packet.size();
    emit(Channel::reliable, packet);
    return packet.size();
  }

  [[nodiscard]] std::uint64_t acknowledged() const noexcept { return acknowledged_; }
  [[nodiscard]] std::uint64_t unacknowledged() const noexcept { return open_.size(); }
  [[nodiscard]] std::uint64_t sent() const noexcept { return acknowledged_ + open_.size() - waiting_.size(); }
  /// `count` is at most sent(). Returns the bytes that it is news of.
  std::size_t acknowledge(std::uint64_t count) noexcept {
    std::size_t bytes = 0;
    for (; acknowledged_ < count; ++acknowledged_, open_.pop_front()) bytes += open_.front().size;
    bytes_on_way_ -= bytes;
    return bytes;
  }
  /// The client has every packet that was cut up to this tick.
  [[nodiscard]] Tick settled(Tick now) const noexcept { return (open_.empty() ? now : open_.front().cut) - 1; }
  /// The transport is holding back more than a few packets.
  [[nodiscard]] bool is_behind(Tick now, Tick timeout) const noexcept {
    return bytes_on_way_ > 16 * net::max_packet_size && now - open_.front().sent > timeout;
  }

  StreamWriter stream;

 private:
  struct OpenPacket {
    Tick cut;
    Tick sent;
    std::size_t size;
  };

  std::deque<Bytes> waiting_;
  std::deque<OpenPacket> open_;
  std::uint64_t acknowledged_ = 0;
  std::size_t bytes_on_way_ = 0;
};

}  // namespace quire::detail::replication
