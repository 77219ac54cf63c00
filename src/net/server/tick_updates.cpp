#include "net/server/tick_updates.hpp"

#include <algorithm>

namespace quire::detail::replication {

void TickUpdates::begin() {
  used_ = 0;
  changed_.clear();
  if (shadow_.tick() % trim_period == 0) {
    free_buffers(indices_, changed_, bits_, shared_);
    independent.trim();
    dependent.trim();
  }
  const std::vector<std::uint32_t>& indices = shadow_.changes().changed;
  if (indices.empty()) return;
  bits_.resize(std::max<std::size_t>(bits_.size(), shadow_.limit() / 64));
  changed_.reserve(std::min(indices.size(), bits_.size()));
  for (const std::uint32_t index : indices) {
    if (bits_[index / 64] == 0) changed_.push_back({index / 64, 0});
    bits_[index / 64] |= bit(index);
  }
  if (!std::ranges::is_sorted(changed_, {}, &ChangedWord::word)) std::ranges::sort(changed_, {}, &ChangedWord::word);
  for (ChangedWord& changed : changed_) changed.bits = std::exchange(bits_[changed.word], 0);
}

KnownTicks TickUpdates::ticks_for(Tick settled) const noexcept {
  // The slack lets a round trip grow by a little without the next tick's earlier value being below this floor.
  constexpr Tick slack = 4;
  const Tick now = shadow_.tick();
  const auto back = [](Tick tick, Tick ticks) { return tick - std::min(tick, ticks); };
  const Tick earlier = back(settled, now - settled);
  return {settled, earlier, std::max(back(earlier, slack), back(now, oldest_base))};
}

TickUpdates::Shared& TickUpdates::shared_for(Tick settled) {
  for (std::size_t i = 0; i < used_; ++i) {
    if (shared_[i].settled == settled) return shared_[i];
  }
  Shared& shared = used_ < shared_.size() ? shared_[used_] : shared_.emplace_back();
  const Tick now = shadow_.tick();
  const KnownTicks known = ticks_for(settled);
  shared.settled = settled;
  shared.others.clear();
  shared.filler.start({.tick = now}, {known.floor});
  indices_.clear();
  for (const auto& [word, all_bits] : changed_) {
    for (std::uint64_t bits = all_bits; bits != 0; bits &= bits - 1) indices_.push_back((word * 64) + lowest_bit(bits));
  }
  for (std::size_t i = 0; i < indices_.size(); ++i) {
    if (const std::size_t later = i + (2 * Shadow::lead); later < indices_.size())
      shadow_.fetch_ahead(indices_[i + Shadow::lead], indices_[later]);
    const ShadowEntity* entity = shadow_.at(indices_[i]);
    if (entity == nullptr) continue;
    const auto outcome =
        entity->born > settled ? UpdateBuilder::Outcome::personal : builder.build(*entity, known, nullptr);
    if (outcome == UpdateBuilder::Outcome::built && shared.filler.fits_in_packet(builder.update, builder.whole_size)) {
      shared.filler.add(builder.update, builder.whole_size, now, settled, SIZE_MAX);
    } else if (outcome != UpdateBuilder::Outcome::nothing) {
      shared.others.push_back(indices_[i]);
    }
  }
  shared.filler.close();
  ++used_;
  return shared;
}

}  // namespace quire::detail::replication
