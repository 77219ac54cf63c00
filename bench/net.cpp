// A server's send to many clients, against encoding the whole world once.

#include <quire/net.hpp>
#include <quire/save.hpp>

#include <deque>

#include "harness/harness.hpp"
#include "harness/scene.hpp"

namespace bench::networking {
namespace {

using quire::net::Channel;
using quire::net::ClientId;
using Packet = std::span<const std::byte>;

struct Position {
  float x, y, z;
};
QUIRE_COMPONENT(Position, "networking::position", (x, y, z), quire::replicated);

struct Shape {
  std::size_t entities;
  std::size_t moving;
  std::size_t clients;
  /// In one timed run, so that it lasts long enough for the clock. Only a run with nothing moving may have several.
  std::size_t ticks = 1;
};

std::uint64_t sum_of(const quire::World& world) {
  std::uint64_t sum = 0;
  world.query<const Position>().each([&](const Position& position) { sum += digest(position); });
  return sum;
}

/// Before each run, other scattered entities move. The time is that of one tick.
struct Scene : Workload {
  Scene(const Shape& chosen, std::size_t ticks) : Workload(ticks), shape(chosen), ids(chosen.entities) {
    world.spawn_batch(ids, [](std::size_t i) {
      return std::tuple(quire::NetworkIdentity{}, std::bit_cast<Position>(position_of(i)));
    });
  }
  void move() {
    for (std::size_t i = 0; i < shape.moving; ++i) {
      const std::size_t stride = shape.entities / shape.moving;
      world.get_mut<Position>(ids[(i * stride) + (scramble(++moves) % stride)])->y += 1;
    }
  }

  Shape shape;
  quire::World world;
  std::vector<quire::Entity> ids;
  std::uint64_t moves = 0;
};

/// All clients are sent the same, so one real client answers for all of them, outside the timed part.
struct Sending : Scene {
  explicit Sending(const Shape& chosen) : Scene(chosen, chosen.ticks) {
    for (std::size_t i = 0; i < shape.clients; ++i) server.add_client();
    while (!client.synced()) {
      tick();
      answer();
    }
  }
  void tick() {
    server.send([&](ClientId to, Channel /*channel*/, Packet packet) {
      if (to != 1) return;
      bytes.insert(bytes.end(), packet.begin(), packet.end());
      ends.push_back(bytes.size());
    });
  }
  void answer() {
    std::size_t start = 0;
    for (const std::size_t end : ends) *client.receive(Packet(bytes).first(end).subspan(std::exchange(start, end)));
    bytes.clear();
    ends.clear();
    client.send([&](Channel /*channel*/, Packet packet) {
      for (const ClientId id : server.clients()) *server.receive(id, packet);
    });
  }
  void prepare() override {
    answer();
    move();
  }
  void run() override {
    for (std::size_t i = 0; i < shape.ticks; ++i) tick();
    world.maintain();
  }
  std::uint64_t checksum() override {
    answer();
    const bool all_alike = server.traffic().bytes_sent == shape.clients * server.traffic(1).bytes_sent;
    return all_alike ? sum_of(replica) : 0;
  }

  quire::net::Server server{world};
  quire::World replica;
  quire::net::Client client{replica};
  std::vector<std::byte> bytes;
  std::vector<std::size_t> ends;
};

/// The quickest whole encoding that Quire has: an uncompressed save to a buffer that is reused.
struct Encoding : Scene {
  explicit Encoding(const Shape& chosen) : Scene(chosen, 1) {}
  void prepare() override { move(); }
  void run() override { *quire::save_memory(world, bytes); }
  std::uint64_t checksum() override {
    quire::World copy;
    *quire::load_memory(copy, bytes);
    return sum_of(copy);
  }

  std::vector<std::byte> bytes;
};

Benchmark net_row(const std::string& row, const Shape& shape, std::optional<double> bar) {
  return {row, bar, {contestant<Sending>("Quire", shape), contestant<Encoding>("one encoding", shape)}};
}

const Registration rows{net_row("net_tick", {usual_entities, usual_entities / 100, 32}, 1),
                        net_row("net_idle", {usual_entities, 0, 32, 100}, 100),
                        net_row("net_crowd", {10'000, 10'000, 64}, std::nullopt)};

}  // namespace
}  // namespace bench::networking
