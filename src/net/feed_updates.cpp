// The unreliable half of a feed: changes to the entities that the client has.
#include <algorithm>

#include "net/feed.hpp"

namespace quire::detail::replication {

void Feed::repeat_owed() {
  while (ledger_.owes() && offer(ledger_.first_owed(), {})) ledger_.pop_owed();
}

bool Feed::lean_on(Tick needs) noexcept {
  if (needs <= settled_) return true;
  const bool wary = troubled_ != 0 && shadow_.tick() - troubled_ < wary_ticks;
  if (wary || ledger_.open() >= max_early_packets / 2) return false;
  chained_ = true;
  return true;
}

void Feed::send_bulletin(Bulletin& bulletin) {
  const Tick now = shadow_.tick();
  // Once anything waits, all that follows queues up behind it.
  const auto send_one = [&](std::uint32_t index, ByteSpan entries) {
    if (knows(index) && (ledger_.owes() || !offer({index, now}, entries))) ledger_.owe({index, now});
  };
  for (Bulletin::Page& page : bulletin.pages()) {
    const std::size_t size = page.parcel.packet.size();
    if (known_ == shadow_.size() && !ledger_.owes() && spent_ + size <= options_.bytes_per_tick &&
        lean_on(page.needs)) {
      spent_ += size;
      any_update_ = true;
      hold(&page.parcel);
      continue;
    }
    for (const Bulletin::Update& update : page.updates) {
      if (knows(update.index)) send_one(update.index, lean_on(update.needs) ? page.entries(update) : ByteSpan());
    }
  }
  for (const std::uint32_t index : bulletin.others()) send_one(index, {});
}

bool Feed::offer(const Debt& debt, ByteSpan entries) {
  if (!knows(debt.index)) return true;
  if (entries.empty()) {
    const ShadowEntity& entity = *shadow_.at(debt.index);
    item_.clear();
    if (!write_values(entity, std::max(settled_, entity.born)) || item_.empty()) return true;
    entries = item_;
  }
  if (any_update_ && spent_ + header_size + max_step_size + entries.size() > options_.bytes_per_tick) return false;
  any_update_ = true;

  if (max_step_size + entries.size() > max_body_size) {
    Bytes body;
    put_step(body, 0, debt.index);
    put_bytes(body, entries);
    send_reliably(Topic::updates, body, *shadow_.at(debt.index));
    return true;
  }
  if (!filling_.has_room(entries)) close_parcel();
  const std::size_t before = filling_.packet.empty() ? 0 : filling_.packet.size();
  filling_.add(debt, entries);
  spent_ += filling_.packet.size() - before;
  return true;
}

void Feed::close_parcel() {
  if (filling_.packet.empty()) return;
  hold(&filled_);
  std::swap(filling_, filled_);
  filling_.clear();
}

void Feed::hold(Parcel* parcel) {
  Parcel* due = std::exchange(held_, parcel);
  if (due == nullptr) return;
  Header head = header(Topic::updates);
  head.chained = chained_;
  head.asks = unacknowledged() != 0;
  head.sequence = ledger_.next_sequence();
  head.open = std::min(ledger_.open(), max_open);
  head.complete = parcel == nullptr && !ledger_.owes() && waiting_.empty() && ledger_.open() <= max_open && !failure_;
  if (!due->packet.empty()) ledger_.launch(*due, shadow_.tick());
  (*emit_)(Channel::unreliable, due->packet.seal(head));
}

void Feed::finish_tick() {
  close_parcel();
  if (held_ == nullptr) held_ = &filling_;  // empty, and only there to carry the tick
  hold(nullptr);
}

}  // namespace quire::detail::replication
