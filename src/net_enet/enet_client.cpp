#include <algorithm>

#include "core/base/support.hpp"
#include "net/wire/packet.hpp"
#include "net_enet/delay_line.hpp"
#include "net_enet/link.hpp"
#include "net_enet/trust.hpp"
#include "quire/net_enet.hpp"

namespace quire {
namespace detail::replication {

struct ClientEncryption {
  Trust trust;
  SslContext dtls;
};

class EnetClientState {
 public:
  EnetClientState(net::Client& client, net::EnetClientOptions options, const ENetAddress& address, Host host,
                  std::optional<ClientEncryption> encryption)
      : client_(client.state_),
        options_(std::move(options)),
        address_(address),
        host_(std::move(host)),
        encryption_(std::move(encryption)) {
    if (client_.id() != 0) client_.close();
    start();
  }
  EnetClientState(const EnetClientState&) = delete;
  EnetClientState& operator=(const EnetClientState&) = delete;
  ~EnetClientState() {
    FirstException().run([&] { disconnect(); });
  }

  void start() {
    disconnect();
    deadline_ = Clock::now() + options_.timeout;
    connect_peer();
  }

  void disconnect() {
    if (state == net::ConnectionState::connected) {
      client_.flush_messages(
          [&](net::Channel channel, ByteSpan packet) { static_cast<void>(link_->send(channel, packet)); });
      say_goodbye(*std::exchange(peer_, nullptr));
    }
    cut_off();
  }

  void receive(std::chrono::milliseconds wait) {
    // With no packet to do so, this ends the life of the messages that the game has read.
    if (client_.closed()) {
      client_.flush_messages([](net::Channel /*channel*/, ByteSpan /*packet*/) {});
    }
    const auto admit = [&](const Datagram& datagram) {
      return !loss_.drops() && datagram.peer != nullptr && datagram.reassembly == 0 &&
             (datagram.checked || step_ == JoinStep::greeting);
    };
    poll_host(*host_, admit, delay_.limit(wait), [&](const ENetEvent& event, ByteSpan bytes) { handle(event, bytes); });
    take_delayed(false);
    if (state == net::ConnectionState::connecting && Clock::now() > deadline_) lose("did not answer");
  }

  void send() {
    if (state != net::ConnectionState::connected && !client_.closed()) return;
    const OnExit flush([&] { flush_host(*host_); });
    client_.send([&](net::Channel channel, ByteSpan packet) {
      if (state == net::ConnectionState::connected && !link_->send(channel, packet)) lose("is out of reach");
    });
  }

  net::ConnectionState state = net::ConnectionState::disconnected;
  std::optional<Error> error;
  std::string fingerprint;

 private:
  /// What a connection waits for.
  enum class JoinStep : std::uint8_t { greeting, handshake, answer, packets };

  void connect_peer() {
    const std::span peers(host_->peers, host_->peerCount);
    if (std::ranges::count(peers, ENET_PEER_STATE_DISCONNECTED, &ENetPeer::state) == 0) enet_peer_reset(&peers.back());
    peer_ = enet_host_connect(host_.get(), &address_, enet_channels, 0);
    if (peer_ == nullptr) {
      error.emplace(ErrorCode::io, "ENet could not start a connection");
      return;
    }
    step_ = JoinStep::greeting;
    state = net::ConnectionState::connecting;
  }

  void cut_off() {
    if (state == net::ConnectionState::connected) client_.close();
    link_.reset();
    if (peer_ != nullptr) enet_peer_disconnect_now(std::exchange(peer_, nullptr), 0);
    state = net::ConnectionState::disconnected;
  }

  void handle(const ENetEvent& event, ByteSpan bytes) {
    if (event.peer != peer_) {
      enet_peer_reset(event.peer);  // a connection that has ended
    } else if (event.type == ENET_EVENT_TYPE_CONNECT) {
      greet();
    } else if (is_goodbye(event)) {
      take_delayed(true);
      if (event.peer == peer_ && state != net::ConnectionState::disconnected) take_goodbye();
    } else if (!link_) {
      return;
    } else if (!is_reliable(event)) {
      PacketBuffer buffer;
      const ByteSpan packet = step_ == JoinStep::packets ? link_->open_unreliable(bytes, buffer) : ByteSpan();
      if (!packet.empty()) arrive(net::Channel::unreliable, packet);
    } else if (step_ == JoinStep::greeting) {
      step_ = JoinStep::handshake;
      if (passes(decode_answer(bytes))) take_frames();
    } else if (const Result<void> taken = link_->put_reliable(bytes); !taken) {
      lose(taken.error().message());
    } else if (!link_->awaits_trust() || check_server()) {
      take_frames();
    }
  }

