#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "quire/core/world.hpp"
#include "quire/net/common.hpp"
#include "quire/net/identity.hpp"

namespace quire {
namespace detail::replication {
class EnetServerState;
class ServerState;
}  // namespace detail::replication

namespace net {

/// Names a group of one Server's clients, such as a team. Ids are never reused.
enum class AudienceId : std::uint32_t {};
/// For Server::set_audience.
inline constexpr AudienceId everyone{};

struct ServerOptions {
  /// The bytes of entities and resources that one client gets in one tick, unless its link carries less. What does not
  /// fit waits its turn. One spawn and one update always go, however long they are.
  std::size_t bytes_per_tick = std::size_t{256} << 10;
  /// A client is dropped when it has owed an acknowledgement for this many ticks and given none, or when unread
  /// messages have held up either side for as long.
  std::uint64_t timeout_ticks = 1800;
  /// Whether a client sees the entities about which set_visible has said nothing.
  bool visible_by_default = true;
  /// Described components to treat as replicated although their descriptions do not say so, such as Name.
  std::vector<ComponentId> also_replicate{};
  /// If set, only messages of this type count towards Client::acknowledged_input.
  ComponentId input_message{};
  /// By name, in place of what the descriptions say: `{{"quire::transform", 0.01}}`. Clients need not list it. A name
  /// that is not that of a replicated component, or of a field of one, is a failure.
  std::vector<Precision> precision{};
  /// How far back as_seen_by and as_of reach, up to 4,096 ticks, and the most memory that the replaced values may take.
  std::uint64_t history_ticks = 64;
  std::size_t history_bytes = std::size_t{64} << 20;
};

/// Turns a world's changes into packets for its clients, and their packets into writes and messages. It knows no
/// sockets. It follows its world when that moves, and may be destroyed after it. A call counts as a write to the world.
class Server {
 public:
  using Sink = detail::FunctionRef<void(ClientId, Channel, std::span<const std::byte>)>;
  using Validator = detail::Function<bool(ClientId, Entity, const void* value)>;
  using TrafficByClient = std::vector<std::pair<ClientId, Traffic>>;

  explicit Server(World& world, const ServerOptions& options = {});
  Server(Server&& other) noexcept;
  Server& operator=(Server&& other) noexcept;
  ~Server();

  // Clients. The calls that take the id of one that is gone do nothing, and return false, zero or nothing.

  /// The following sends give it the full state.
  ClientId add_client();
  /// The next send gives the sink the messages that still wait for it, and takes back its authority.
  bool remove_client(ClientId client);
  [[nodiscard]] bool has_client(ClientId client) const;
  /// In the order added.
  [[nodiscard]] std::vector<ClientId> clients() const;
  /// Sets what runs at the end of a send for each client that it has dropped.
  void on_drop(detail::Function<void(ClientId, const Error& reason)> callback);
  /// The names and layouts of the replicated components. Client::schema gives equal bytes if the two sides agree.
  [[nodiscard]] std::vector<std::byte> schema() const;
  /// Compares what Client::schema gave with this side's. The error names a component that differs.
  Result<void> check_schema(std::span<const std::byte> schema) const;

  // Packets

  /// One tick. Calls `sink(client, channel, packet)` for each packet, whose bytes are good during that call. Inside a
  /// loop, a hook or another send it is a failure. If the sink throws, that client is dropped. After any other
  /// exception, the next send has this tick's changes too.
  void send(Sink sink);
  /// Sends only the messages that wait for one client, even one that was removed since the last send. It is for a
  /// transport that ends a connection without waiting for the next send.
  void flush_messages(ClientId client, Sink sink);
  /// An error, with nothing changed, if the packet is malformed, oversized or unauthorised, or inside a loop or a hook.
  Result<void> receive(ClientId client, std::span<const std::byte> packet);
  /// How many sends there have been.
  [[nodiscard]] std::uint64_t tick() const;
  [[nodiscard]] Traffic traffic(ClientId client) const;
  /// Of all clients, past ones too.
  [[nodiscard]] Traffic traffic() const;
  /// A function that gives each client's traffic, wherever this server has moved, and nothing once it has ended.
  [[nodiscard]] detail::Function<TrafficByClient()> traffic_reader() const;
  /// The bytes that the client gets in a tick while its link is full. Empty while there is room.
  [[nodiscard]] std::optional<double> rate_limit(ClientId client) const;

  // Interest

  /// Shows or hides an entity and its descendants. Under a hidden ancestor, an entity is hidden whatever it is set to.
  /// False if it is dead.
  bool set_visible(ClientId client, Entity entity, bool visible);
  /// Whether the settings and the view let the client see the entity, or one of its components. It does not say whether
  /// that has been sent yet.
  [[nodiscard]] bool visible(ClientId client, Entity entity) const;
  [[nodiscard]] bool visible(ClientId client, Entity entity, ComponentId component) const;

  /// Shows the client the entities within `radius` of `eye`, until they are a tenth further away, and hides the others
  /// that have a place. Descendants go with their topmost ancestor that has one, and set_visible overrules the view.
  /// It takes for the place the eye's likeliest value of 2 or 3 numbers, such as a Position or a Transform's
  /// translation. If none or several are, that is a failure. False if the eye is dead; one that dies leaves the view
  /// there.
  bool set_view(ClientId client, Entity eye, double radius) { return set_view(client, eye, radius, {}, {}); }
  /// With the place named: a component, or one of its fields.
  template <class T>
  bool set_view(ClientId client, Entity eye, double radius, std::string_view field = {}) {
    return set_view(client, eye, radius, ComponentId::of<T>(), field);
  }
  bool set_view(ClientId client, Entity eye, double radius, ComponentId place, std::string_view field);
  void clear_view(ClientId client);

