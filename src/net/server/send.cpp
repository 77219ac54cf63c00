#include "core/access/world_ref.hpp"
#include "core/base/support.hpp"
#include "net/server/state.hpp"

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
  all.packets_lost = sender.lost();
  all.messages_dropped = sender.messages.dropped();
  return all;
}

void ServerState::remove(ClientId client, Peer& peer) noexcept {
  peer.removed = any_removed_ = true;
  updater.client_left();
  settings.remove_client(client);
  views.remove(client);
  peer.sender.interest.leave_all();
}

void ServerState::drop(ClientId client, Peer& peer) noexcept {
  peer.dropped = true;
  peer.flush_pending = false;
  remove(client, peer);
}

void ServerState::acknowledge_inputs(Peer& peer) const {
  if (peer.highest_input == peer.sender.input_read) return;
  // A type that the game ignores, or has done with, must not hold up the others.
  constexpr Tick timeout = 64;
  const std::uint64_t unread = peer.sender.messages.lowest_unread([&](std::uint32_t key) {
    const auto asked = inputs_asked_for.find(key);
    return asked != inputs_asked_for.end() && shadow.tick() - asked->second <= timeout;
  });
  peer.sender.input_read = std::max(peer.sender.input_read, std::min(peer.highest_input, unread - 1));
}

void ServerState::report_drops() {
  for (auto& [client, peer] : peers) {
    if (!peer.dropped) continue;
    const Error reason = located(text("client ", client, " was dropped"),
                                 peer.reason.value_or(Error(ErrorCode::io, "an exception interrupted its packets")));
    const auto callback = on_drop;
    peer.dropped = false;
    if (callback) callback(client, reason);
  }
}

void ServerState::erase_removed() {
  any_removed_ = false;
  for (auto& [id, peer] : peers) {
    if (!peer.removed) continue;
    peer.sender.messages.close();
    add_traffic(past, peer.total());
  }
  std::erase_if(peers, [](const auto& entry) { return entry.second.removed; });
}

void ServerState::resume_streams(FirstException& thrown) {
  for (auto& entry : peers) {
    Peer& peer = entry.second;
    if (peer.removed || !(peer.stream.interrupted() || peer.stream.has_gap())) continue;
    const CauseScope cause(world.core(), Cause::replication);
    receiving_ = true;
    const auto use = [&](const Header& header, ByteSpan body) { return use_body(entry.first, peer, header, body); };
    thrown.run([&] { static_cast<void>(peer.stream.resume(use)); });
    receiving_ = false;
    if (peer.stream.interrupted() || peer.stream.has_gap()) drop(entry.first, peer);
  }
}

void ServerState::Peer::flush_messages(ClientId client, net::Server::Sink sink) {
  sender.flush_messages([&](Channel channel, ByteSpan packet) {
    count_sent(packet);
    sink(client, channel, packet);
  });
}

void ServerState::send_last_messages(net::Server::Sink sink) {
  for (auto& entry : peers) {
    Peer& peer = entry.second;
    if (!std::exchange(peer.flush_pending, false) || !peer.sender.has_messages()) continue;
    // A sink may throw over a client whose connection it has closed, and no one is left to drop.
    FirstException().run([&] { peer.flush_messages(entry.first, sink); });
  }
}

void ServerState::send(net::Server::Sink sink) {
  if (sending_ || receiving_ || is_busy(world.core())) fail(busy_error("Server::send").message());
  sending_ = true;
  const OnExit done([&] { sending_ = false; });
  // Every sender must see each tick's changes, so one client's exception may not stop the others.
  FirstException thrown;
  if (std::exchange(any_stream_read_, false)) resume_streams(thrown);
  settings.catch_up();
  catalog.refresh();
  catalog.refresh_relations(world.core());
  if (!std::exchange(unsent_, true)) shadow.advance(!peers.empty());
  updater.run([&](ClientId client) { return find(client) != nullptr; });
  audiences.regrant(shadow);
  views.update(shadow);
  updates_.begin();
  unsent_ = false;

  for (auto& entry : peers) {
    Peer& peer = entry.second;
    if (peer.removed) continue;
    thrown.run([&] {
      OnExit unless_sent([&] { drop(entry.first, peer); });
      peer.sender.messages.discard_read();
      acknowledge_inputs(peer);
      const Result<void> sent = peer.sender.send(*world, [&](Channel channel, ByteSpan packet) {
        if (peer.removed) {
          if (channel == Channel::reliable) peer.flush_pending = false;
          return;
        }
        peer.count_sent(packet);
        sink(entry.first, channel, packet);
      });
      if (sent) {
        unless_sent.dismiss();
      } else {
        peer.reason = sent.error();
      }
    });
  }
  if (any_removed_) {
    report_drops();
    send_last_messages(sink);
    erase_removed();
  }
  thrown.rethrow();
}

}  // namespace quire::detail::replication
