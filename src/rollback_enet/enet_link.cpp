// A session's packets travel as the messages of a server and its clients, whose worlds stay empty.
#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "core/base/support.hpp"
#include "quire/rollback_enet.hpp"

namespace quire {
namespace detail::rolling {

struct SeatRequest {
  std::int32_t peer = 0;
  std::int32_t players = 0;
  std::int32_t host = 0;
  bool late = false;
};
QUIRE_FIELDS(SeatRequest, (peer, players, host, late));

struct SeatRefusal {
  std::string reason;
};
QUIRE_FIELDS(SeatRefusal, (reason));

struct RelayedPacket {
  /// On the way to the host, whom it is for. On the way from there, whom it is from.
  std::int32_t peer = 0;
  std::vector<std::byte> bytes;
};
QUIRE_FIELDS(RelayedPacket, (peer, bytes));

class EnetLinkState {
 public:
  explicit EnetLinkState(rollback::UntypedSession& session) : session_(session.state_) {}
  EnetLinkState(const EnetLinkState&) = delete;
  EnetLinkState& operator=(const EnetLinkState&) = delete;
  virtual ~EnetLinkState() = default;

  virtual void receive(std::chrono::milliseconds wait) = 0;
  virtual void send() = 0;
  [[nodiscard]] virtual std::size_t connections() const = 0;

  std::uint16_t port = 0;
  std::string fingerprint;
  std::optional<Error> error;

 protected:
  rollback::UntypedSession session_;
  World world_;
};

namespace {

class Hub final : public EnetLinkState {
 public:
  Hub(rollback::UntypedSession& session, rollback::EnetLink::MayJoinAs may_join_as)
      : EnetLinkState(session), may_join_as_(std::move(may_join_as)) {}

  Result<void> listen(net::EnetServerOptions options) {
    if (!session_.playing())
      return Error(ErrorCode::invalid_argument, "cannot listen: only a player who is there from the start can");
    timeout_ = options.timeout;
    options.on_join = [this, also = options.on_join](net::ClientId client, const net::JoinRequest& request) {
      guests_[client] = {request, std::chrono::steady_clock::now() + timeout_};
      if (also) also(client, request);
    };
    Result<net::EnetServer> host = net::EnetServer::listen(server_, options);
    if (!host) return host.error();
    host_ = *std::move(host);
    port = host_->port();
    fingerprint = host_->fingerprint();
    return {};
  }

  void receive(std::chrono::milliseconds wait) override {
    host_->receive(wait);
    std::erase_if(guests_, [&](const auto& entry) {
      const auto& [client, guest] = entry;
      if (!guest.peer && std::chrono::steady_clock::now() > guest.deadline) server_.remove_client(client);
      if (server_.has_client(client)) return false;
      if (guest.peer) {
        clients_.erase(*guest.peer);
        session_.remove(*guest.peer);
      }
      return true;
    });
    for (auto& [client, guest] : guests_) {
      for (const SeatRequest& request : server_.messages<SeatRequest>(client)) answer(client, guest, request);
      for (RelayedPacket& packet : server_.messages<RelayedPacket>(client)) {
        if (guest.peer && packet.bytes.size() <= rollback::max_packet_size) pass_on(*guest.peer, std::move(packet));
      }
    }
  }

  void send() override {
    session_.send([&](int to, std::span<const std::byte> packet) {
      deliver(to, {session_.options().local, {packet.begin(), packet.end()}});
    });
    host_->send();
    relayed_.clear();
  }

  [[nodiscard]] std::size_t connections() const override { return clients_.size(); }

 private:
  struct Guest {
    net::JoinRequest request;
    /// By when it must have asked for a place.
    std::chrono::steady_clock::time_point deadline;
    std::optional<int> peer{};
  };

  void deliver(int to, const RelayedPacket& packet) {
    if (const auto found = clients_.find(to); found != clients_.end())
      server_.send_message(found->second, packet, net::Channel::unreliable);
  }

  void pass_on(int from, RelayedPacket packet) {
    const int players = session_.options().players;
    // More than a session sends in a frame, so that one peer cannot fill another's link.
    constexpr std::size_t most_for_each_send = 512;
    if (packet.peer == session_.options().local) {
      static_cast<void>(session_.receive(from, packet.bytes));  // the session counts those that it refuses
    } else if (from < players && packet.peer < players && ++relayed_[from] <= most_for_each_send) {
      const int to = std::exchange(packet.peer, from);
      deliver(to, packet);
    }
  }