  /// When not all changes fit, the entity gets this many times the bytes of one that has the usual 1. Below a 64th
  /// counts as that, so nothing starves. False if it is dead.
  bool set_priority(ClientId client, Entity entity, double priority);

  // Audiences. The calls that take one that is gone, or a dead entity, do nothing and return false.

  AudienceId add_audience();
  /// What was kept for it then goes to no one.
  bool remove_audience(AudienceId audience);
  bool join(AudienceId audience, ClientId client) { return set_member(audience, client, true); }
  bool leave(AudienceId audience, ClientId client) { return set_member(audience, client, false); }
  /// As for a client, for whoever is a member now or later. What is hidden by any setting that applies is hidden.
  bool set_visible(AudienceId audience, Entity entity, bool visible);
  /// Sends the entity's T, or its links of T, to the members alone. `everyone` ends that.
  template <class T>
  bool set_audience(Entity entity, AudienceId audience) {
    return set_audience(entity, ComponentId::of<T>(), audience);
  }
  bool set_audience(Entity entity, ComponentId component, AudienceId audience);

  // Lag compensation. Threads that only read may make these calls together.

  /// What Client::sample gave when the client last acted: when it made the latest of its messages and writes that has
  /// arrived, or the latest message that `messages` has returned since. Empty if it has not acted, did not have the
  /// value, or was further behind than the history reaches.
  template <class T>
  [[nodiscard]] std::optional<T> as_seen_by(ClientId client, Entity entity) const {
    std::optional<T> seen;
    as_seen_by(client, entity, ComponentId::of<T>(), detail::put_into(seen));
    return seen;
  }
  void as_seen_by(ClientId client, Entity entity, ComponentId component,
                  detail::FunctionRef<void(void* value)> take) const;
  /// The client's render tick at that moment.
  [[nodiscard]] std::optional<double> seen_tick(ClientId client) const;
  /// What clients draw at a tick. One before the entity was first sent, or after the last send, counts as that. Empty
  /// if it had no such value then, or the history does not reach so far.
  template <class T>
  [[nodiscard]] std::optional<T> as_of(double tick, Entity entity) const {
    std::optional<T> seen;
    as_of(tick, entity, ComponentId::of<T>(), detail::put_into(seen));
    return seen;
  }
  void as_of(double at, Entity entity, ComponentId component, detail::FunctionRef<void(void* value)> take) const;

  // Authority

  /// Hands the entity to a client, or with `server_authority` takes it back. False if it has no NetworkIdentity.
  bool set_authority(Entity entity, ClientId client);

  /// Lets each client write T on the entities under its authority.
  template <class T>
  void allow_writes() {
    allow_writes(ComponentId::of<T>());
  }
  void allow_writes(ComponentId component);

  /// Allows the writes of T that pass a check, `bool(ClientId, Entity, const T& proposed)`, in place of any earlier
  /// one. If it says no, the whole write is refused and the client goes back to the server's values.
  template <class T, class F>
  void set_validator(F check) {
    set_validator(ComponentId::of<T>(),
                  [check = std::move(check)](ClientId client, Entity entity, const void* value) mutable -> bool {
                    return check(client, entity, *static_cast<const T*>(value));
                  });
  }
  void set_validator(ComponentId component, Validator check);

  // Messages

  /// Queues a message for the next send. One that needs several packets goes reliably. False if it is too long,
  /// too deep or too large to decode, or too much waits already.
  template <class T>
  bool send_message(ClientId client, const T& message, Channel channel = Channel::reliable) {
    return send_message(client, detail::message_type<T>(), std::addressof(message), channel);
  }
  bool send_message(ClientId client, ComponentId type, const void* message, Channel channel);

  /// The messages of this type, in order of arrival. They wait until they are read, and go at the next send, or the
  /// next receive from that client.
  template <class T>
  [[nodiscard]] std::vector<T> messages(ClientId client) {
    std::vector<T> all;
    messages(client, detail::message_type<T>(), detail::append_to(all));
    return all;
  }
  /// Calls `visit(message)` for each. Meanwhile as_seen_by and seen_tick speak of the moment at which that one was
  /// made.
  template <class T, class F>
  void messages(ClientId client, F visit) {
    std::vector<std::pair<T, Moment>> all;
    messages(client, detail::message_type<T>(),
             [&](void* message) { all.emplace_back(std::move(*static_cast<T*>(message)), moment(client)); });
    for (auto& [message, made_at] : all) {
      set_moment(client, made_at);
      visit(message);
    }
  }
  /// `take` may move from the message, and must not call the server.
  void messages(ClientId client, ComponentId type, detail::FunctionRef<void(void* message)> take);

 private:
  friend class detail::replication::EnetServerState;

  /// A second handle, for a transport that must not depend on where the first is.
  explicit Server(std::shared_ptr<detail::replication::ServerState> state) noexcept : state_(std::move(state)) {}
  [[nodiscard]] detail::replication::ServerState& state() const;
  bool set_member(AudienceId audience, ClientId client, bool is_member);
  using Moment = std::pair<std::uint64_t, std::uint32_t>;
  [[nodiscard]] Moment moment(ClientId client) const;
  void set_moment(ClientId client, Moment made_at);

  std::shared_ptr<detail::replication::ServerState> state_;
};

}  // namespace net
}  // namespace quire
