#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "quire/core/world.hpp"
#include "quire/net/common.hpp"
#include "quire/net/identity.hpp"

namespace quire {
namespace detail::replication {
class ClientState;
class EnetClientState;
}  // namespace detail::replication

namespace net {

struct ClientOptions {
  /// A packet that would leave more replicas than this is refused, as is one for which the world has too few ids.
  std::size_t max_entities = std::size_t{1} << 22;
  /// Must list what ServerOptions::also_replicate does.
  std::vector<ComponentId> also_replicate{};
  /// The render tick stays at least this many ticks behind those that arrive, however good the link is.
  double least_delay = 0;
};

/// Why a replica goes.
enum class Departure : std::uint8_t {
  despawned,  ///< On the server it died, or lost its NetworkIdentity.
  hidden,     ///< It has left this client's interest.
  reset,      ///< Client::reset was called.
};

/// Keeps replicas of a server's entities in a world, beside that world's own. It knows no sockets. It follows its
/// world when that moves, and may be destroyed after it. A call counts as a write to the world.
class Client {
 public:
  using Sink = detail::FunctionRef<void(Channel, std::span<const std::byte>)>;

  explicit Client(World& world, const ClientOptions& options = {});
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  ~Client();

  // Packets

  /// An error, with nothing changed, if the packet is malformed or oversized, if it names a component that differs from
  /// this side's, or inside a loop or a hook. After an exception, later calls apply the rest of the packet.
  Result<void> receive(std::span<const std::byte> packet);
  /// Calls `sink(channel, packet)` for acknowledgements, messages, and writes to the entities under this client's
  /// authority. The bytes are good during that call.
  void send(Sink sink);
  /// Sends only the messages that wait, and does not look at the world. A transport calls it before it hangs up.
  void flush_messages(Sink sink);
  /// The names and layouts of the replicated components, for a transport to take to Server::check_schema.
  [[nodiscard]] std::vector<std::byte> schema() const;
  /// A transport calls it when the connection has ended. The messages that wait to be sent are counted as dropped, and
  /// send_message refuses until reset. The replicas and the unread messages stay.
  void close();
  [[nodiscard]] bool closed() const;
  /// Despawns the replicas, removes the replicated resources and forgets the server, ready to join one afresh.
  /// Inside a loop or a hook it is a failure.
  void reset();
  [[nodiscard]] Traffic traffic() const;

  // State

  /// What the server calls this client, or 0 until it has said.
  [[nodiscard]] ClientId id() const;
  /// The replica, or null if there is none.
  [[nodiscard]] Entity find(NetworkId id) const;
  /// True from when every entity that was visible on joining has arrived.
  [[nodiscard]] bool synced() const;
  /// The latest tick of which every change has arrived, or 0. Single entities may be further ahead.
  [[nodiscard]] std::uint64_t confirmed_tick() const;
  /// Sets what runs just before a replica is despawned.
  void on_departure(detail::Function<void(Entity, Departure)> callback);

  // Messages

  /// Queues a message for the next send. One that needs several packets goes reliably. Returns its number, which
  /// counts up from 1, or 0 if it is too long, too deep or too large to decode, if too much waits already, or if the
  /// client is closed.
  template <class T>
  std::uint64_t send_message(const T& message, Channel channel = Channel::reliable) {
    return send_message(detail::message_type<T>(), std::addressof(message), channel);
  }
  std::uint64_t send_message(ComponentId type, const void* message, Channel channel);

  /// The messages of this type, in order of arrival. They wait until they are read, and go at the next send or receive.
  template <class T>
  [[nodiscard]] std::vector<T> messages() {
    std::vector<T> all;
    messages(detail::message_type<T>(), detail::append_to(all));
    return all;
  }
  /// `take` may move from the message, and must not call the client.
  void messages(ComponentId type, detail::FunctionRef<void(void* message)> take);

  // Interpolation. Threads that only read may call the const ones together.

  /// The moment of the server's to draw. It trails the ticks that arrive by what the link's jitter and loss call for,
  /// and never falls. It moves on evenly with each call of send, however many of those there are to a tick.
  [[nodiscard]] double render_tick() const;
  /// For frames of uneven length. From the first call on, the render tick goes by these seconds and not by send.
  void pass_time(double seconds);
  /// The server's value at the render tick. If T is `interpolated`, its floating-point numbers are blended between the
  /// ticks on either side. Empty if that is no replica, or had no T then.
  template <class T>
  [[nodiscard]] std::optional<T> sample(Entity replica) const {
    std::optional<T> drawn;
    sample(replica, ComponentId::of<T>(), detail::put_into(drawn));
    return drawn;
  }
  /// `take` may move from the value, and must not call the client.
  void sample(Entity replica, ComponentId component, detail::FunctionRef<void(void* value)> take) const;

  // Prediction

  /// Puts the predicted components of every replica back to the latest values from the server. Inside a loop or a hook
  /// it is a failure.
  void rewind();
  /// The number up to which the server had read messages by confirmed_tick(). It passes over those that were lost, and
  /// those of types that the server does not ask for.
  [[nodiscard]] std::uint64_t acknowledged_input() const;
  /// The number up to which the server had read messages by the tick that this replica's values are from. After a
  /// rewind, replay the inputs above it.
  [[nodiscard]] std::uint64_t acknowledged_input(Entity replica) const;

 private:
  friend class detail::replication::EnetClientState;

  /// A second handle, for a transport that must not depend on where the first is.
  explicit Client(std::shared_ptr<detail::replication::ClientState> state) noexcept : state_(std::move(state)) {}
  [[nodiscard]] detail::replication::ClientState& state() const;

  std::shared_ptr<detail::replication::ClientState> state_;
};

}  // namespace net
}  // namespace quire
