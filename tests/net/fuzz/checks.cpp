#include "net/fuzz/checks.hpp"

#include <quire/codec.hpp>

#include <cmath>
#include <quire/scene.hpp>
#include "net/components.hpp"
#include "net/wire/packet.hpp"
#include "support/fuzz_edit.hpp"
#include "support/standard_types.hpp"

namespace fuzz {
namespace {

using namespace net_test;
using quire::detail::ByteReader;
using quire::detail::Bytes;
using quire::detail::ByteSpan;
using quire::net::Channel;
namespace wire = quire::detail::replication;

Bytes edit_and_mend(ByteSpan original, ByteReader& in) {
  Bytes packet = edit(original, in);
  if (packet.size() < wire::header_size) return packet;
  wire::Packet mended;
  quire::detail::put_bytes(mended.edit(), ByteSpan(packet).subspan(wire::header_size));
  const ByteSpan sealed = mended.seal(wire::peek_header(packet));
  return {sealed.begin(), sealed.end()};
}

/// Plays a session with every kind of packet. One side gets each of its packets edited, and then as it was.
std::size_t play(ByteSpan input, bool edits_client) {
  quire::World world;
  quire::World replica;
  const std::vector extra{quire::ComponentId::of<standard::Kit>(), quire::ComponentId::of<quire::Transform>()};
  quire::net::Server server(world, {.also_replicate = extra, .precision = {{"quire::transform", 0.01}}});
  quire::net::Client client(replica, {.also_replicate = extra});
  const quire::net::ClientId id = server.add_client();
  for (const quire::ComponentId type : quire::ComponentId::all()) server.allow_writes(type);
  ByteReader in(input);
  std::size_t refused = 0;

  const auto deliver = [&](ByteSpan packet, bool to_client) {
    const auto receive = [&](ByteSpan bytes) { return to_client ? client.receive(bytes) : server.receive(id, bytes); };
    const quire::World& target = to_client ? replica : world;
    if (to_client == edits_client && !in.at_end()) {
      const std::uint64_t before = quire::checksum(target);
      if (receive(edit_and_mend(packet, in))) return;
      ++refused;
      require(quire::checksum(target) == before, "a refused packet changed the world");
    }
    static_cast<void>(receive(packet));
  };
  const auto round = [&] {
    world.query<Spot, quire::Transform>().each([&](Spot& spot, quire::Transform& transform) {
      spot.x += 0.3F;
      transform.rotation = {0, std::sin(spot.x), 0, std::cos(spot.x)};
    });
    server.send([&](quire::net::ClientId, Channel, ByteSpan packet) { deliver(packet, true); });
    client.send([&](Channel, ByteSpan packet) { deliver(packet, false); });
    static_cast<void>(client.messages<Order>());
    static_cast<void>(server.messages<Order>(id));
    for (const quire::Entity e : replica.entities()) static_cast<void>(client.sample<quire::Transform>(e));
    for (const quire::Entity e : world.entities()) static_cast<void>(server.as_seen_by<Spot>(id, e));
  };

  const quire::Entity own = world.spawn(quire::NetworkIdentity{1, id}, Place{}, Score{1}, Hand{"aces"}, Note{});
  const quire::Entity other =
      world.spawn(quire::NetworkIdentity{2}, Score{2}, Note{"hi", {own}}, Likes{}, Spot{}, quire::Transform{});
  *world.relate<quire::ChildOf>(own, other);
  *world.relate(other, own, Owes{5, other});
  *world.relate(own, other, Allied{"peace"});
  *world.relate(own, other, Plots{1});
  world.set(own, standard::kit(other));
  world.set_resource(Note{"rules", {other}});
  round();
  replica.set(client.find(1), Score{3}, Note{"mine", {client.find(2)}});
  replica.set(client.find(1), standard::kit(client.find(1)));
  client.send_message(Order{1, client.find(2), "go"});
  server.send_message(id, Order{2, own, "stop"}, Channel::unreliable);
  *world.relate<Likes>(other, own);
  *world.relate<Married>(other, own);
  *world.relate<quire::IsA>(own, other);
  world.link_mut<Owes>(other, own)->gold = 6;
  world.add<Badge>(other);
  world.remove<Place>(own);
  round();
  replica.set(client.find(1), Hand{std::string(1300, 'k')});
  client.send_message(Order{}, Channel::unreliable);
  world.set(other, Note{std::string(1300, 'n'), {other}});
  round();
  require(world.get<Score>(other)->value == 2 && world.size() == 2, "a client changed what is not its own");
  client.rewind();
  server.set_visible(id, own, false);
  round();
  world.clear();
  round();
  require(world.validate() && replica.validate(), "a world is not valid");
  client.reset();
  return refused;
}

}  // namespace

std::size_t check_client(std::span<const std::byte> input) { return play(input, true); }
std::size_t check_server(std::span<const std::byte> input) { return play(input, false); }

}  // namespace fuzz
