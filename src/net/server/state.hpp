#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "core/access/world_ref.hpp"
#include "net/server/sender.hpp"
#include "net/server/shadow_updater.hpp"
#include "net/server/stored_settings.hpp"
#include "net/server/views.hpp"
#include "quire/net/server.hpp"

namespace quire::detail::replication {

class ServerState {
 public:
  struct Peer {
    Peer(ClientId id, ServerState& server)
        : sender(id, server.options, server.catalog, server.shadow, server.updates_) {}

    [[nodiscard]] net::Traffic total() const noexcept;
    void count_sent(ByteSpan packet) noexcept {
      ++traffic.packets_sent;
      traffic.bytes_sent += packet.size();
    }
    void flush_messages(ClientId client, net::Server::Sink sink);

    Sender sender;
    StreamReader stream{net::max_client_payload, true};
    net::Traffic traffic;
    /// The highest number of an input that the game has read.
    std::uint64_t highest_input = 0;
    /// A removed peer stays in the map until the end of a send, since a callback may remove it.
    bool removed = false;
    /// The game has removed it, and its stream is whole, so the messages that wait can still go.
    bool flush_pending = false;
    /// The server has removed it, and on_drop has yet to hear. With no reason, an exception was the cause.
    bool dropped = false;
    std::optional<Error> reason;
  };

  ServerState(World& target, net::ServerOptions chosen)
      : world(target, "a net::Server"),
        options(std::move(chosen)),
        catalog(options.also_replicate, options.precision),
        shadow(std::max(options.history_ticks, oldest_base), options.history_bytes),
        updater(world, catalog, codec, shadow),
        settings(world),
        audiences(world, settings),
        views(world) {}

  [[nodiscard]] Peer* find(ClientId client) noexcept {
    const auto found = peers.find(client);
    return found != peers.end() && !found->second.removed ? &found->second : nullptr;
  }
  void remove(ClientId client, Peer& peer) noexcept;
  void send(net::Server::Sink sink);
  [[nodiscard]] bool is_sending() const noexcept { return sending_; }
  Result<void> receive(ClientId client, ByteSpan packet);
  /// Null unless the client has the entity, so that it cannot point at what is hidden from it.
  [[nodiscard]] Entity if_known(const Peer& peer, Entity entity) const noexcept {
    const ShadowEntity* found = shadow.find(entity);
    const bool is_sent = found != nullptr && (!unsent_ || found->born != shadow.tick());
    return is_sent && peer.sender.knows(entity.index()) ? entity : Entity{};
  }

  WorldRef world;
  net::ServerOptions options;
  KindCatalog catalog;
  ValueCodec codec;
  /// Held while a const call uses the codec.
  std::mutex sampling;
  MessageKeys keys;
  Shadow shadow;
  ShadowUpdater updater;
  StoredSettings settings;
  Audiences audiences;
  Views views;
  std::map<ClientId, Peer> peers;
  ClientId last_client = 0;
  /// Of the clients that are gone, and of packets from no client.
  net::Traffic past;
  /// The components that clients may write. A check may be empty.
  std::unordered_map<const Component*, net::Server::Validator> validators;
  Function<void(ClientId, const Error&)> on_drop;
  /// By the key of a type of input, the last tick at which the game asked for it.
  std::unordered_map<std::uint32_t, Tick> inputs_asked_for;

 private:
  void drop(ClientId client, Peer& peer) noexcept;
  void resume_streams(FirstException& thrown);
  void acknowledge_inputs(Peer& peer) const;
  void report_drops();
  void send_last_messages(net::Server::Sink sink);
  void erase_removed();
  Result<void> use_body(ClientId client, Peer& peer, const Header& header, ByteSpan body);
  Result<void> dispatch(ClientId client, Peer& peer, ByteSpan packet);
  Result<void> take_write(ClientId client, const Peer& peer, ByteSpan body);
  Result<OwnedValue> decode_write(const Peer& peer, const ValueEntry& entry, const void* existing);
  Result<void> apply_write(ClientId client, const Peer& peer, Entity entity, std::span<const ValueEntry> entries);

  TickUpdates updates_{catalog, shadow, audiences};
  bool sending_ = false;
  bool receiving_ = false;
  bool any_removed_ = false;
  /// Since the last send. Only then can an exception have interrupted a stream.
  bool any_stream_read_ = false;
  /// An exception has kept the shadow's tick from the senders.
  bool unsent_ = false;
};

void add_traffic(net::Traffic& sum, const net::Traffic& part) noexcept;

}  // namespace quire::detail::replication
