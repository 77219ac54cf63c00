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
};

/// One direction of a link.
struct Pipe {
  void put(Channel channel, std::span<const std::byte> bytes) {
    EXPECT_LE(bytes.size(), quire::net::max_packet_size);
    const Packet packet(bytes.begin(), bytes.end());
    log.push_back(packet);
    const auto due = [&] { return now + weather.latency + (random() % (weather.longest_delay + 1)); };
    if (channel == Channel::reliable) {
      last_reliable = std::max<std::size_t>(last_reliable, due());
      waiting.emplace(last_reliable, packet);
    } else if (random() % 100 >= weather.loss_percent) {
      waiting.emplace(due(), packet);
      if (random() % 100 < weather.repeat_percent) waiting.emplace(due(), packet);
    }
  }

  std::vector<Packet> take() {
    std::vector<Packet> arrived;
    while (!waiting.empty() && waiting.begin()->first <= now)
      arrived.push_back(waiting.extract(waiting.begin()).mapped());
    ++now;
    return arrived;
  }

  [[nodiscard]] std::string logged() const {
    std::string all;
    for (const Packet& packet : log) all.append(reinterpret_cast<const char*>(packet.data()), packet.size());
    return all;
  }

  Weather weather;
  std::mt19937 random;
  std::multimap<std::size_t, Packet> waiting;
  std::size_t now = 0;
  std::size_t last_reliable = 0;
  /// What was put in during the latest round.
  std::vector<Packet> log;
};

struct Player {
  quire::World world;
  quire::net::Client client{world};
  ClientId id = 0;
  Pipe down;
  Pipe up;
  bool answers = true;

  void set_weather(Weather weather) { down.weather = up.weather = weather; }
};

struct Session {
  explicit Session(const quire::net::ServerOptions& options = {}) : server(world, options) {}

  Player& join() {
    Player& player = players.emplace_back();
    player.id = server.add_client();
    player.down.random.seed(player.id);
    player.up.random.seed(player.id + 100);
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
