// Which updates a sender takes when not all of them fit.
#include <algorithm>
#include <array>

#include "net/server/sender.hpp"
#include "quire/core/detail/row_loop.hpp"

namespace quire::detail::replication {

std::size_t Sender::expected_size(std::uint32_t index) const noexcept {
  const KnownEntity& known = known_[index];
  constexpr std::size_t short_enough = 4;
  if (known.size != 0 && known.size <= short_enough) return known.size;
  const Tick latest = ticks_of(known).latest;
  std::size_t whole = 1;
  for (const ShadowValue& value : shadow_.at(index)->values)
    whole += value.changed > latest ? value.bytes.size() + 1 : 0;
  return known.size != 0 && known.size != UINT16_MAX ? std::min<std::size_t>(whole, known.size) : whole;
}

void Sender::offer_due() {
  const std::size_t usable = room() - std::min(room(), header_size + (room() / 32));
  std::size_t expected = shadow_.changes().bytes;
  if (expected > usable / 2 || last_trouble_ + 1 >= shadow_.tick()) {
    expected = 0;
    for (const std::uint32_t index : due_) expected += expected_size(index);
  }
  if (expected > usable) return offer_by_rank();
  // What one client sees is scattered, so each step from an index to its values is fetched ahead.
  constexpr std::size_t lead = 6;
  for (std::size_t i = 0; i < due_.size(); ++i) {
    if (i + (2 * lead) < due_.size()) {
      QUIRE_DETAIL_PREFETCH(shadow_.slot(due_[i + (2 * lead)]));
      QUIRE_DETAIL_PREFETCH(&known_[due_[i + (2 * lead)]]);
      for (const ShadowValue& value : shadow_.slot(due_[i + lead])->values) QUIRE_DETAIL_PREFETCH(&value.kind);
    }
    offer(due_[i]);
  }
}

// Ranking by the time waited for each byte gives every entity bytes in proportion to its priority, so a short update
// goes in every tick while long ones take turns.
void Sender::offer_by_rank() {
  struct Ranked {
    float rank;
    std::uint32_t index;
    std::uint32_t size;
  };
  const Tick now = shadow_.tick();
  std::vector<Ranked> ranked;
  ranked.reserve(due_.size());
  for (const std::uint32_t index : due_) {
    const Tick missing = known_[index].missing;
    const auto priority = priorities_.empty() ? priorities_.end() : priorities_.find(shadow_.at(index)->entity);
    const auto size = static_cast<std::uint32_t>(std::min<std::size_t>(expected_size(index), UINT32_MAX));
    const auto waited = static_cast<float>(missing != 0 ? now + 1 - missing : 1);
    ranked.push_back(
        {waited * (priority != priorities_.end() ? priority->second : 1) / static_cast<float>(size), index, size});
  }
  const auto is_sooner = [](const Ranked& a, const Ranked& b) {
    return a.rank != b.rank ? a.rank > b.rank : a.index < b.index;
  };
  const auto hopeless = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(ranked.size(), 2 * (room() + 1)));
  std::nth_element(ranked.begin(), hopeless, ranked.end(), is_sooner);
  std::sort(ranked.begin(), hopeless, is_sooner);

  // Each batch goes by index, which takes fewer bytes. The first is small, since a full link loses a tick's last
  // packets.
  auto next = ranked.begin();
  for (std::size_t quarters = 1; next != hopeless && !is_full_; quarters = 3) {
    auto end = next + 1;
    for (std::size_t size = next->size; end != hopeless && size + end->size <= room() * quarters / 4; ++end)
      size += end->size;
    std::ranges::sort(next, end, {}, &Ranked::index);
    for (; next != end; ++next) offer(next->index);
  }
  is_full_ = true;
  for (; next != ranked.end(); ++next) offer(next->index);
}

}  // namespace quire::detail::replication
