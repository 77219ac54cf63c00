#include <quire/net_enet.hpp>

int main() {
  quire::World world;
  quire::net::Server server(world);
  const quire::Entity ship = world.spawn(quire::NetworkIdentity{});
  quire::net::EnetServer::listen(server)->send();
  return world.get<quire::NetworkIdentity>(ship)->id != 0 ? 0 : 1;
}
