// A server's send to many clients, against copying the changes and against encoding the whole world once.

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
      moved[i] = (i * stride) + (scramble(++moves) % stride);
      world.get_mut<Position>(ids[moved[i]])->y += 1;
    }
  }

  Shape shape;
  quire::World world;
  std::vector<quire::Entity> ids;
  std::uint64_t moves = 0;
  std::vector<std::size_t> moved = std::vector<std::size_t>(shape.moving);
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

/// Plain arrays, and a list of what has changed that costs nothing to keep.
struct Copying : Scene {
  struct Change {
    std::uint32_t id;
    Position position;
  };

  explicit Copying(const Shape& chosen) : Scene(chosen, 1), packets(chosen.clients) {
    for (const quire::Entity id : ids) positions.push_back(*world.get<Position>(id));
    replica = positions;
  }
  void prepare() override {
    deliver();
    move();
    for (const std::size_t i : moved) positions[i].y += 1;
  }
  void run() override {
    changes.resize(moved.size());
    for (std::size_t i = 0; i < moved.size(); ++i)
      changes[i] = {static_cast<std::uint32_t>(moved[i]), positions[moved[i]]};
    for (std::vector<Change>& packet : packets) packet = changes;
  }
  void deliver() {
    for (const Change& change : packets.back()) replica[change.id] = change.position;
  }
  std::uint64_t checksum() override {
    deliver();
    std::uint64_t sum = 0;
    for (const Position& position : replica) sum += digest(position);
    return sum;
  }

  std::vector<Position> positions;
  std::vector<Position> replica;
  std::vector<Change> changes;
  std::vector<std::vector<Change>> packets;
};

template <class Baseline>
Benchmark net_row(const std::string& row, const Shape& shape, const std::string& baseline, std::optional<double> bar) {
  return {row, bar, {contestant<Sending>("Quire", shape), contestant<Baseline>(baseline, shape)}};
}

const Registration rows{net_row<Copying>("net_tick", {usual_entities, usual_entities / 100, 32}, "copies", 0.1),
                        net_row<Encoding>("net_idle", {usual_entities, 0, 32, 100}, "one encoding", 100),
                        net_row<Encoding>("net_crowd", {10'000, 10'000, 64}, "one encoding", std::nullopt)};

}  // namespace
}  // namespace bench::networking
