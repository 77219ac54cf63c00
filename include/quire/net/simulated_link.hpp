#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "quire/core/detail/function.hpp"
#include "quire/core/random.hpp"
#include "quire/net/common.hpp"

namespace quire::net {

struct LinkOptions {
  /// One way.
  std::chrono::nanoseconds latency{};
  /// Each packet takes up to this much longer, so unreliable ones overtake each other.
  std::chrono::nanoseconds jitter{};
  /// From 0 to 1. A reliable packet that is lost comes a round trip later, and holds up those behind it.
  double loss = 0;
  /// 0 is no limit.
  std::uint64_t bytes_per_second = 0;
  std::uint64_t seed = 1;
  /// The share of the unreliable packets that arrive twice, from 0 to 1.
  double repeats = 0;
  /// An unreliable packet that would wait longer than this for `bytes_per_second` is thrown away.
  std::chrono::nanoseconds longest_queue = std::chrono::milliseconds(200);
};

/// One direction of a bad network, for tests and for trying a game. Its time passes only in advance, so the same calls
/// and seed give the same packets on any machine.
class SimulatedLink {
 public:
  using Sink = detail::FunctionRef<void(Channel, std::span<const std::byte>)>;

  /// Options out of range are a failure.
  explicit SimulatedLink(const LinkOptions& options = {});

  /// For the packets that are sent from now on. The seed has no effect.
  void set_options(const LinkOptions& options);
  [[nodiscard]] const LinkOptions& options() const noexcept { return options_; }

  void send(Channel channel, std::span<const std::byte> packet);
  void send(std::span<const std::byte> packet) { send(Channel::unreliable, packet); }
  void advance(std::chrono::nanoseconds time) noexcept { now_ += time; }
  /// Calls `sink(channel, packet)` for each packet that has arrived by now. It may call send.
  void receive(Sink sink);
  /// How many packets are on their way.
  [[nodiscard]] std::size_t size() const noexcept { return on_their_way_.size(); }

 private:
  struct Packet {
    Channel channel;
    std::vector<std::byte> bytes;
  };

  [[nodiscard]] std::chrono::nanoseconds travel_time();

  LinkOptions options_;
  Random random_;
  std::chrono::nanoseconds now_{};
  /// When the link will have carried all that it has taken, and when the last reliable packet arrives.
  std::chrono::nanoseconds free_at_{};
  std::chrono::nanoseconds last_reliable_{};
  std::multimap<std::chrono::nanoseconds, Packet> on_their_way_;
};

}  // namespace quire::net
