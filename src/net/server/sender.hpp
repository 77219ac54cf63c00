// All that the server sends to one client.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "net/server/delivery_tracker.hpp"
#include "net/server/known_entities.hpp"
#include "net/server/reliable_queue.hpp"
#include "net/server/tick_updates.hpp"
#include "net/wire/message_queue.hpp"
#include "quire/net/server.hpp"

namespace quire::detail::replication {

/// Which entities exist goes on the reliable channel, and their changes on the other. An update holds all that has
/// changed since a tick at which the client is known to have its entity, so whichever arrives leaves that entity
/// exactly as it was at some tick, and none waits for another.
class Sender {
 public:
  Sender(ClientId client, const net::ServerOptions& options, const KindCatalog& catalog, const Shadow& shadow,
         TickUpdates& updates)
      : interest(options.visible_by_default),
        client_(client),
        options_(options),
        catalog_(catalog),
        shadow_(shadow),
        updates_(updates) {}

  /// One tick. An error means that the client must be dropped.
  Result<void> send(const World& world, Emit emit);
  /// Sends the messages that wait, and all that is ahead of them, however full the link is.
  void flush_messages(Emit emit);
  [[nodiscard]] bool has_messages() const noexcept { return messages.has_messages() || reliable_.has_waiting(); }
  Result<void> acknowledge(ByteSpan body);
  void set_priority(const World& world, Entity entity, float priority);

  [[nodiscard]] bool knows(std::uint32_t index) const noexcept { return known_.contains(index); }
  /// At a tick within the history, for an entity that was alive then and still is.
  [[nodiscard]] bool knew(std::uint32_t index, Tick tick) const noexcept;
  [[nodiscard]] std::uint64_t lost() const noexcept { return delivery_.lost(); }
  [[nodiscard]] std::optional<double> rate_limit() const noexcept { return rate_.limit(); }

  Interest interest;
  MessageQueue messages{net::max_server_payload, net::max_client_payload};
  /// The game has read the inputs up to this number, but for those that it ignores or that have not arrived.
  std::uint64_t input_read = 0;

 private:
  // Spawns wait while this many reliable packets are unacknowledged. At about twice as many, a header's 16 bits for
  // them would be ambiguous.
  static constexpr std::uint64_t reliable_window = 16384;
  static constexpr std::uint64_t reliable_limit = 32000;

  [[nodiscard]] Header header(Topic topic) const noexcept;
  [[nodiscard]] Recipient recipient() const noexcept { return {client_, interest, links_}; }
  [[nodiscard]] Result<void> check_health();
  void settle();
  void share_out_credit();
  void send_waiting();
  void queue_messages(Emit emit);
  void trim();

  // control.cpp
  void send_definitions();
  void follow_changes(const World& world);
  void enqueue(std::uint32_t index);
  void withdraw(std::uint32_t index, Control why);
  void spawn_waiting(const World& world, std::size_t budget);
  void put_item();
  void flush_control();
  void log_toggles();
  void queue_reliably(Topic topic, Bytes& body);
  void queue_reliably(Topic topic, Bytes& body, const ShadowEntity& entity);
  void refuse_too_deep(const ShadowEntity& entity);

  // updates.cpp
  void take_loss(const SentPacket& packet);
  void take_arrival(const SentPacket& packet) noexcept;
  void mark_missing(std::uint32_t index, Tick since);
  void send_updates(std::size_t budget);
  [[nodiscard]] TickUpdates::Shared* shared_updates();
  void list_due(const TickUpdates::Shared* shared);
  [[nodiscard]] KnownTicks ticks_of(const KnownEntity& known) const noexcept;
  [[nodiscard]] std::size_t room() const noexcept;
  /// Sends an entity's update, or else leaves it missing.
  void offer(std::uint32_t index);
  [[nodiscard]] bool offer_reliably(const ShadowEntity& entity, KnownEntity& known);
  void emit_packets(TickUpdates::Shared* shared);

  // ranking.cpp
  [[nodiscard]] std::size_t expected_size(std::uint32_t index) const noexcept;
  /// Offers what is due by rising index, unless not all of it will fit.
  void offer_due();
  void offer_by_rank();
  void fetch_versions(std::span<const std::uint32_t> indices);

  ClientId client_;
  const net::ServerOptions& options_;
  const KindCatalog& catalog_;
  const Shadow& shadow_;
  TickUpdates& updates_;
  VisibleLinks links_{catalog_, shadow_, interest};

  ReliableQueue reliable_;
  RateControl rate_;
  DeliveryTracker delivery_{rate_};
  /// The bytes that each channel may still send on a full link. Below 0 it has sent ahead.
  double reliable_credit_ = 0;
  double update_credit_ = 0;
  Tick silent_ticks_ = 0;
  /// How long the reliable channel has waited for an acknowledgement.
  Tick stalled_ticks_ = 0;
  Tick blocked_ticks_ = 0;
  /// How many kinds have been defined, when the last was, and how many the client is known to have.
  std::size_t kinds_defined_ = 0;
  Tick last_definition_ = 0;
  std::size_t kinds_known_ = 0;
  bool synced_ = false;

  KnownEntities known_;
  /// The living entities that were hidden or first sent in a recent tick, by rising index, and in this one so far.
  std::deque<std::pair<Tick, std::vector<std::uint32_t>>> toggled_;
  std::vector<std::uint32_t> toggled_now_;
  /// The indices that may have to be spawned, in turn.
  std::deque<std::uint32_t> waiting_;
  std::vector<bool> is_waiting_;
  /// Has every index whose KnownEntity::missing is set, and perhaps others or some twice.
  std::vector<std::uint32_t> missing_;
  std::unordered_map<Entity, float> priorities_;
  /// Every change up to this tick has reached the client, or is on the reliable channel.
  Tick settled_ = 0;
  Tick reported_ = 0;
  Tick floor_ = 0;
  /// The latest tick at which anything was lost, or went at another tick than its own.
  Tick last_trouble_ = 0;
  /// When the highest message read rose, and to what, from the last time before the settled tick.
  std::deque<std::pair<Tick, std::uint64_t>> inputs_{{0, 0}};

  // For the tick that is being sent.
  const Emit* emit_ = nullptr;
  Tick reliably_settled_ = 0;
  /// The reliable bytes so far.
  std::size_t spent_ = 0;
  /// For updates, and what is left of that beside those in the two fillers.
  std::size_t budget_ = 0;
  std::size_t left_ = 0;
  bool takes_long_bodies_ = false;
  bool may_overrun_ = false;
  bool is_full_ = false;
  std::optional<Error> failure_;
  Bytes item_;
  Bytes control_;
  std::vector<std::uint32_t> due_;
  std::vector<std::pair<ValueVersion, Tick>> walks_;
};

}  // namespace quire::detail::replication
