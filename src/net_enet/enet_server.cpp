#include <map>
#include <vector>

#include "core/base/support.hpp"
#include "net/wire/packet.hpp"
#include "net_enet/delay_line.hpp"
#include "net_enet/link.hpp"
#include "net_enet/pending_peers.hpp"
#include "net_enet/server_keys.hpp"
#include "quire/net_enet.hpp"

namespace quire {
namespace detail::replication {

class EnetServerState {
 public:
  /// With `options.encrypt`, it needs `options.identity` and `dtls`.
  EnetServerState(net::Server& server, net::EnetServerOptions options, Host host, SslContext dtls)
      : server_(server.state_),
        options_(std::move(options)),
        host_(std::move(host)),
        dtls_(std::move(dtls)),
        pending_(*host_),
        slots_(host_->peerCount) {}
  EnetServerState(const EnetServerState&) = delete;
  EnetServerState& operator=(const EnetServerState&) = delete;
  ~EnetServerState() {
    for (const auto& entry : peers_) {
      FirstException().run([&] { flush_messages(entry.first); });
      server_.remove_client(entry.first);
    }
    for (const auto& [client, deadline] : leaving_) server_.remove_client(client);
  }

  [[nodiscard]] std::uint16_t port() const noexcept { return host_->address.port; }
  [[nodiscard]] std::string fingerprint() const { return options_.identity ? options_.identity->fingerprint() : ""; }

  void receive(std::chrono::milliseconds wait) {
    for (auto& [client, deadline] : leaving_) {
      if (has_sent_) deadline = {};
    }
    has_sent_ = false;
    for (const auto& [client, peer] : peers_) wait = slot_of(*peer).delay.limit(wait);
    poll_host(
        *host_, [&](const Datagram& datagram) { return admit(datagram); }, wait,
        [&](const ENetEvent& event, ByteSpan bytes) { handle(event, bytes); });
    for (const auto& [client, peer] : peers_) take_delayed(slot_of(*peer), false);
    sweep();
  }

  void send() {
    sweep();
    const OnExit flush([&] { flush_host(*host_); });
    server_.send([&](net::ClientId client, net::Channel channel, ByteSpan packet) { put(client, channel, packet); });
    has_sent_ = true;
    sweep();
  }

 private:
  /// The state of one of ENet's peers.
  struct PeerSlot {
    net::ClientId client = 0;
    /// The server's tick when the client's last reliable packet came.
    std::optional<std::uint64_t> heard{};
    /// Set from connecting until joining, and while its last packets are on their way.
    std::optional<Clock::time_point> deadline{};
    bool refused = false;
    /// From its greeting until it is refused or leaves.
    std::unique_ptr<PeerLink> link{};
    /// Set while its token has been accepted and its schema is awaited.
    std::optional<net::JoinRequest> request{};
    DelayLine delay{};
  };

  PeerSlot& slot_of(const ENetPeer& peer) { return slots_[&peer - host_->peers]; }

  void put(net::ClientId client, net::Channel channel, ByteSpan packet) {
    const auto found = peers_.find(client);
    if (found != peers_.end() && !slot_of(*found->second).link->send(channel, packet)) server_.remove_client(client);
  }

  void flush_messages(net::ClientId client) {
    server_.flush_messages(client,
                           [&](net::ClientId to, net::Channel channel, ByteSpan packet) { put(to, channel, packet); });
  }

  bool admit(const Datagram& datagram) noexcept {
    if (loss_.drops() || (datagram.peer != nullptr && slot_of(*datagram.peer).link && !datagram.checked)) return false;
    return pending_.admit(datagram, [&](ENetPeer& peer) {
      enet_peer_disconnect_now(&peer, 0);
      slot_of(peer) = {};
    });
  }

  void cut_off(ENetPeer& peer) {
    enet_peer_disconnect_now(&peer, 0);
    release_slot(slot_of(peer));
  }

  void handle(const ENetEvent& event, ByteSpan bytes) {
    ENetPeer& peer = *event.peer;
    PeerSlot& slot = slot_of(peer);
    if (event.type == ENET_EVENT_TYPE_CONNECT) {
      release_slot(slot);
      slot.deadline = Clock::now() + options_.timeout;
      configure_peer(peer, options_.timeout);
    } else if (is_goodbye(event)) {
      take_delayed(slot, true);
      cut_off(peer);
    } else if (!is_reliable(event)) {
      PacketBuffer buffer;
      const ByteSpan packet = slot.client != 0 ? slot.link->open_unreliable(bytes, buffer) : ByteSpan();
      if (!packet.empty()) arrive(slot, net::Channel::unreliable, packet);
    } else if (slot.link) {
      if (!slot.link->put_reliable(bytes) || !take_frames(peer)) cut_off(peer);
    } else if (slot.deadline && !slot.refused) {
      answer_greeting(peer, bytes);
    }
  }

