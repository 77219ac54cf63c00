// A client in a process of its own: `net_player PORT`. On each tick it tells the server the sum of its scores, and it
// ends when the server lets it go.
#include <quire/net_enet.hpp>
#include <quire/scene.hpp>  // the tests replicate Transform too

#include <chrono>
#include <string>

#include "net/components.hpp"

int main(int count, char** arguments) {
  using namespace std::chrono_literals;
  if (count != 2) return 2;
  net_test::declare_mana();
  quire::World world;
  quire::net::Client client(world);
  auto link = *quire::net::EnetClient::connect(
      client, {.port = static_cast<std::uint16_t>(std::stoi(arguments[1])), .timeout = 20s});
  while (link.state() != quire::net::ConnectionState::disconnected) {
    link.receive(5ms);
    net_test::Order report;
    world.query<const net_test::Score>().each([&](const net_test::Score& score) { report.number += score.value; });
    if (client.synced()) client.send_message(report, quire::net::Channel::unreliable);
    link.send();
  }
  return client.synced() ? 0 : 1;
}
