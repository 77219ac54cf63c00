#pragma once

#include <map>
#include <unordered_map>

#include "net/capture.hpp"
#include "net/feed.hpp"
#include "quire/net/server.hpp"

namespace quire::detail::replication {

/// The parts of a Server.
class ServerState {
 public:
  struct Peer {
    Peer(ClientId id, const ServerState& server) : feed(id, server.options, server.catalog, server.shadow) {}

    [[nodiscard]] net::Traffic total() const noexcept;

    Feed feed;
    StreamReader stream{net::max_client_payload, true};
    net::Traffic traffic;
    /// It stays in the map until the end of a send, since a callback may remove it.
    bool removed = false;
  };

  ServerState(World& target, net::ServerOptions chosen)
      : world(target),
        options(std::move(chosen)),
        catalog(options.also_replicate),
        capture(world, catalog, codec, shadow) {}

  [[nodiscard]] Peer* find(ClientId client) noexcept {
    const auto found = peers.find(client);
    return found != peers.end() && !found->second.removed ? &found->second : nullptr;
  }
  void remove(Peer& peer) noexcept;
  void send(net::Server::Sink sink);
  Result<void> receive(ClientId client, ByteSpan packet);
  /// Null unless the client has the entity, so that it cannot point at what is hidden from it.
  [[nodiscard]] Entity if_known(const Peer& peer, Entity entity) const noexcept {
    return shadow.find(entity) != nullptr && peer.feed.knows(entity.index()) ? entity : Entity{};
  }

  WorldLink world;
  net::ServerOptions options;
  Catalog catalog;
  ValueCodec codec;
  MessageKeys keys;
  Shadow shadow;
  Capture capture;
  std::map<ClientId, Peer> peers;
  ClientId last_client = 0;
  /// Of the clients that are gone, and of packets from no client.
  net::Traffic past;
  std::unordered_map<const Component*, net::Server::Validator> validators;
  Function<void(ClientId, const Error&)> on_drop;

 private:
  void erase_removed();
  Result<void> dispatch(ClientId client, Peer& peer, ByteSpan packet);
  Result<void> take_write(ClientId client, const Peer& peer, ByteSpan body);
  Result<OwnedValue> decode_write(const Peer& peer, const Entry& entry, const void* existing);
  Result<void> apply_write(ClientId client, const Peer& peer, Entity entity, std::span<const Entry> entries);

  Bulletin bulletin_;
  bool sending_ = false;
  bool receiving_ = false;
  bool any_removed_ = false;
};

void add_traffic(net::Traffic& sum, const net::Traffic& part) noexcept;

}  // namespace quire::detail::replication
