// The unreliable half of a sender: changes to the entities that the client has.
#include <algorithm>

#include "net/server/sender.hpp"

namespace quire::detail::replication {

void Sender::mark_missing(std::uint32_t index, Tick since) {
  KnownEntity& known = known_[index];
  missing_.push_back(index);
  known.missing = (known.missing != 0 ? std::min<Tick>(known.missing, since) : since) & tick_mask;
  last_trouble_ = shadow_.tick();
}

void Sender::take_loss(const SentPacket& packet) {
  last_trouble_ = shadow_.tick();
  for (const SentUpdate& update : *packet.updates) {
    if (!knows(update.index) || known_[update.index].tick >= packet.sent) continue;
    mark_missing(update.index,
                 update.change_age != SentUpdate::long_ago ? packet.sent - update.change_age : packet.oldest);
  }
}

void Sender::take_arrival(const SentPacket& packet) noexcept {
  if (packet.is_shared) return;
  for (const SentUpdate& update : *packet.updates) {
    if (!knows(update.index)) continue;
    KnownEntity& known = known_[update.index];
    if (known.tick >= packet.sent) continue;
    known.tick = packet.sent & tick_mask;
    known.earlier_age = update.known_age <= oldest_base ? update.known_age & 0x7FFFU : 0;
    known.is_promised = 0;
  }
}

KnownTicks Sender::ticks_of(const KnownEntity& known) const noexcept {
  if (known.tick < settled_) return {settled_, 0, floor_};
  return {known.tick, known.earlier_age != 0 ? Tick{known.tick} - known.earlier_age : 0, floor_};
}

TickUpdates::Shared* Sender::shared_updates() {
  const Tick settled = std::min(settled_, reliably_settled_);
  const KnownTicks ticks = updates_.ticks_for(settled);
  if (known_.size() != shadow_.size() || !links_.empty() || !missing_.empty() || rate_.limit() ||
      ticks.earlier < std::max(last_trouble_, floor_)) {
    return nullptr;
  }
  TickUpdates::Shared& shared = updates_.shared_for(settled);
  if (shared.filler.bytes() > left_) return nullptr;
  left_ -= shared.filler.bytes();
  floor_ = std::max(floor_, ticks.floor);
  return &shared;
}

void Sender::list_due(const TickUpdates::Shared* shared) {
  due_.clear();
  if (shared != nullptr) {
    due_ = shared->others;
    return;
  }
  for (const auto& [word, changed] : updates_.changed()) {
    for (std::uint64_t bits = changed & known_.word(word); bits != 0; bits &= bits - 1)
      due_.push_back((word * 64) + lowest_bit(bits));
  }
  if (missing_.empty() && links_.changed().empty()) return;
  const auto changed = static_cast<std::ptrdiff_t>(due_.size());
  for (const std::vector<std::uint32_t>* more : {&std::as_const(missing_), &links_.changed()})
    std::ranges::copy_if(*more, std::back_inserter(due_), [&](std::uint32_t index) { return knows(index); });
  missing_.clear();
  std::sort(due_.begin() + changed, due_.end());
  std::inplace_merge(due_.begin(), due_.begin() + changed, due_.end());
  due_.erase(std::unique(due_.begin(), due_.end()), due_.end());
}

void Sender::send_updates(std::size_t budget) {
  budget_ = left_ = budget;
  may_overrun_ = !rate_.limit() || update_credit_ > 0;
  is_full_ = !may_overrun_;
  TickUpdates::Shared* shared = shared_updates();
  list_due(shared);
  if (due_.empty()) return emit_packets(shared);

  floor_ = std::max(floor_, updates_.ticks_for(std::min(settled_, reliably_settled_)).floor);
  const UpdatesStart start{floor_, waiting_.empty() ? TickStamp{settled_, inputs_.front().second} : TickStamp{}};
  Header head = header(Topic::updates);
  updates_.independent.start(head, start);
  head.dependent = true;
  updates_.dependent.start(head, start);
  offer_due();
  // While changes are held back, nothing else can tell the client which tick is whole.
  const bool has_news = !missing_.empty() && start.settled.tick > reported_;
  updates_.independent.close(has_news && updates_.independent.bytes() + updates_.dependent.bytes() == 0);
  updates_.dependent.close();
  reported_ = std::max(reported_, start.settled.tick);
  emit_packets(shared);
}

std::size_t Sender::room() const noexcept {
  return left_ - std::min(left_, updates_.independent.bytes() + updates_.dependent.bytes());
}

void Sender::offer(std::uint32_t index) {
  const Tick now = shadow_.tick();
  KnownEntity& known = known_[index];
  const Tick since = known.missing != 0 ? Tick{known.missing} : now;
  const bool was_long = known.size > max_body_size && expected_size(index) > max_body_size;
  if (is_full_ || (was_long && !takes_long_bodies_)) return mark_missing(index, since);

  const ShadowEntity& entity = *shadow_.at(index);
  const Recipient to = recipient();
  const KnownTicks ticks = ticks_of(known);
  UpdateBuilder& builder = updates_.builder;
  const UpdateBuilder::Outcome outcome = builder.build(entity, ticks, &to);
  if (outcome == UpdateBuilder::Outcome::too_deep) return refuse_too_deep(entity);
  known.missing = 0;
  if (outcome == UpdateBuilder::Outcome::nothing) return;
  if (since != now) last_trouble_ = now;

  Update& update = builder.update;
  if (known.is_promised != 0 && known.tick > reliably_settled_) update.needs = known.tick;
  const bool depends = update.needs != 0 || update.values.back().kind >= kinds_known_;
  PacketFiller& filler = depends ? updates_.dependent : updates_.independent;
  if (!filler.fits_in_packet(update, builder.whole_size)) {
    if (!offer_reliably(entity, known)) mark_missing(index, since);
    return;
  }
  std::size_t bits = filler.add(update, builder.whole_size, since, ticks.latest, filler.bytes() + room());
  if (bits == 0 && may_overrun_ && header_size + filler.body_of(update).size() > budget_) {
    may_overrun_ = false;
    bits = filler.add(update, builder.whole_size, since, ticks.latest, SIZE_MAX);
  }
  if (bits != 0) {
    known.size = ((bits + 7) / 8) & 0xFFFFU;
    return;
  }
  // A long one must not keep out the short ones behind it.
  is_full_ = room() < 4 * header_size;
  mark_missing(index, since);
}

bool Sender::offer_reliably(const ShadowEntity& entity, KnownEntity& known) {
  const std::size_t last_size = known.size;
  known.size = std::max<std::size_t>(last_size, net::max_packet_size) & 0xFFFFU;
  if (!takes_long_bodies_ || reliable_.unacknowledged() >= reliable_window) return false;
  const Recipient to = recipient();
  static_cast<void>(updates_.builder.build(entity, ticks_of(known), &to, true));
  const ByteSpan body = updates_.independent.body_of(updates_.builder.update);
  const std::size_t size = body.size() + (header_size * ((body.size() / max_body_size) + 1));
  known.size = std::min<std::size_t>(size, UINT16_MAX) & 0xFFFFU;
  if (size > room() && (size <= budget_ || !std::exchange(may_overrun_, false))) {
    takes_long_bodies_ = false;
    return false;
  }
  // On a full link it goes bit by bit, as the reliable channel's credit allows.
  if (size <= room() || !rate_.limit()) left_ -= std::min(left_, size);
  item_.assign(body.begin(), body.end());
  queue_reliably(Topic::updates, item_, entity);
  known = {.tick = shadow_.tick() & tick_mask, .is_promised = 1, .size = known.size};
  last_trouble_ = shadow_.tick();
  return true;
}

void Sender::emit_packets(TickUpdates::Shared* shared) {
  const std::array lists{shared != nullptr ? shared->filler.packets() : std::span<UpdatePacket>(),
                         updates_.independent.packets(), updates_.dependent.packets()};
  std::size_t left = 0;
  std::size_t first_size = 0;
  const UpdatePacket* last_long = nullptr;
  for (const std::span<UpdatePacket> list : lists) {
    for (const UpdatePacket& next : list) {
      if (left++ == 0) first_size = next.packet.size();
      if (next.packet.size() >= first_size - (first_size / 8)) last_long = &next;
    }
  }
  Header head = header(Topic::updates);
  const auto emit = [&](Packet& packet, bool is_last) {
    head.asks = reliable_.unacknowledged() != 0;
    head.complete = is_last && missing_.empty() && waiting_.empty() && head.open <= max_open && !failure_;
    head.open = std::min(head.open, max_open);
    update_credit_ -= static_cast<double>(packet.size());
    (*emit_)(Channel::unreliable, packet.seal(head));
  };
  const auto number = [&] {
    head.sequence = delivery_.next_sequence();
    head.open = delivery_.open();
  };
  if (left == 0) {
    number();
    return emit(updates_.idle, true);
  }
  bool is_first = true;
  for (std::size_t list = 0; list < lists.size(); ++list) {
    head.dependent = list == 2;
    for (UpdatePacket& next : lists[list]) {
      using Probe = SentPacket::Probe;
      const Probe probe = std::exchange(is_first, false) ? Probe::first
                          : &next == last_long           ? Probe::last
                                                         : Probe::none;
      number();
      delivery_.add_sent(
          {next.updates, next.oldest, head.tick, static_cast<std::uint16_t>(next.packet.size()), list == 0, probe});
      emit(next.packet, --left == 0);
    }
  }
}

}  // namespace quire::detail::replication
