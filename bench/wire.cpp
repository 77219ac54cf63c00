// Replication over lossy links: the bytes that moving things take, and the tick of a server with many views.

#include <quire/net.hpp>
#include <quire/scene.hpp>

#include <algorithm>
#include <chrono>
#include <deque>
#include <numbers>

#include "harness/harness.hpp"

namespace bench::wire {
namespace {

using namespace std::chrono_literals;
using quire::net::Channel;
using quire::net::ClientId;
using Packet = std::span<const std::byte>;
using Clock = std::chrono::steady_clock;

struct Position {
  float x, y;
};
QUIRE_COMPONENT(Position, "wire::position", (x, y), quire::replicated, quire::precision(0.01));

struct Walk {
  glm::vec2 velocity{};
  float seconds = 0;
};

struct Tumble {
  glm::vec3 velocity;
  glm::vec3 axis;
  float spin;
};

/// A server and its clients, with a round trip of 100 ms.
class Network {
 public:
  struct Player {
    Player(const quire::net::ClientOptions& options, double loss, std::uint64_t seed)
        : client(world, options),
          down({.latency = 50ms, .loss = loss, .seed = 2 * seed}),
          up({.latency = 50ms, .loss = loss, .seed = (2 * seed) + 1}) {}

    quire::World world;
    quire::net::Client client;
    quire::net::SimulatedLink down;
    quire::net::SimulatedLink up;
  };

  Network(int ticks_a_second, const quire::net::ServerOptions& options)
      : seconds(1.0F / static_cast<float>(ticks_a_second)), server(world, options), shared_(options.also_replicate) {}

  ClientId join(double loss) {
    players.emplace_back(quire::net::ClientOptions{.also_replicate = shared_}, loss, players.size());
    return server.add_client();
  }

  /// Returns the time that the server took.
  std::chrono::duration<double, std::micro> tick() {
    std::vector<std::pair<ClientId, std::vector<std::byte>>> answers;
    for (ClientId id = 1; id <= players.size(); ++id)
      players[id - 1].up.receive(
          [&](Channel, Packet packet) { answers.push_back({id, {packet.begin(), packet.end()}}); });
    const Clock::time_point start = Clock::now();
    for (const auto& [id, packet] : answers) *server.receive(id, packet);
    server.send([&](ClientId to, Channel channel, Packet packet) { players[to - 1].down.send(channel, packet); });
    world.maintain();
    const Clock::duration taken = Clock::now() - start;
    for (Player& player : players) {
      player.down.receive([&](Channel, Packet packet) { *player.client.receive(packet); });
      player.client.send([&](Channel channel, Packet packet) { player.up.send(channel, packet); });
      for (quire::net::SimulatedLink* link : {&player.down, &player.up})
        link->advance(std::chrono::ceil<std::chrono::microseconds>(std::chrono::duration<float>(seconds)));
    }
    return taken;
  }

  /// Whether no client's rate is limited, so that nothing is sent late.
  [[nodiscard]] bool is_current() const {
    return std::ranges::none_of(server.clients(), [&](ClientId id) { return server.rate_limit(id).has_value(); });
  }

  float seconds;
  quire::World world;
  quire::net::Server server;
  std::deque<Player> players;
  quire::Random random{1};

 private:
  std::vector<quire::ComponentId> shared_;
};

void spawn_army(Network& network, std::size_t units, float side) {
  while (network.world.size() < units)
    network.world.spawn(quire::NetworkIdentity{},
                        Position{network.random.uniform(0.0F, side), network.random.uniform(0.0F, side)}, Walk{});
}

void march(Network& network) {
  network.world.query<Position, Walk>().each([&](Position& position, Walk& walk) {
    walk.seconds -= network.seconds;
    if (walk.seconds <= 0) {
      const float angle = network.random.uniform(0.0F, 2 * std::numbers::pi_v<float>);
      walk = {glm::vec2(std::cos(angle), std::sin(angle)) * network.random.uniform(2.0F, 6.0F),
              network.random.uniform(1.0F, 5.0F)};
    }
    position = {position.x + (walk.velocity.x * network.seconds), position.y + (walk.velocity.y * network.seconds)};
  });
}

/// They fall, and bounce between the floor and four walls.
void tumble(Network& network) {
  network.world.query<quire::Transform, Tumble>().each([&](quire::Transform& transform, Tumble& body) {
    body.velocity.y -= 9.81F * network.seconds;
    for (int axis = 0; axis < 3; ++axis) {
      const float at = transform.translation[axis];
      if ((at < 0 && body.velocity[axis] < 0) || (at > 50 && body.velocity[axis] > 0)) body.velocity[axis] *= -1;
    }
    transform.translation += body.velocity * network.seconds;
    transform.rotation = glm::normalize(glm::angleAxis(body.spin * network.seconds, body.axis) * transform.rotation);
  });
}

/// It counts from the first tick, spawns included, for 30 seconds.
void judge_bytes(Report& report, const std::string& row, Network& network, void (*move)(Network&), double most) {
  network.join(0.05);
  const int ticks = static_cast<int>(std::lround(30 / network.seconds));
  for (int tick = 0; tick < ticks; ++tick) {
    move(network);
    network.tick();
    if (!network.is_current()) return report.fail(row, "changes were held back");
  }
  const double bytes =
      static_cast<double>(network.server.traffic().bytes_sent) / ticks / static_cast<double>(network.world.size());
  report.judge(row, {"Quire", bytes}, {"limit", most}, "bytes", 1);
}

void army_row(Report& report) {
  Network network(20, {});
  spawn_army(network, 2000, 1000);
  judge_bytes(report, "net_army", network, march, 2.5);
}

void bodies_row(Report& report) {
  Network network(60, {.also_replicate = {quire::ComponentId::of<quire::Transform>()},
                       .precision = {{"quire::transform.translation", 0.002}, {"quire::transform.rotation", 0.005}}});
  const auto any = [&](float low, float high) {
    return glm::vec3{network.random.uniform(low, high), network.random.uniform(low, high),
                     network.random.uniform(low, high)};
  };
  for (int i = 0; i < 900; ++i) {
    const quire::Entity body =
        network.world.spawn(quire::NetworkIdentity{}, quire::Transform{.translation = any(0, 20)});
    network.world.set(body, Tumble{any(-5, 5), glm::normalize(any(-1, 1)), network.random.uniform(1.0F, 10.0F)});
  }
  judge_bytes(report, "net_bodies", network, tumble, 10);
}

void views_row(Report& report) {
  Network network(20, {});
  spawn_army(network, 20'000, 1000);
  for (int client = 0; client < 64; ++client) {
    const Position at{network.random.uniform(200.0F, 800.0F), network.random.uniform(200.0F, 800.0F)};
    network.server.set_view(network.join(0.2 * client / 63), network.world.spawn(at), 178);
  }
  std::vector<double> times;
  for (int tick = 0; tick < 140; ++tick) {
    march(network);
    if (const double taken = network.tick().count(); tick >= 40) times.push_back(taken);
  }
  for (const Network::Player& player : network.players) {
    if (player.world.size() < 1800) return report.fail("net_views", "a client sees too few units");
  }
  std::ranges::sort(times);
  report.judge("net_views", {"Quire", times[times.size() / 2]}, {"a tick at 20 Hz", 50'000}, "us", std::nullopt);
}

const Registration rows{{"net_army", army_row}, {"net_bodies", bodies_row}, {"net_views", views_row}};

}  // namespace
}  // namespace bench::wire
