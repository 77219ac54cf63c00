// Peers in one process, over simulated links on which a round takes a millisecond.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <quire/net.hpp>

#include "rollback/game.hpp"

namespace rollback_test {

using namespace std::chrono_literals;
using quire::rollback::SessionOptions;
using testing::HasSubstr;

struct Peer : Game {
  explicit Peer(const SessionOptions& options) : Game(options.players), session(schedule, options) {}

  void advance() {
    const SessionOptions& options = session.options();
    session.advance(pressed(options.local, session.tick() + 1 + static_cast<std::uint64_t>(options.input_delay)));
    schedule.tick(0.01F);
    sums[session.confirmed_tick()] = session.confirmed_checksum();
  }

  quire::rollback::Session<Input> session;
  std::map<std::uint64_t, std::uint64_t> sums;
};

struct Match {
  Match(SessionOptions options, const quire::net::LinkOptions& link) : common(std::move(options)), weather(link) {
    for (int player = 0; player < common.players; ++player) {
      if (std::ranges::count(common.absent, player) == 0) add(player);
    }
  }

  Peer& add(int number, bool late = false, int host = 0) {
    SessionOptions options = common;
    options.local = number;
    options.late = late;
    options.host = host;
    return peers.try_emplace(number, options).first->second;
  }
  Peer& operator[](int number) { return peers.at(number); }

  /// The peer `idle` does not advance.
  void round(int count = 1, int idle = -1) {
    for (; count > 0; --count) {
      for (auto& entry : peers) {
        if (entry.first != idle) entry.second.advance();
        entry.second.session.send([&](int to, std::span<const std::byte> packet) {
          EXPECT_LE(packet.size(), quire::rollback::max_packet_size);
          ++weather.seed;
          links.try_emplace({entry.first, to}, weather).first->second.send(packet);
        });
      }
      for (auto& entry : links) {
        entry.second.receive([&](quire::net::Channel, std::span<const std::byte> packet) {
          if (!peers.contains(entry.first.second)) return;
          const quire::Result<void> taken = peers.at(entry.first.second).session.receive(entry.first.first, packet);
          EXPECT_TRUE(taken) << taken.error().message();
        });
        entry.second.advance(1ms);
      }
    }
  }

  void expect_agreement(std::uint64_t least_tick) {
    std::map<std::uint64_t, std::uint64_t> sums;
    for (auto& [number, peer] : peers) {
      SCOPED_TRACE(number);
      EXPECT_GE(peer.session.confirmed_tick(), least_tick);
      EXPECT_FALSE(peer.session.error()) << peer.session.error()->message();
      EXPECT_FALSE(peer.session.desync()) << peer.session.desync()->difference.message;
      for (const auto& [tick, sum] : peer.sums) {
        if (tick != 0) {
          ASSERT_EQ(sums.try_emplace(tick, sum).first->second, sum) << "at tick " << tick;
        }
      }
    }
  }

  SessionOptions common;
  quire::net::LinkOptions weather;
  std::map<int, Peer> peers;
  std::map<std::pair<int, int>, quire::net::SimulatedLink> links;
};

inline constexpr quire::net::LinkOptions bad_link{.latency = 2ms, .jitter = 3ms, .loss = 0.2, .repeats = 0.1};

}  // namespace rollback_test
