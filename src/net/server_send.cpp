#include "net/server_state.hpp"

namespace quire::detail::replication {

void add_traffic(net::Traffic& sum, const net::Traffic& part) noexcept {
  using net::Traffic;
  for (const auto count :
       {&Traffic::packets_sent, &Traffic::bytes_sent, &Traffic::packets_received, &Traffic::bytes_received,
        &Traffic::packets_refused, &Traffic::packets_lost, &Traffic::messages_dropped}) {
    sum.*count += part.*count;
  }
}

net::Traffic ServerState::Peer::total() const noexcept {
  net::Traffic all = traffic;
  all.packets_lost = feed.lost();
  all.messages_dropped = feed.mailbox.dropped();
  return all;
}

void ServerState::remove(Peer& peer) noexcept {
  peer.removed = any_removed_ = true;
  capture.client_left();
}

void ServerState::erase_removed() {
  if (!std::exchange(any_removed_, false)) return;
  for (const auto& [id, peer] : peers) {
    if (peer.removed) add_traffic(past, peer.total());
  }
  std::erase_if(peers, [](const auto& entry) { return entry.second.removed; });
}

void ServerState::send(net::Server::Sink sink) {
  if (sending_ || receiving_ || world.busy()) fail(busy_error("Server::send").message());
  sending_ = true;
  const OnExit done([&] { sending_ = false; });
  catalog.refresh();
  shadow.advance();
  capture.run([&](ClientId client) { return find(client) != nullptr; });
  bulletin_.compile(shadow);

  std::vector<std::pair<ClientId, Error>> dropped;
  // Every feed must hear each tick's news, so one sink that throws may not stop the others.
  FirstException thrown;
  for (auto& entry : peers) {
    Peer& peer = entry.second;
    if (peer.removed) continue;
    const auto drop = [&](const Error& reason) {
      remove(peer);
      dropped.emplace_back(entry.first, located(text("client ", entry.first, " was dropped"), reason));
    };
    thrown.run([&] {
      OnExit unless_sent([&] { drop({ErrorCode::io, "an exception interrupted its packets"}); });
      peer.feed.mailbox.discard_read();
      const Result<void> sent = peer.feed.send(*world, bulletin_, [&](Channel channel, ByteSpan packet) {
        if (peer.removed) return;
        ++peer.traffic.packets_sent;
        peer.traffic.bytes_sent += packet.size();
        sink(entry.first, channel, packet);
      });
      unless_sent.dismiss();
      if (!sent) drop(sent.error());
    });
  }
  erase_removed();
  for (const auto& [client, reason] : dropped) {
    if (const auto callback = on_drop) callback(client, reason);
  }
  thrown.rethrow();
}

}  // namespace quire::detail::replication
