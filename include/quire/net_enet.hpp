// Carries replication over UDP, with ENet. OpenSSL encrypts it and authenticates the server. Link quire::net_enet.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "quire/net.hpp"

namespace quire {
namespace detail::replication {
class EnetServerState;
class EnetClientState;
struct ServerKeys;
}  // namespace detail::replication

namespace net {

/// The key by which clients know a server, with its certificates. Copies share them, and may be on any thread.
class Identity {
 public:
  /// Reads a private key in PEM form. If the file does not exist, it first makes a key and writes it there, for its
  /// owner's eyes only. It never changes a file that exists.
  ///
  /// For clients that check a `host_name`, the server's certificate and then its issuers' are in `certificates`, or
  /// else in the key's file. With `certificates` it makes no key.
  [[nodiscard]] static Result<Identity> load_or_create(const std::filesystem::path& key_file,
                                                       const std::filesystem::path& certificates = {});
  /// A new key that is in no file.
  [[nodiscard]] static Result<Identity> create();
  Identity(const Identity&) = default;
  Identity& operator=(const Identity&) = default;
  ~Identity() = default;

  /// The SHA-256 of the public key, as 64 hexadecimal digits. It is no secret.
  [[nodiscard]] std::string fingerprint() const;

 private:
  friend struct detail::replication::ServerKeys;

  explicit Identity(std::shared_ptr<const detail::replication::ServerKeys> keys) noexcept : keys_(std::move(keys)) {}

  std::shared_ptr<const detail::replication::ServerKeys> keys_;
};

struct JoinRequest {
  /// In dotted form.
  std::string address;
  std::uint16_t port = 0;
  /// From the client's options.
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
  /// Optional. An error refuses the join, and goes to the client. Otherwise on_join follows at once, unless the
  /// schemas differ.
  detail::Function<Result<void>(const JoinRequest&)> accept{};
  /// Optional. Runs once the client has been added.
  detail::Function<void(ClientId, const JoinRequest&)> on_join{};
  /// Optional. Runs once it has been removed, for any reason but the end of the EnetServer.
  detail::Function<void(ClientId)> on_leave{};
  /// For testing: the share of arriving datagrams to throw away, from 0 up to but not including 1.
  double simulated_loss = 0;
  /// With none, the server makes one that lasts as long as it does.
  std::optional<Identity> identity{};
  /// False, on both sides, is for a link that is already inside a tunnel.
  bool encrypt = true;
  /// For testing: each packet that arrives from a client which has joined waits this long, and up to the jitter more.
  std::chrono::milliseconds simulated_latency{};
  std::chrono::milliseconds simulated_jitter{};
};

/// Adds and removes the clients of a Server as they come and go. Server::remove_client disconnects one. It follows
/// the Server when that moves, and may be destroyed after it. Its callbacks must not call it.
class EnetServer {
 public:
  [[nodiscard]] static Result<EnetServer> listen(Server& server, const EnetServerOptions& options = {});
  EnetServer(EnetServer&& other) noexcept;
  EnetServer& operator=(EnetServer&& other) noexcept;
  /// Disconnects the clients, and waits up to a second for its last messages to arrive.
  ~EnetServer();

  [[nodiscard]] std::uint16_t port() const;
  /// Of its Identity. Empty without encryption.
  [[nodiscard]] std::string fingerprint() const;
  /// Takes what has arrived, after waiting up to `wait` if nothing has. After 250 ms of work it leaves the rest for the
  /// next call. Call it at least once a tick.
  void receive(std::chrono::milliseconds wait = {});
  /// One tick of the Server.
  void send();

 private:
  explicit EnetServer(std::unique_ptr<detail::replication::EnetServerState> impl) noexcept;
  [[nodiscard]] detail::replication::EnetServerState& impl() const;

  std::unique_ptr<detail::replication::EnetServerState> impl_;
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

  // Unless the server is on loopback, one of the next three must say how to know it.

  /// The server's must be this one. Capitals and colons are allowed.
  std::string fingerprint{};
  /// The server must have a valid certificate for this name.
  std::string host_name{};
  /// A file that remembers the fingerprint at each address and port. The first one seen is trusted, and another only
  /// if `fingerprint` or `host_name` vouches for it.
  std::filesystem::path known_servers{};
  /// As in EnetServerOptions.
  bool encrypt = true;
  /// A PEM file of the authorities that vouch for `host_name`, in place of the system's.
  std::filesystem::path authorities{};
  /// Optional, in place of `token`: gives the token for a server that has proved its fingerprint, so that no server
  /// learns another's. An error ends the attempt. It must not call the EnetClient.
  detail::Function<Result<std::string>(const std::string& fingerprint)> token_for{};
  /// As in EnetServerOptions. Each side delays what it receives.
  std::chrono::milliseconds simulated_latency{};
  std::chrono::milliseconds simulated_jitter{};
};

enum class ConnectionState : std::uint8_t { connecting, connected, disconnected };

/// Connects a Client to an EnetServer. It follows the Client when that moves, and may be destroyed after it. When a
/// connection ends the Client is closed, with its replicas in place, and it is reset when the next one is accepted.
class EnetClient {
 public:
  /// Waits only to look up a host name and to read files. receive() does the rest.
  [[nodiscard]] static Result<EnetClient> connect(Client& client, const EnetClientOptions& options);
  EnetClient(EnetClient&& other) noexcept;
  EnetClient& operator=(EnetClient&& other) noexcept;
  /// Waits up to a second for its last messages to arrive.
  ~EnetClient();

  [[nodiscard]] ConnectionState state() const;
  /// Why the last connection ended or was refused. Empty while connected, and after disconnect().
  [[nodiscard]] const std::optional<Error>& error() const;
  /// Of the last server that it has trusted. Empty before that, and without encryption.
  [[nodiscard]] const std::string& server_fingerprint() const;
  /// Takes what has arrived, after waiting up to `wait` if nothing has. After 250 ms of work it leaves the rest for the
  /// next call. Call it at least once a tick.
  void receive(std::chrono::milliseconds wait = {});
  /// The messages of a Client that is new or reset wait for a connection.
  void send();
  void disconnect();
  /// Ends the connection, if there is one, and starts another.
  void reconnect();

 private:
  explicit EnetClient(std::unique_ptr<detail::replication::EnetClientState> impl) noexcept;
  [[nodiscard]] detail::replication::EnetClientState& impl() const;

  std::unique_ptr<detail::replication::EnetClientState> impl_;
};

}  // namespace net
}  // namespace quire