  void arrive(PeerSlot& slot, net::Channel channel, ByteSpan packet) {
    if (!slot.delay.holds_back(channel, packet)) take_packet(slot, channel, packet);
  }

  void take_delayed(PeerSlot& slot, bool all) {
    slot.delay.release(all, [&](net::Channel channel, ByteSpan packet) { take_packet(slot, channel, packet); });
  }

  void take_packet(PeerSlot& slot, net::Channel channel, ByteSpan packet) {
    if (channel == net::Channel::reliable) slot.heard = server_.tick();
    static_cast<void>(server_.receive(slot.client, packet));  // the server counts those that it refuses
  }

  Result<void> judge_greeting(ByteSpan greeting) const {
    ByteReader in(greeting);
    in.string();
    if (const std::uint64_t version = in.varint(); !in.failed() && version != protocol_version) {
      return other_version(version);
    }
    const bool encrypts = in.flag();
    if (in.failed()) return Error(ErrorCode::corrupt, "the greeting is malformed");
    if (encrypts == options_.encrypt) return {};
    return Error(ErrorCode::incompatible, text("the server ", options_.encrypt ? "encrypts" : "does not encrypt",
                                               ". The option encrypt must be the same on both sides"));
  }

  void answer_greeting(ENetPeer& peer, ByteSpan greeting) {
    const Result<void> verdict = judge_greeting(greeting);
    if (!send_packet(peer, net::Channel::reliable, encode_answer(verdict)) || !verdict) return refuse(peer);
    auto link = std::make_unique<PeerLink>(peer);
    if (options_.encrypt && !link->encrypt(TlsSide::server, *ServerKeys::of(*options_.identity).context, *dtls_)) {
      return cut_off(peer);
    }
    slot_of(peer).link = std::move(link);
  }

  void refuse(ENetPeer& peer) {
    PeerSlot& slot = slot_of(peer);
    slot = {.deadline = slot.deadline, .refused = true};
    enet_peer_disconnect_later(&peer, 0);
  }

  /// False if the peer breaks the protocol.
  bool take_frames(ENetPeer& peer) {
    for (PeerSlot& slot = slot_of(peer); slot.link;) {
      const Result<std::optional<LinkFrame>> next = slot.link->next_frame();
      if (!next || !*next) return static_cast<bool>(next);
      const LinkFrame& frame = **next;
      if (frame.kind != (slot.client != 0 ? FrameKind::packet
                         : slot.request   ? FrameKind::schema
                                          : FrameKind::request)) {
        return false;
      }
      if (frame.kind == FrameKind::packet) {
        arrive(slot, net::Channel::reliable, frame.body);
      } else if (frame.kind == FrameKind::request) {
        take_request(peer, frame.body);
      } else {
        take_schema(peer, frame.body);
      }
    }
    return true;
  }

  Result<void> judge(const net::JoinRequest& request) const {
    if (peers_.size() >= options_.max_clients) return Error(ErrorCode::limit_exceeded, "the server is full");
    return options_.accept ? options_.accept(request) : Result<void>();
  }

  // The hash lets a client join at once, so that no one else comes between `accept` and `on_join`.
  void take_request(ENetPeer& peer, ByteSpan body) {
    ByteReader in(body);
    const net::JoinRequest request{address_name(peer.address), peer.address.port, std::string(in.string())};
    const auto schema_hash = in.fixed<std::uint64_t>();
    const bool malformed = in.failed() || request.token.size() > max_token_size;
    const Result<void> verdict =
        malformed ? Error(ErrorCode::corrupt, "the request to join is malformed") : judge(request);
    if (!verdict || schema_hash == hash_bytes(server_.schema())) return answer(peer, request, verdict);
    slot_of(peer).request = request;
    if (!slot_of(peer).link->send(FrameKind::schema_wanted, {})) cut_off(peer);
  }

  // The schemas agree after all only if a component was declared meanwhile.
  void take_schema(ENetPeer& peer, ByteSpan schema) {
    const net::JoinRequest request = *slot_of(peer).request;
    const Result<void> same = server_.check_schema(schema);
    answer(peer, request, same ? judge(request) : same);
  }

  void answer(ENetPeer& peer, const net::JoinRequest& request, const Result<void>& verdict) {
    PeerSlot& slot = slot_of(peer);
    if (!slot.link->send(FrameKind::answer, encode_answer(verdict)) || !verdict) return refuse(peer);
    slot = {.client = server_.add_client(), .link = std::move(slot.link)};
    slot.delay = DelayLine(options_.simulated_latency, options_.simulated_jitter, slot.client);
    pending_.has_joined(peer);
    peers_[slot.client] = &peer;
    if (options_.on_join) options_.on_join(slot.client, request);
  }

