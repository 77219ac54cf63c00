// A server and its clients in one process, over a seeded simulated link.
#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <map>
#include <random>

#include "net/components.hpp"

namespace net_test {

using quire::ChildOf;
using quire::Entity;
using quire::NetworkIdentity;
using quire::net::Channel;
using quire::net::ClientId;
using testing::ElementsAre;
using testing::HasSubstr;
using Packet = std::vector<std::byte>;

struct Weather {
  unsigned loss_percent = 0;
  unsigned repeat_percent = 0;
  /// In rounds. The reliable channel is delayed too, but keeps its order.
  unsigned longest_delay = 0;
  /// On top of that, for every packet.
  unsigned latency = 0;
  /// 0 is no limit.
  unsigned bytes_per_round = 0;
  /// How much of a round a packet may wait for that.
  unsigned queue_percent = 2000;
};

/// One direction of a link, on which a round takes a millisecond.
struct Pipe {
  void put(Channel channel, std::span<const std::byte> bytes) {
    using std::chrono::milliseconds;
    EXPECT_LE(bytes.size(), quire::net::max_packet_size);
    log.emplace_back(bytes.begin(), bytes.end());
    link.set_options({.latency = milliseconds(weather.latency),
                      .jitter = milliseconds(weather.longest_delay),
                      .loss = weather.loss_percent / 100.0,
                      .bytes_per_second = weather.bytes_per_round * std::uint64_t{1000},
                      .repeats = weather.repeat_percent / 100.0,
                      .longest_queue = std::chrono::microseconds(weather.queue_percent * 10)});
    link.send(channel, bytes);
  }

  std::vector<Packet> take() {
    std::vector<Packet> arrived;
    link.receive(
        [&](Channel, std::span<const std::byte> packet) { arrived.emplace_back(packet.begin(), packet.end()); });
    link.advance(std::chrono::milliseconds(1));
    return arrived;
  }

  [[nodiscard]] std::string logged() const {
    std::string all;
    for (const Packet& packet : log) all.append(reinterpret_cast<const char*>(packet.data()), packet.size());
    return all;
  }

  Weather weather;
  quire::net::SimulatedLink link;
  /// What was put in during the latest round.
  std::vector<Packet> log;
};

struct Player {
  explicit Player(const quire::net::ClientOptions& options = {}) : client(world, options) {}

  quire::World world;
  quire::net::Client client;
  ClientId id = 0;
  Pipe down;
  Pipe up;
  bool answers = true;

  void set_weather(Weather weather) { down.weather = up.weather = weather; }
};

struct Session {
  explicit Session(const quire::net::ServerOptions& options = {}) : server(world, options) {}

  Player& join(const quire::net::ClientOptions& options = {}) {
    Player& player = players.emplace_back(options);
    player.id = server.add_client();
    player.down.link = quire::net::SimulatedLink({.seed = player.id});
    player.up.link = quire::net::SimulatedLink({.seed = player.id + 100});
    return player;
  }

  void round(int count = 1) {
    for (; count > 0; --count) {
      for (Player& player : players) player.down.log = player.up.log = {};
      server.send([&](ClientId to, Channel channel, std::span<const std::byte> packet) {
        players[to - 1].down.put(channel, packet);
      });
      for (Player& player : players) exchange(player);
    }
  }

  void exchange(Player& player) {
    for (const Packet& packet : player.down.take()) {
      const quire::Result<void> taken = player.client.receive(packet);
      EXPECT_TRUE(taken) << taken.error().message();
      if (after_packet) after_packet(player);
    }
    if (!player.answers) return;
    player.client.send([&](Channel channel, std::span<const std::byte> packet) { player.up.put(channel, packet); });
    for (const Packet& packet : player.up.take()) {
      const quire::Result<void> taken = server.receive(player.id, packet);
      if (!taken) refusals.push_back(taken.error().message());
    }
  }

  [[nodiscard]] Entity on(const Player& player, Entity entity) const {
    return player.client.find(world.get<NetworkIdentity>(entity)->id);
  }
  template <class T>
  [[nodiscard]] const T* get(const Player& player, Entity entity) const {
    return player.world.get<T>(on(player, entity));
  }

  quire::World world;
  quire::net::Server server;
  std::deque<Player> players;
  std::vector<std::string> refusals;
  std::function<void(Player&)> after_packet;
};

}  // namespace net_test
