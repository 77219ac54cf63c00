// A SimulatedLink whose time is the clock's, for the packets that one end has received.
#pragma once

#include <chrono>
#include <utility>

#include "net_enet/host.hpp"
#include "quire/net/simulated_link.hpp"

namespace quire::detail::replication {

class DelayLine {
 public:
  [[nodiscard]] static bool allows(std::chrono::milliseconds latency, std::chrono::milliseconds jitter) noexcept {
    return std::min(latency, jitter).count() >= 0 && std::max(latency, jitter) <= std::chrono::minutes(1);
  }

  DelayLine() = default;
  DelayLine(std::chrono::milliseconds latency, std::chrono::milliseconds jitter, std::uint64_t seed)
      : link_({.latency = latency, .jitter = jitter, .seed = seed}) {}

  /// False, with nothing kept, if packets are not delayed.
  [[nodiscard]] bool holds_back(net::Channel channel, ByteSpan packet) {
    if ((link_.options().latency + link_.options().jitter).count() == 0) return false;
    catch_up();
    link_.send(channel, packet);
    return true;
  }
  /// Gives those that have waited long enough, or with `all` the rest too.
  void release(bool all, net::SimulatedLink::Sink sink) {
    if (link_.size() == 0) return;
    catch_up();
    if (all) link_.advance(link_.options().latency + link_.options().jitter);
    link_.receive(sink);
  }
  /// How long a poll may wait for the socket.
  [[nodiscard]] std::chrono::milliseconds limit(std::chrono::milliseconds wait) const noexcept {
    return link_.size() != 0 ? std::min(wait, std::chrono::milliseconds(1)) : wait;
  }

 private:
  void catch_up() noexcept {
    const Clock::time_point now = Clock::now();
    link_.advance(now - std::exchange(last_, now));
  }

  net::SimulatedLink link_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace quire::detail::replication
