// Which updates a sender takes when not all of them fit.
#include <algorithm>
#include <array>

#include "net/server/sender.hpp"
#include "quire/core/detail/compiler.hpp"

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

// Each step back through the log waits for the one before it, so the steps of many values are taken side by side first.
void Sender::fetch_versions(std::span<const std::uint32_t> indices) {
  walks_.clear();
  for (const std::uint32_t index : indices) {
    const KnownTicks known = ticks_of(known_[index]);
    for (const ShadowValue& value : shadow_.slot(index)->values) {
      if (value.changed > known.latest)
        walks_.emplace_back(value.version(), known.earlier != 0 ? known.earlier : known.latest);
    }
  }
  for (std::size_t left = walks_.size(); left != 0;) {
    const std::size_t count = std::exchange(left, 0);
    for (std::size_t i = 0; i < count; ++i) {
      auto [version, until] = walks_[i];
      if (!shadow_.log().step_back(version)) continue;
      walks_[left] = {version, until};
      shadow_.log().fetch_before(version);
      left += version.changed > until ? 1 : 0;
    }
  }
}

void Sender::offer_due() {
  const std::size_t usable = room() - std::min(room(), header_size + (room() / 32));
  std::size_t expected = shadow_.changes().bytes;
  if (expected > usable / 2 || last_trouble_ + 1 >= shadow_.tick()) {
    expected = 0;
    for (const std::uint32_t index : due_) expected += expected_size(index);
  }
  if (expected > usable) return offer_by_rank();
  for (std::size_t i = 0; i < due_.size(); ++i) {
    if (const std::size_t later = i + (2 * Shadow::lead); later < due_.size()) {
      shadow_.fetch_ahead(due_[i + Shadow::lead], due_[later]);
      QUIRE_DETAIL_PREFETCH(&known_[due_[later]]);
    }
    if (i % Shadow::lead == 0) fetch_versions(std::span(due_).subspan(i, std::min(Shadow::lead, due_.size() - i)));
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
