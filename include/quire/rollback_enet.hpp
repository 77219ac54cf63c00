// Carries a rollback session over the encrypted ENet link. Link quire::rollback_enet.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "quire/net_enet.hpp"
#include "quire/rollback.hpp"

namespace quire::rollback {

/// One player listens, and the other peers connect to that one, which passes their packets on to each other. It admits
/// spectators and late players, and removes the peers whose connections end. It keeps its session going if that moves
/// or is destroyed first.
class EnetLink {
 public:
  /// Says whether one whom `accept` has let in may be that peer. For any spectator, the number is that of the players.
  using MayJoinAs = detail::Function<bool(int peer, const net::JoinRequest&)>;

  [[nodiscard]] static Result<EnetLink> listen(UntypedSession& session, const net::EnetServerOptions& options = {},
                                               MayJoinAs may_join_as = {});
  /// The session's `host` must be the player who listens. All spectators may have the same number.
  [[nodiscard]] static Result<EnetLink> connect(UntypedSession& session, const net::EnetClientOptions& options);
  EnetLink(EnetLink&& other) noexcept;
  EnetLink& operator=(EnetLink&& other) noexcept;
  ~EnetLink();

  /// Gives the session what has arrived, after waiting up to `wait` if nothing has.
  void receive(std::chrono::milliseconds wait = {});
  void send();

  /// Of the side that listens, and 0 or empty on the other.
  [[nodiscard]] std::uint16_t port() const;
  [[nodiscard]] std::string fingerprint() const;
  /// How many peers it has a connection to.
  [[nodiscard]] std::size_t connections() const;
  /// On the side that connects: why it was refused, why its connection ended, or why its session refuses the host's
  /// packets.
  [[nodiscard]] std::optional<Error> error() const;

 private:
  explicit EnetLink(std::unique_ptr<detail::rolling::EnetLinkState> state) noexcept;
  [[nodiscard]] detail::rolling::EnetLinkState& state() const;

  std::unique_ptr<detail::rolling::EnetLinkState> state_;
};

}  // namespace quire::rollback
