#include <map>
#include <vector>

#include "core/support.hpp"
#include "net_enet/host.hpp"
#include "quire/net_enet.hpp"

namespace quire {
namespace detail::replication {

class EnetListener {
 public:
  EnetListener(net::Server& server, net::EnetServerOptions options, Host host)
      : server_(server), options_(std::move(options)), host_(std::move(host)), seats_(host_->peerCount) {}
  EnetListener(const EnetListener&) = delete;
  EnetListener& operator=(const EnetListener&) = delete;
  ~EnetListener() {
    for (const auto& entry : peers_) {
      FirstException().run([&] { flush_messages(entry.first); });
      server_.remove_client(entry.first);
    }
    for (const auto& [client, deadline] : leaving_) server_.remove_client(client);
  }

  [[nodiscard]] std::uint16_t port() const noexcept { return host_->address.port; }

  void receive(std::chrono::milliseconds wait) {
    for (auto& [client, deadline] : leaving_) {
      if (has_sent_) deadline = {};
    }
    has_sent_ = false;
    poll_host(*host_, loss_, wait, [&](const ENetEvent& event, ByteSpan bytes) { handle(event, bytes); });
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
  struct Seat {
    net::ClientId client = 0;
    /// The server's tick when the client's last reliable packet came.
    std::optional<std::uint64_t> heard{};
    /// Set from connecting until joining, and while its last packets are on their way.
    std::optional<Clock::time_point> deadline{};
    bool refused = false;
  };

  Seat& seat_of(const ENetPeer& peer) { return seats_[&peer - host_->peers]; }

  void put(net::ClientId client, net::Channel channel, ByteSpan packet) {
    const auto found = peers_.find(client);
    if (found != peers_.end() && !send_packet(*found->second, channel, packet)) server_.remove_client(client);
  }

  void flush_messages(net::ClientId client) {
    server_.flush_messages(client,
                           [&](net::ClientId to, net::Channel channel, ByteSpan packet) { put(to, channel, packet); });
  }

  void handle(const ENetEvent& event, ByteSpan bytes) {
    ENetPeer& peer = *event.peer;
    Seat& seat = seat_of(peer);
    if (event.type == ENET_EVENT_TYPE_CONNECT) {
      vacate(seat);
      seat.deadline = Clock::now() + options_.timeout;
      configure_peer(peer, options_.timeout);
    } else if (is_goodbye(event)) {
      enet_peer_disconnect_now(&peer, 0);
      vacate(seat);
    } else if (seat.client != 0) {
      if (is_reliable(event)) seat.heard = server_.tick();
      static_cast<void>(server_.receive(seat.client, bytes));  // the server counts those that it refuses
    } else if (seat.deadline && !seat.refused && is_reliable(event)) {
      answer(peer, bytes);
    }
  }

  Result<void> judge(const net::JoinRequest& request, const ByteReader& rest) const {
    if (rest.failed() || request.token.size() > max_token_size) {
      return Error(ErrorCode::corrupt, "the request to join is malformed");
    }
    if (peers_.size() >= options_.max_clients) return Error(ErrorCode::limit_exceeded, "the server is full");
    if (Result<void> same = server_.check_schema(rest.rest()); !same) return same;
    return options_.accept ? options_.accept(request) : Result<void>();
  }

  void answer(ENetPeer& peer, ByteSpan bytes) {
    Seat& seat = seat_of(peer);
    ByteReader in(bytes);
    const net::JoinRequest request{address_name(peer.address), peer.address.port, std::string(in.string())};
    const Result<void> verdict = judge(request, in);
    Bytes reply{verdict ? std::byte{0} : static_cast<std::byte>(verdict.error().code())};
    if (!verdict) put_bytes(reply, as_byte_span(verdict.error().message()));
    if (!send_packet(peer, net::Channel::reliable, reply) || !verdict) {
      seat.refused = true;
      enet_peer_disconnect_later(&peer, 0);
      return;
    }
    seat = {server_.add_client()};
    peers_[seat.client] = &peer;
    if (options_.on_join) options_.on_join(seat.client, request);
  }

  void vacate(Seat& seat) {
    const Seat old = std::exchange(seat, {});
    if (old.client == 0) return;
    peers_.erase(old.client);
    if (old.heard == server_.tick() && server_.has_client(old.client)) {
      leaving_[old.client] = Clock::now() + options_.timeout;
    } else {
      let_go(old.client);
    }
  }

  void let_go(net::ClientId client) {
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
      let_go(client);
    }
    for (ENetPeer& peer : std::span(host_->peers, host_->peerCount)) {
      if (peer.state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT) set_timeout(peer, options_.timeout);
      Seat& seat = seat_of(peer);
      if (seat.client != 0 && !server_.has_client(seat.client)) {
        flush_messages(seat.client);
        take_leave(peer);
        const OnExit wait([&] {
          if (peer.state != ENET_PEER_STATE_DISCONNECTED) seat = {.deadline = now + options_.timeout, .refused = true};
        });
        vacate(seat);
      } else if (seat.deadline && now >= *seat.deadline) {
        enet_peer_disconnect_now(&peer, 0);
        seat = {};
      }
    }
  }

  net::Server& server_;
  net::EnetServerOptions options_;
  Host host_;
  SimulatedLoss loss_{options_.simulated_loss};
  std::vector<Seat> seats_;
  std::map<net::ClientId, ENetPeer*> peers_;
  /// Those that hung up just after a reliable packet. They stay for a tick, so that the game reads their last words.
  std::map<net::ClientId, Clock::time_point> leaving_;
  /// Since the last receive.
  bool has_sent_ = false;
};

}  // namespace detail::replication

namespace net {

using detail::replication::EnetListener;

Result<EnetServer> EnetServer::listen(Server& server, const EnetServerOptions& options) {
  // So that a client who finds the server full can be told so.
  constexpr std::size_t spare_peers = 16;
  if (options.max_clients == 0 || options.max_clients > 4000 || options.timeout.count() <= 0) {
    return Error(ErrorCode::invalid_argument, "cannot listen: max_clients must be 1 to 4000, and timeout above 0");
  }
  if (!detail::replication::SimulatedLoss::allows(options.simulated_loss)) {
    return Error(ErrorCode::invalid_argument, "cannot listen: simulated_loss must be at least 0 and below 1");
  }
  const Result<ENetAddress> address = detail::replication::resolve_address(options.address, options.port);
  if (!address) return address.error();
  auto host = detail::replication::open_host(&*address, options.max_clients + spare_peers);
  if (!host) return host.error();
  return EnetServer(std::make_unique<EnetListener>(server, options, *std::move(host)));
}

EnetServer::EnetServer(std::unique_ptr<EnetListener> listener) noexcept : listener_(std::move(listener)) {}
EnetServer::EnetServer(EnetServer&& other) noexcept = default;
EnetServer& EnetServer::operator=(EnetServer&& other) noexcept = default;
EnetServer::~EnetServer() = default;

EnetListener& EnetServer::listener() const {
  if (!listener_) detail::fail("a net::EnetServer was used after it was moved from");
  return *listener_;
}

std::uint16_t EnetServer::port() const { return listener().port(); }
void EnetServer::receive(std::chrono::milliseconds wait) { listener().receive(wait); }
void EnetServer::send() { listener().send(); }

}  // namespace net
}  // namespace quire