  void arrive(net::Channel channel, ByteSpan packet) {
    if (!delay_.holds_back(channel, packet)) take_packet(channel, packet);
  }

  void take_delayed(bool all) {
    delay_.release(all, [&](net::Channel channel, ByteSpan packet) {
      if (state == net::ConnectionState::connected) take_packet(channel, packet);
    });
  }

  // The client counts the packets that it refuses, and nothing can follow a reliable one of those.
  void take_packet(net::Channel channel, ByteSpan packet) {
    const Result<void> taken = client_.receive(packet);
    if (taken || channel != net::Channel::reliable) return;
    end(taken.error().code(), text("sent a bad packet: ", taken.error().message()));
  }

  void greet() {
    configure_peer(*peer_, options_.timeout);
    link_.emplace(*peer_);
    // Version 1 had its token where the empty string is, so a server of any version finds the number.
    Bytes greeting;
    put_string(greeting, "");
    put_varint(greeting, protocol_version);
    put_varint(greeting, encryption_ ? 1 : 0);
    if (!send_packet(*peer_, net::Channel::reliable, greeting) ||
        (encryption_ && !link_->encrypt(TlsSide::client, encryption_->trust.context(), *encryption_->dtls))) {
      lose("is out of reach");
    }
  }

  void take_goodbye() {
    if (step_ == JoinStep::packets) {
      lose("closed the connection, or timed out");
    } else if (step_ == JoinStep::answer || Clock::now() > deadline_) {
      lose("did not answer");
    } else {
      // A crowded server turns some pending peers away.
      cut_off();
      connect_peer();
    }
  }

  bool check_server() {
    const Result<std::string> checked = encryption_->trust.check(link_->tls());
    if (!checked) return passes(checked.error());
    fingerprint = *checked;
    return passes(link_->trust());
  }

  // The game's hooks may end the link in between.
  void take_frames() {
    while (link_) {
      const Result<std::optional<LinkFrame>> frame = link_->next_frame();
      if (!frame) {
        lose(frame.error().message());
      } else if (*frame) {
        take_frame(**frame);
      } else {
        if (step_ == JoinStep::handshake && link_->may_send_frames()) ask_to_join();
        return;
      }
    }
  }

  void ask_to_join() {
    const Result<std::string> token = options_.token_for ? options_.token_for(fingerprint) : options_.token;
    if (!token) return end(token.error().code(), text("was sent no token: ", token.error().message()));
    if (token->size() > max_token_size) return end(ErrorCode::limit_exceeded, "takes no token of over 4096 bytes");
    Bytes request;
    put_string(request, *token);
    put_fixed(request, hash_bytes(client_.schema()));
    step_ = JoinStep::answer;
    if (!link_->send(FrameKind::request, request)) lose("is out of reach");
  }

  void take_frame(const LinkFrame& frame) {
    if (step_ == JoinStep::packets && frame.kind == FrameKind::packet) {
      arrive(net::Channel::reliable, frame.body);
    } else if (step_ == JoinStep::answer && frame.kind == FrameKind::schema_wanted) {
      if (!link_->send(FrameKind::schema, client_.schema())) end(ErrorCode::incompatible, "has another schema");
    } else if (step_ != JoinStep::answer || frame.kind != FrameKind::answer) {
      end(ErrorCode::corrupt, "sent a frame out of turn");
    } else if (passes(decode_answer(frame.body))) {
      if (client_.closed()) client_.reset();
      if (!link_) return;
      step_ = JoinStep::packets;
      delay_ = DelayLine(options_.simulated_latency, options_.simulated_jitter, 0);
      state = net::ConnectionState::connected;
      error.reset();
    }
  }

  /// An error ends the connection for good.
  bool passes(const Result<void>& outcome) {
    if (!outcome) end(outcome.error().code(), outcome.error().message());
    return static_cast<bool>(outcome);
  }

  void end(ErrorCode code, std::string_view what) {
    cut_off();
    error.emplace(code, text("the server at ", options_.address, ":", options_.port, " ", what));
  }

