// Client prediction: the player's ship answers at once, though the server's word takes four ticks to come back.
#include <quire/net.hpp>

#include <chrono>
#include <cstdio>

#include <map>
#include <span>

using quire::net::Channel;
using Packet = std::span<const std::byte>;

struct Position {
  int x = 0;
};
QUIRE_COMPONENT(Position, "game::position", (x), quire::replicated, quire::predicted);

struct Input {
  int step = 0;
};
QUIRE_FIELDS(Input, (step));

// Both sides run the same rule.
void steer(Position& position, const Input& input) { position.x += input.step; }

int main() {
  quire::World world;
  quire::net::Server server(world);
  const quire::net::ClientId player = server.add_client();
  const quire::Entity ship = world.spawn(quire::NetworkIdentity{}, Position{});

  quire::World replica;
  quire::net::Client client(replica);
  server.send([&](quire::net::ClientId, Channel, Packet packet) { *client.receive(packet); });
  const quire::Entity my_ship = client.find(world.get<quire::NetworkIdentity>(ship)->id);

  constexpr std::chrono::milliseconds tick_length{16};
  quire::net::SimulatedLink link({.latency = 4 * tick_length});
  std::map<std::uint64_t, Input> unconfirmed;
  for (int tick = 1; tick <= 10; ++tick) {
    // The client takes the server's word, and replays on top of it the inputs that the server had not yet seen.
    link.receive([&](Channel, Packet packet) { *client.receive(packet); });
    if (const Input input{1}; tick <= 6) unconfirmed[client.send_message(input)] = input;
    unconfirmed.erase(unconfirmed.begin(), unconfirmed.upper_bound(client.acknowledged_input(my_ship)));
    client.rewind();
    const int confirmed = replica.get<Position>(my_ship)->x;
    for (const auto& [number, input] : unconfirmed) steer(*replica.get_mut<Position>(my_ship), input);
    std::printf("tick %d: confirmed %d, shown %d\n", tick, confirmed, replica.get<Position>(my_ship)->x);
    client.send([&](Channel, Packet packet) { *server.receive(player, packet); });

    // The server has the last word: a gust that the client could not foresee.
    for (const Input& input : server.messages<Input>(player)) steer(*world.get_mut<Position>(ship), input);
    if (tick == 3) world.get_mut<Position>(ship)->x += 100;
    server.send([&](quire::net::ClientId, Channel channel, Packet packet) { link.send(channel, packet); });
    link.advance(tick_length);
  }
}

// Output:
// tick 1: confirmed 0, shown 1
// tick 2: confirmed 0, shown 2
// tick 3: confirmed 0, shown 3
// tick 4: confirmed 0, shown 4
// tick 5: confirmed 1, shown 5
// tick 6: confirmed 2, shown 6
// tick 7: confirmed 103, shown 106
// tick 8: confirmed 104, shown 106
// tick 9: confirmed 105, shown 106
// tick 10: confirmed 106, shown 106
