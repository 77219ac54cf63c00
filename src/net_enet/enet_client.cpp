#include <algorithm>

#include "core/support.hpp"
#include "net_enet/host.hpp"
#include "quire/net_enet.hpp"

namespace quire {
namespace detail::replication {

class EnetCaller {
 public:
  EnetCaller(net::Client& client, net::EnetClientOptions options, const ENetAddress& address, Host host)
      : client_(client),
        options_(std::move(options)),
        address_(address),
        host_(std::move(host)),
        used_(client.id() != 0) {
    call();
  }
  EnetCaller(const EnetCaller&) = delete;
  EnetCaller& operator=(const EnetCaller&) = delete;
  ~EnetCaller() {
    FirstException().run([&] { hang_up(); });
  }

  void call() {
    hang_up();
    const std::span peers(host_->peers, host_->peerCount);
    if (std::ranges::count(peers, ENET_PEER_STATE_DISCONNECTED, &ENetPeer::state) == 0) enet_peer_reset(&peers.back());
    peer_ = enet_host_connect(host_.get(), &address_, enet_channels, 0);
    if (peer_ == nullptr) {
      error.emplace(ErrorCode::io, "ENet could not start a connection");
      return;
    }
    deadline_ = Clock::now() + options_.timeout;
    state = net::ConnectionState::connecting;
  }

  void hang_up() {
    if (state == net::ConnectionState::connected) {
      client_.flush_messages([&](net::Channel channel, ByteSpan packet) { send_packet(*peer_, channel, packet); });
      take_leave(*std::exchange(peer_, nullptr));
    }
    cut_off();
  }

  void cut_off() {
    if (peer_ != nullptr) enet_peer_disconnect_now(std::exchange(peer_, nullptr), 0);
    state = net::ConnectionState::disconnected;
  }

  void receive(std::chrono::milliseconds wait) {
    // With no packet to do so, this ends the life of the messages that the game has read.
    if (used_ && state != net::ConnectionState::connected) {
      client_.flush_messages([](net::Channel /*channel*/, ByteSpan /*packet*/) {});
    }
    poll_host(*host_, loss_, wait, [&](const ENetEvent& event, ByteSpan bytes) { handle(event, bytes); });
    if (state == net::ConnectionState::connecting && Clock::now() > deadline_) lose("did not answer");
  }

  void send() {
    if (state == net::ConnectionState::connecting && !used_) return;
    used_ = true;
    const OnExit flush([&] { flush_host(*host_); });
    client_.send([&](net::Channel channel, ByteSpan packet) {
      if (state == net::ConnectionState::connected && !send_packet(*peer_, channel, packet)) lose("is out of reach");
    });
  }

  net::ConnectionState state = net::ConnectionState::disconnected;
  std::optional<Error> error;

 private:
  void handle(const ENetEvent& event, ByteSpan bytes) {
    if (event.peer != peer_) {
      enet_peer_reset(event.peer);  // a stranger, or a connection that has ended
    } else if (event.type == ENET_EVENT_TYPE_CONNECT) {
      configure_peer(*peer_, options_.timeout);
      Bytes request;
      put_string(request, options_.token);
      put_bytes(request, client_.schema());
      if (!send_packet(*peer_, net::Channel::reliable, request))
        end(ErrorCode::limit_exceeded, "cannot be sent the schema");
    } else if (is_goodbye(event)) {
      lose(state == net::ConnectionState::connected ? "closed the connection, or timed out" : "did not answer");
    } else if (state == net::ConnectionState::connected) {
      // Nothing can follow a reliable packet that was refused.
      const Result<void> taken = client_.receive(bytes);
      if (!taken && is_reliable(event)) end(taken.error().code(), text("sent a bad packet: ", taken.error().message()));
    } else if (is_reliable(event) && !bytes.empty()) {
      take_answer(bytes);
    }
  }

  void take_answer(ByteSpan answer) {
    if (answer[0] != std::byte{0}) {
      constexpr std::size_t longest_reason = 2048;
      std::string reason(as_chars(answer.subspan(1)).substr(0, longest_reason));
      std::ranges::replace_if(reason, [](char letter) { return static_cast<unsigned char>(letter) < 0x20; }, ' ');
      end(static_cast<ErrorCode>(answer[0]), text("refused the join: ", reason));
      return;
    }
    if (std::exchange(used_, true)) client_.reset();
    state = net::ConnectionState::connected;
    error.reset();
  }

  void end(ErrorCode code, std::string_view what) {
    cut_off();
    error.emplace(code, text("the server at ", options_.address, ":", options_.port, " ", what));
  }

  void lose(std::string_view what) {
    end(ErrorCode::io, what);
    if (options_.reconnect) call();
  }

  net::Client& client_;
  net::EnetClientOptions options_;
  ENetAddress address_;
  Host host_;
  SimulatedLoss loss_{options_.simulated_loss};
  ENetPeer* peer_ = nullptr;
  Clock::time_point deadline_;
  /// The client has sent or received, so it must be reset before it joins again.
  bool used_;
};

}  // namespace detail::replication

namespace net {

using detail::replication::EnetCaller;

Result<EnetClient> EnetClient::connect(Client& client, const EnetClientOptions& options) {
  if (options.port == 0 || options.timeout.count() <= 0 || options.token.size() > detail::replication::max_token_size) {
    return Error(ErrorCode::invalid_argument,
                 "cannot connect: port and timeout must be above 0, and token at most 4096 bytes");
  }
  if (!detail::replication::SimulatedLoss::allows(options.simulated_loss)) {
    return Error(ErrorCode::invalid_argument, "cannot connect: simulated_loss must be at least 0 and below 1");
  }
  const Result<ENetAddress> address = detail::replication::resolve_address(options.address, options.port);
  if (!address) return address.error();
  // A client of a server on loopback has no need to be reachable from elsewhere.
  const ENetAddress loopback{ENET_HOST_TO_NET_32(0x7F000001), 0};
  // One peer may still be saying goodbye when the other connects again.
  auto host = detail::replication::open_host(address->host == loopback.host ? &loopback : nullptr, 2);
  if (!host) return host.error();
  return EnetClient(std::make_unique<EnetCaller>(client, options, *address, *std::move(host)));
}

EnetClient::EnetClient(std::unique_ptr<EnetCaller> caller) noexcept : caller_(std::move(caller)) {}
EnetClient::EnetClient(EnetClient&& other) noexcept = default;
EnetClient& EnetClient::operator=(EnetClient&& other) noexcept = default;
EnetClient::~EnetClient() = default;

EnetCaller& EnetClient::caller() const {
  if (!caller_) detail::fail("a net::EnetClient was used after it was moved from");
  return *caller_;
}

ConnectionState EnetClient::state() const { return caller().state; }
const std::optional<Error>& EnetClient::error() const { return caller().error; }
void EnetClient::receive(std::chrono::milliseconds wait) { caller().receive(wait); }
void EnetClient::send() { caller().send(); }
void EnetClient::reconnect() { caller().call(); }

void EnetClient::disconnect() {
  caller().hang_up();
  caller().error.reset();
}

}  // namespace net
}  // namespace quire