  Result<int> seat(const Guest& guest, const SeatRequest& request) {
    const rollback::SessionOptions& options = session_.options();
    const auto refusal = [](const auto&... why) { return Error(ErrorCode::invalid_argument, text(why...)); };
    int peer = std::min(request.peer, options.players);
    const bool watches = peer == options.players;
    if (request.players != options.players) return refusal("its session has ", options.players, " players");
    if ((watches || request.late) && request.host != options.local)
      return refusal("it is player ", options.local, ". Make that the host");
    if (peer < 0 || (may_join_as_ && !may_join_as_(peer, guest.request)))
      return refusal("it keeps that place for another");
    while (watches && clients_.contains(peer)) ++peer;
    if (peer == options.local || clients_.contains(peer)) return refusal("player ", peer, " is there already");
    if (watches || request.late) {
      if (const Result<void> admitted = session_.admit(peer); !admitted) return admitted.error();
    } else if (std::ranges::count(options.absent, peer) != 0 || !has_come_.insert(peer).second) {
      return refusal("its match is under way without player ", peer, ". Set SessionOptions::late");
    }
    return peer;
  }

  void answer(net::ClientId client, Guest& guest, const SeatRequest& request) {
    if (guest.peer || !server_.has_client(client)) return;
    const Result<int> peer = seat(guest, request);
    if (peer) {
      guest.peer = *peer;
      clients_[*peer] = client;
    } else {
      server_.send_message(client, SeatRefusal{peer.error().message()});
      server_.remove_client(client);
    }
  }

  rollback::EnetLink::MayJoinAs may_join_as_;
  std::chrono::milliseconds timeout_{};
  std::map<net::ClientId, Guest> guests_;
  std::map<int, net::ClientId> clients_;
  /// The players that have connected as being there from the start.
  std::set<int> has_come_;
  std::map<int, std::size_t> relayed_;
  net::Server server_{world_};
  std::optional<net::EnetServer> host_;
};

class Spoke final : public EnetLinkState {
 public:
  using EnetLinkState::EnetLinkState;

  Result<void> connect(const net::EnetClientOptions& options) {
    Result<net::EnetClient> link = net::EnetClient::connect(client_, options);
    if (!link) return link.error();
    link_ = *std::move(link);
    return {};
  }

  void receive(std::chrono::milliseconds wait) override {
    link_->receive(wait);
    if (connections() == 0) has_asked_ = false;
    for (const RelayedPacket& packet : client_.messages<RelayedPacket>()) {
      const Result<void> taken = session_.receive(packet.peer, packet.bytes);
      if (!taken && taken.error().code() == ErrorCode::incompatible) refusal_ = taken.error();
    }
    for (const SeatRefusal& refusal : client_.messages<SeatRefusal>())
      refusal_.emplace(ErrorCode::forbidden, "the host refuses this peer: " + refusal.reason.substr(0, 1024));
    error = refusal_ ? refusal_ : link_->error();
  }

  void send() override {
    const rollback::SessionOptions& options = session_.options();
    if (connections() != 0 && !std::exchange(has_asked_, true))
      client_.send_message(SeatRequest{options.local, options.players, options.host, options.late});
    session_.send([&](int to, std::span<const std::byte> packet) {
      if (has_asked_) client_.send_message(RelayedPacket{to, {packet.begin(), packet.end()}}, net::Channel::unreliable);
    });
    link_->send();
  }

  [[nodiscard]] std::size_t connections() const override {
    return link_->state() == net::ConnectionState::connected ? 1 : 0;
  }

 private:
  net::Client client_{world_};
  std::optional<net::EnetClient> link_;
  std::optional<Error> refusal_;
  bool has_asked_ = false;
};

}  // namespace
}  // namespace detail::rolling

namespace rollback {

using detail::rolling::EnetLinkState;

Result<EnetLink> EnetLink::listen(UntypedSession& session, const net::EnetServerOptions& options,
                                  MayJoinAs may_join_as) {
  auto hub = std::make_unique<detail::rolling::Hub>(session, std::move(may_join_as));
  if (const Result<void> listening = hub->listen(options); !listening) return listening.error();
  return EnetLink(std::move(hub));
}

Result<EnetLink> EnetLink::connect(UntypedSession& session, const net::EnetClientOptions& options) {
  auto spoke = std::make_unique<detail::rolling::Spoke>(session);
  if (const Result<void> connecting = spoke->connect(options); !connecting) return connecting.error();
  return EnetLink(std::move(spoke));
}

EnetLink::EnetLink(std::unique_ptr<EnetLinkState> state) noexcept : state_(std::move(state)) {}
EnetLink::EnetLink(EnetLink&& other) noexcept = default;
EnetLink& EnetLink::operator=(EnetLink&& other) noexcept = default;
EnetLink::~EnetLink() = default;

EnetLinkState& EnetLink::state() const {
  if (!state_) detail::fail("a rollback::EnetLink was used after it was moved from");
  return *state_;
}

void EnetLink::receive(std::chrono::milliseconds wait) { state().receive(wait); }
void EnetLink::send() { state().send(); }
std::uint16_t EnetLink::port() const { return state().port; }
std::string EnetLink::fingerprint() const { return state().fingerprint; }
std::size_t EnetLink::connections() const { return state().connections(); }
std::optional<Error> EnetLink::error() const { return state().error; }

}  // namespace rollback
}  // namespace quire
