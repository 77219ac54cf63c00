#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/access/world_ref.hpp"
#include "net/client/history.hpp"
#include "net/client/render_clock.hpp"
#include "net/client/replicas.hpp"
#include "net/wire/message_queue.hpp"

namespace quire::detail::replication {

class ClientState {
 public:
  /// What a reset forgets.
  struct ClientSession {
    /// A tick that is confirmed once these packets have all arrived, and that many reliable ones.
    struct PendingTick {
      TickStamp stamp;
      std::uint64_t first = 0;
      std::uint64_t end = 0;
      std::uint64_t reliable = 0;
    };

    StreamReader incoming{net::max_server_payload, false};
    StreamWriter outgoing;
    MessageQueue messages{net::max_client_payload, net::max_server_payload};
    /// By the server's numbers. Empty until its welcome.
    std::vector<const Kind*> kinds;
    /// The plans of the kinds, with the server's precision. Null where a kind has none.
    std::vector<std::shared_ptr<const ValuePlan>> plans;
    History history;
    RenderClock clock;
    /// How many items of the control body that is being applied are done, should an exception interrupt it.
    std::size_t items_done = 0;
    /// The packets with updates that have overtaken a reliable packet which they need.
    std::deque<Bytes> early;
    /// How many reliable packets there had been when all of those were last tried.
    std::uint64_t early_tried_at = 0;
    NumberSet arrived;
    std::uint64_t next_sequence = 0;
    /// The highest that a body of updates has named.
    Tick floor = 0;
    Tick newest_tick = 0;
    bool acknowledgement_due = false;
    bool synced = false;
    std::deque<PendingTick> pending_ticks;
    TickStamp confirmed;
  };

  ClientState(World& target, const net::ClientOptions& options)
      : world(target, "a net::Client"),
        catalog(options.also_replicate),
        replicas(world, catalog, codec, session.plans),
        limit_(options.max_entities),
        least_delay_(options.least_delay) {
    start_session();
  }

  void start_session() {
    session = ClientSession();
    session.clock = RenderClock(least_delay_);
  }
  [[nodiscard]] ClientMoment moment() const noexcept;

  Result<void> receive(ByteSpan packet);
  void send(net::Client::Sink sink);
  void flush_messages(net::Client::Sink sink);
  /// Runs a job that changes the replicas. A failure if one is running, or a loop or a hook.
  void run_alone(std::string_view call, FunctionRef<void()> job);

  WorldRef world;
  KindCatalog catalog;
  ValueCodec codec;
  MessageKeys keys;
  ClientSession session;
  Replicas replicas;
  net::Traffic traffic;
  /// The game tells the clock its time, so sends do not.
  bool is_told_time = false;
  /// Held while a const call uses the codec.
  std::mutex sampling;

 private:
  /// A checked part of a body, with its range of entries_.
  struct BodyItem {
    Control control;
    Entity remote;
    std::size_t first;
    std::size_t end;
    Tick base = 0;
  };

  Result<void> dispatch(ByteSpan packet);
  Result<void> use_body(const Header& header, ByteSpan body);
  [[nodiscard]] Result<void> check_room(std::span<const BodyItem> items) const;
  [[nodiscard]] std::uint64_t reliable_before(const Header& header) const noexcept {
    return widen(header.after, 16, session.incoming.packets());
  }
  [[nodiscard]] bool is_early(const Header& header) const noexcept {
    return header.dependent && reliable_before(header) > session.incoming.packets();
  }
  /// Without `all`, it tries only those that need no more reliable packets.
  void take_early(bool all);
  [[nodiscard]] std::uint64_t sequence_of(const Header& header) const noexcept {
    return widen(header.sequence, 24, session.next_sequence);
  }
  [[nodiscard]] TickStamp stamp_of(const Header& header) const noexcept;
  Result<void> take_control(const Header& header, ByteSpan body);
  Result<void> read_item(ByteReader& in, Control control, std::span<const Kind* const> kinds);

  // take_updates.cpp
  Result<void> take_packet_of_updates(const Header& header, ByteSpan packet, bool is_again);
  /// False if some of the updates could not be applied yet, or at all.
  Result<bool> take_updates(const Header& header, ByteSpan body);
  /// False if it lacks what the update is a difference from. Otherwise it has set the bases.
  [[nodiscard]] bool find_bases(const History::Timeline& timeline, Tick tick, bool reliable);
  Result<void> read_values(bool keeps);
  void note_arrival(const Header& header, bool numbered);
  void confirm_pending() noexcept;

  [[nodiscard]] std::span<const ValueEntry> entries_of(const BodyItem& item) const noexcept {
    return std::span(entries_).subspan(item.first, item.end - item.first);
  }
  void write_acknowledgements(Bytes& out) const;
  void emit(net::Client::Sink sink, Channel channel, ByteSpan packet);

  std::size_t limit_;
  double least_delay_;
  bool working_ = false;
  std::vector<BodyItem> items_;
  std::vector<ValueEntry> entries_;
  UpdateReader reader_;
  Update update_;
  /// The values of a body of updates, and where each ends.
  Bytes values_;
  std::vector<std::size_t> ends_;
};

}  // namespace quire::detail::replication