  void lose(std::string_view what) {
    end(ErrorCode::io, what);
    if (options_.reconnect) start();
  }

  net::Client client_;
  net::EnetClientOptions options_;
  ENetAddress address_;
  Host host_;
  std::optional<ClientEncryption> encryption_;
  SimulatedLoss loss_{options_.simulated_loss};
  DelayLine delay_;
  ENetPeer* peer_ = nullptr;
  /// From when ENet has connected.
  std::optional<PeerLink> link_;
  JoinStep step_ = JoinStep::greeting;
  Clock::time_point deadline_;
};

namespace {

Result<std::optional<ClientEncryption>> prepare_encryption(const net::EnetClientOptions& options, bool on_loopback) {
  if (!options.encrypt) {
    if (options.fingerprint.empty() && options.host_name.empty() && options.known_servers.empty() &&
        options.authorities.empty()) {
      return std::optional<ClientEncryption>();
    }
    return Error(ErrorCode::invalid_argument, "only encryption can check who a server is, so leave encrypt on");
  }
  Result<Trust> trust = Trust::from(options, on_loopback);
  if (!trust) return trust.error();
  Result<SslContext> dtls = make_dtls_context();
  if (!dtls) return dtls.error();
  return std::optional(ClientEncryption{*std::move(trust), *std::move(dtls)});
}

}  // namespace

}  // namespace detail::replication

namespace net {

using detail::replication::EnetClientState;

Result<EnetClient> EnetClient::connect(Client& client, const EnetClientOptions& options) {
  if (options.port == 0 || options.timeout.count() <= 0 || options.token.size() > detail::replication::max_token_size) {
    return Error(ErrorCode::invalid_argument,
                 "cannot connect: port and timeout must be above 0, and token at most 4096 bytes");
  }
  if (options.token_for && !options.token.empty()) {
    return Error(ErrorCode::invalid_argument, "cannot connect: set token or token_for, not both");
  }
  if (!detail::replication::SimulatedLoss::allows(options.simulated_loss)) {
    return Error(ErrorCode::invalid_argument, "cannot connect: simulated_loss must be at least 0 and below 1");
  }
  if (!detail::replication::DelayLine::allows(options.simulated_latency, options.simulated_jitter)) {
    return Error(ErrorCode::invalid_argument,
                 "cannot connect: simulated_latency and simulated_jitter must be 0 to 60 s");
  }
  const Result<ENetAddress> address = detail::replication::resolve_address(options.address, options.port);
  if (!address) return address.error();
  const bool on_loopback = ENET_NET_TO_HOST_32(address->host) >> 24 == 127;
  auto encryption = detail::replication::prepare_encryption(options, on_loopback);
  if (!encryption) return Error(encryption.error().code(), "cannot connect: " + encryption.error().message());
  // A client of a server on loopback has no need to be reachable from elsewhere.
  const ENetAddress loopback{ENET_HOST_TO_NET_32(0x7F000001), 0};
  // One peer may still be saying goodbye when the other connects again.
  auto host = detail::replication::open_host(on_loopback ? &loopback : nullptr, 2);
  if (!host) return host.error();
  return EnetClient(
      std::make_unique<EnetClientState>(client, options, *address, *std::move(host), *std::move(encryption)));
}

EnetClient::EnetClient(std::unique_ptr<EnetClientState> impl) noexcept : impl_(std::move(impl)) {}
EnetClient::EnetClient(EnetClient&& other) noexcept = default;
EnetClient& EnetClient::operator=(EnetClient&& other) noexcept = default;
EnetClient::~EnetClient() = default;

EnetClientState& EnetClient::impl() const {
  if (!impl_) detail::fail("a net::EnetClient was used after it was moved from");
  return *impl_;
}

ConnectionState EnetClient::state() const { return impl().state; }
const std::optional<Error>& EnetClient::error() const { return impl().error; }
const std::string& EnetClient::server_fingerprint() const { return impl().fingerprint; }
void EnetClient::receive(std::chrono::milliseconds wait) { impl().receive(wait); }
void EnetClient::send() { impl().send(); }
void EnetClient::reconnect() { impl().start(); }

void EnetClient::disconnect() {
  impl().disconnect();
  impl().error.reset();
}

}  // namespace net
}  // namespace quire
