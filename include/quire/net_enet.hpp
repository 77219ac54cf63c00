// Carries replication over UDP, with ENet. Link quire::net_enet. ENet neither encrypts nor authenticates.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "quire/net.hpp"

namespace quire {
namespace detail::replication {
class EnetListener;
class EnetCaller;
}  // namespace detail::replication

namespace net {

struct JoinRequest {
  /// In dotted form.
  std::string address;
  std::uint16_t port = 0;
  /// From the client's options. It has travelled in the clear.
  std::string token;
};

struct EnetServerOptions {
  /// An IPv4 address or a host name. "0.0.0.0" is every interface.
  std::string address = "127.0.0.1";
  /// With 0, the system picks one.
  std::uint16_t port = 0;
  /// From 1 to 4,000.
  std::size_t max_clients = 32;
  /// How long a client may be silent, and may take to ask to join.
  std::chrono::milliseconds timeout{5000};
  /// Optional. An error refuses the join, and goes to the client.
  detail::Function<Result<void>(const JoinRequest&)> accept{};
  /// Optional. Runs once the client has been added.
  detail::Function<void(ClientId, const JoinRequest&)> on_join{};
  /// Optional. Runs once it has been removed, for any reason but the end of the EnetServer.
  detail::Function<void(ClientId)> on_leave{};
  /// For testing: the share of arriving datagrams to throw away, from 0 up to but not including 1.
  double simulated_loss = 0;
};

/// Adds and removes the clients of a Server as they come and go. Server::remove_client disconnects one. The Server
/// must outlive it, and stay where it is. Its callbacks must not call it.
class EnetServer {
 public:
  [[nodiscard]] static Result<EnetServer> listen(Server& server, const EnetServerOptions& options = {});
  EnetServer(EnetServer&& other) noexcept;
  EnetServer& operator=(EnetServer&& other) noexcept;
  /// Disconnects the clients, and waits up to a second for its last messages to arrive.
  ~EnetServer();

  [[nodiscard]] std::uint16_t port() const;
  /// Takes what has arrived, after waiting up to `wait` if nothing has. Call it at least once a tick.
  void receive(std::chrono::milliseconds wait = {});
  /// One tick of the Server.
  void send();

 private:
  explicit EnetServer(std::unique_ptr<detail::replication::EnetListener> listener) noexcept;
  [[nodiscard]] detail::replication::EnetListener& listener() const;

  std::unique_ptr<detail::replication::EnetListener> listener_;
};

struct EnetClientOptions {
  /// An IPv4 address or a host name.
  std::string address = "127.0.0.1";
  std::uint16_t port = 0;
  /// For the server's `accept`, of at most 4,096 bytes.
  std::string token{};
  /// How long the server may be silent, and may take to answer.
  std::chrono::milliseconds timeout{5000};
  /// Whether to try again, without end, when a connection is lost or times out. A refusal is final.
  bool reconnect = false;
  /// As in EnetServerOptions. Each side loses what it receives.
  double simulated_loss = 0;
};

enum class ConnectionState : std::uint8_t { connecting, connected, disconnected };

/// Connects a Client to an EnetServer. The Client must outlive it, and stay where it is. Replicas stay when the
/// connection is lost, and the Client is reset when the next one is accepted.
class EnetClient {
 public:
  /// Waits only to look up a host name. receive() does the rest.
  [[nodiscard]] static Result<EnetClient> connect(Client& client, const EnetClientOptions& options);
  EnetClient(EnetClient&& other) noexcept;
  EnetClient& operator=(EnetClient&& other) noexcept;
  /// Waits up to a second for its last messages to arrive.
  ~EnetClient();

  [[nodiscard]] ConnectionState state() const;
  /// Why the last connection ended or was refused. Empty while connected, and after disconnect().
  [[nodiscard]] const std::optional<Error>& error() const;
  /// Takes what has arrived, after waiting up to `wait` if nothing has. Call it at least once a tick.
  void receive(std::chrono::milliseconds wait = {});
  /// Messages wait for the first connection. After that, those sent while there is none are lost.
  void send();
  void disconnect();
  /// Ends the connection, if there is one, and starts another.
  void reconnect();

 private:
  explicit EnetClient(std::unique_ptr<detail::replication::EnetCaller> caller) noexcept;
  [[nodiscard]] detail::replication::EnetCaller& caller() const;

  std::unique_ptr<detail::replication::EnetCaller> caller_;
};

}  // namespace net
}  // namespace quire