  void release_slot(PeerSlot& slot) {
    const PeerSlot old = std::exchange(slot, {});
    if (old.client == 0) return;
    peers_.erase(old.client);
    if (old.heard == server_.tick() && server_.has_client(old.client)) {
      leaving_[old.client] = Clock::now() + options_.timeout;
    } else {
      remove_client(old.client);
    }
  }

  void remove_client(net::ClientId client) {
    server_.remove_client(client);
    if (options_.on_leave) options_.on_leave(client);
  }

  /// Disconnects those that the server has let go, and those that take too long to join or to leave.
  void sweep() {
    const Clock::time_point now = Clock::now();
    for (auto next = leaving_.begin(); next != leaving_.end();) {
      const auto [client, deadline] = *next++;
      if (now < deadline && server_.has_client(client)) continue;
      leaving_.erase(client);
      remove_client(client);
    }
    for (ENetPeer& peer : std::span(host_->peers, host_->peerCount)) {
      if (peer.state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT) set_timeout(peer, options_.timeout);
      PeerSlot& slot = slot_of(peer);
      if (slot.client != 0 && !server_.has_client(slot.client)) {
        flush_messages(slot.client);
        say_goodbye(peer);
        const OnExit wait([&] {
          if (peer.state != ENET_PEER_STATE_DISCONNECTED) slot = {.deadline = now + options_.timeout, .refused = true};
        });
        release_slot(slot);
      } else if (slot.deadline && now >= *slot.deadline) {
        enet_peer_disconnect_now(&peer, 0);
        slot = {};
      }
    }
  }

  net::Server server_;
  net::EnetServerOptions options_;
  Host host_;
  SslContext dtls_;
  PendingPeers pending_;
  SimulatedLoss loss_{options_.simulated_loss};
  std::vector<PeerSlot> slots_;
  std::map<net::ClientId, ENetPeer*> peers_;
  /// The clients that hung up just after a reliable packet. They stay for a tick, so that the game reads their last
  /// messages.
  std::map<net::ClientId, Clock::time_point> leaving_;
  /// Since the last receive.
  bool has_sent_ = false;
};

}  // namespace detail::replication

namespace net {

using detail::replication::EnetServerState;

Result<EnetServer> EnetServer::listen(Server& server, const EnetServerOptions& options) {
  // For those who have yet to join, or to be told that the server is full.
  constexpr std::size_t spare_peers = 64;
  if (options.max_clients == 0 || options.max_clients > 4000 || options.timeout.count() <= 0) {
    return Error(ErrorCode::invalid_argument, "cannot listen: max_clients must be 1 to 4000, and timeout above 0");
  }
  if (!detail::replication::SimulatedLoss::allows(options.simulated_loss)) {
    return Error(ErrorCode::invalid_argument, "cannot listen: simulated_loss must be at least 0 and below 1");
  }
  if (!detail::replication::DelayLine::allows(options.simulated_latency, options.simulated_jitter)) {
    return Error(ErrorCode::invalid_argument,
                 "cannot listen: simulated_latency and simulated_jitter must be 0 to 60 s");
  }
  if (options.identity && !options.encrypt) {
    return Error(ErrorCode::invalid_argument,
                 "cannot listen: only encryption can prove an identity, so leave encrypt on");
  }
  EnetServerOptions chosen = options;
  if (options.encrypt && !options.identity) {
    const Result<Identity> identity = Identity::create();
    if (!identity) return identity.error();
    chosen.identity = *identity;
  }
  auto dtls = options.encrypt ? detail::replication::make_dtls_context() : detail::replication::SslContext();
  if (!dtls) return dtls.error();
  const Result<ENetAddress> address = detail::replication::resolve_address(options.address, options.port);
  if (!address) return address.error();
  auto host = detail::replication::open_host(&*address, options.max_clients + spare_peers);
  if (!host) return host.error();
  return EnetServer(std::make_unique<EnetServerState>(server, std::move(chosen), *std::move(host), *std::move(dtls)));
}

EnetServer::EnetServer(std::unique_ptr<EnetServerState> impl) noexcept : impl_(std::move(impl)) {}
EnetServer::EnetServer(EnetServer&& other) noexcept = default;
EnetServer& EnetServer::operator=(EnetServer&& other) noexcept = default;
EnetServer::~EnetServer() = default;

EnetServerState& EnetServer::impl() const {
  if (!impl_) detail::fail("a net::EnetServer was used after it was moved from");
  return *impl_;
}

std::uint16_t EnetServer::port() const { return impl().port(); }
std::string EnetServer::fingerprint() const { return impl().fingerprint(); }
void EnetServer::receive(std::chrono::milliseconds wait) { impl().receive(wait); }
void EnetServer::send() { impl().send(); }

}  // namespace net
}  // namespace quire
