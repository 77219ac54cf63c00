// Each body of updates is read and checked to its end before any of it is applied.
#include <algorithm>

#include "net/client/state.hpp"

namespace quire::detail::replication {

Result<void> ClientState::take_packet_of_updates(const Header& header, ByteSpan packet, bool is_again) {
  const ByteSpan body = packet.subspan(header_size);
  const std::uint64_t sequence = sequence_of(header);
  const bool is_news = !body.empty() && !session.arrived.contains(sequence, sequence + 1);
  Result<bool> whole = !session.kinds.empty();
  if (*whole && is_news) whole = take_updates(header, body);
  if (!whole) return whole.error();
  if (!session.kinds.empty()) {
    const Tick tick = stamp_of(header).tick;
    session.newest_tick = std::max(session.newest_tick, tick);
    if (!is_again) session.clock.observe(tick);
    if (is_news && !is_again)
      session.clock.count_packets(sequence + 1 - std::min(sequence + 1, session.next_sequence), 1);
    session.next_sequence = std::max(session.next_sequence, body.empty() ? sequence : sequence + 1);
  }
  // One that is not acknowledged counts as lost, and the server sends its changes again.
  if (*whole) {
    note_arrival(header, !body.empty());
  } else if (reliable_before(header) > session.incoming.packets()) {
    if (session.early.size() == max_early_packets) session.early.pop_front();
    session.early.emplace_back(packet.begin(), packet.end());
  }
  return {};
}

void ClientState::take_early(bool all) {
  if (all && std::exchange(session.early_tried_at, session.incoming.packets()) == session.incoming.packets()) return;
  for (std::size_t left = session.early.size(); left != 0; --left) {
    Bytes packet = std::move(session.early.front());
    session.early.pop_front();
    const Header header = peek_header(packet);
    if (!all && reliable_before(header) > session.incoming.packets()) {
      session.early.push_back(std::move(packet));
    } else if (!take_packet_of_updates(header, packet, true)) {
      ++traffic.packets_refused;
    }
  }
}

bool ClientState::find_bases(const History::Timeline& timeline, Tick tick, bool reliable) {
  for (UpdatedValue& value : update_.values) {
    if (value.way != UpdatedValue::Way::difference) continue;
    const History::Versions* versions = timeline.find(value.kind);
    const History::Version* base = versions != nullptr ? versions->at(reliable ? tick - 1 : update_.base) : nullptr;
    if (base == nullptr || !base->present || (update_.earlier != 0 && update_.earlier < versions->whole_from))
      return false;
    value.base = as_byte_span(base->bytes);
    const History::Version* earlier = versions->at(update_.earlier);
    if (earlier != nullptr && earlier->present) value.earlier = as_byte_span(earlier->bytes);
  }
  return true;
}

Result<void> ClientState::read_values(bool keeps) {
  for (const UpdatedValue& value : update_.values) {
    reader_.read(value, keeps ? &values_ : nullptr);
    if (!keeps) continue;
    if (values_.size() > 2 * net::max_server_payload)
      return Error(ErrorCode::limit_exceeded, "the values of one packet's updates are too long");
    entries_.push_back({session.kinds[value.kind], value.kind, value.way == UpdatedValue::Way::removed, {}});
    ends_.push_back(values_.size());
  }
  return {};
}

Result<bool> ClientState::take_updates(const Header& header, ByteSpan body) {
  if (session.kinds.empty()) return malformed("updates came before the welcome");
  items_.clear();
  entries_.clear();
  values_.clear();
  ends_.clear();
  SmallArray<const ValuePlan*, 64> plans(session.plans.size());
  std::ranges::transform(session.plans, plans.begin(), &std::shared_ptr<const ValuePlan>::get);
  const TickStamp stamp = stamp_of(header);
  const bool early = is_early(header);
  const UpdatesStart start = reader_.begin(body, stamp, header.dependent, {plans.data(), plans.size()});
  bool whole = true;
  for (std::size_t count = 1; reader_.next(update_); ++count) {
    if (body.size() > max_body_size && count > 1) return malformed("a long body holds several entities");
    const History::Timeline* timeline = session.history.find(update_.index);
    const bool is_gone = timeline == nullptr || stamp.tick <= timeline->spawned;
    const bool waits = early && update_.needs > (timeline != nullptr ? timeline->assured : 0);
    const bool keeps = !is_gone && !waits && find_bases(*timeline, stamp.tick, header.reliable);
    whole = whole && (keeps || (is_gone && !waits));
    const std::size_t first = entries_.size();
    if (Result<void> read = read_values(keeps); !read) return read.error();
    if (keeps)
      items_.push_back({Control::spawn, Entity::from_parts(update_.index, 0), first, entries_.size(), update_.base});
  }
  if (reader_.met_unknown_kind() && early) return false;
  if (reader_.failed()) return malformed("its updates are cut short or out of range");
  codec.expect(values_.size());
  for (const BodyItem& item : items_) {
    for (std::size_t i = item.first; i < item.end; ++i) {
      entries_[i].bytes = ByteSpan(values_).first(ends_[i]).subspan(i != 0 ? ends_[i - 1] : 0);
      if (Result<void> sound = check_entry(entries_[i], item.remote.index(), codec); !sound) return sound.error();
    }
  }

  session.newest_tick = std::max(session.newest_tick, stamp.tick);
  for (const BodyItem& item : items_) {
    replicas.update(item.remote.index(), entries_of(item), stamp);
    const Tick since =
        session.history.add(item.remote.index(), entries_of(item), item.base, stamp.tick, header.reliable);
    if (since + 1 < stamp.tick) session.clock.observe_gap(since + 1);
  }
  replicas.resolve(session.synced);
  session.floor = std::max(session.floor, start.floor);
  if (start.settled.tick > session.confirmed.tick && !header.reliable)
    session.pending_ticks.push_back({start.settled, 0, 0, reliable_before(header)});
  return whole;
}

void ClientState::note_arrival(const Header& header, bool numbered) {
  const std::uint64_t sequence = sequence_of(header);
  const std::uint64_t oldest_open = sequence - std::min(header.open, sequence);
  if (numbered) session.arrived.insert(sequence);
  // An idle server that waits for nothing needs no answer.
  if (numbered || header.open != 0 || !header.complete || header.asks) session.acknowledgement_due = true;
  if (header.complete)
    session.pending_ticks.push_back(
        {stamp_of(header), oldest_open, numbered ? sequence + 1 : sequence, reliable_before(header)});
  confirm_pending();
  replicas.resolve(session.synced);
  // The server times a packet that it has given up on too, and a tick that is pending may still need one.
  constexpr std::uint64_t kept = 256;
  session.arrived.forget_below(oldest_open - std::min(oldest_open, kept));

  // A packet that was overtaken may still refer to what is a little below the floor.
  constexpr Tick slack = 16;
  const Tick lowest = session.newest_tick - std::min(session.newest_tick, oldest_base);
  const auto drawn = static_cast<Tick>(session.clock.tick());
  const Tick needed = std::max(session.floor, lowest);
  session.history.set_floor(
      std::min(needed - std::min(needed, slack), std::max(drawn, lowest - std::min(lowest, oldest_base))));
}

void ClientState::confirm_pending() noexcept {
  std::deque<ClientSession::PendingTick>& pending = session.pending_ticks;
  for (const ClientSession::PendingTick& one : pending) {
    const bool is_whole = one.reliable <= session.incoming.packets() && session.arrived.contains(one.first, one.end);
    if (is_whole && one.stamp.tick > session.confirmed.tick) session.confirmed = one.stamp;
  }
  std::erase_if(pending, [&](const auto& one) { return one.stamp.tick <= session.confirmed.tick; });
  // The oldest are the likeliest to come true.
  constexpr std::size_t most = 64;
  while (pending.size() > most) pending.erase(pending.begin() + (most / 2));
}

}  // namespace quire::detail::replication
