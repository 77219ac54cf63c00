#include "net/client/history.hpp"

#include <algorithm>
#include "net/wire/link_list.hpp"
#include "quire/core/builtin_components.hpp"

namespace quire::detail::replication {

namespace {

template <class List>
auto first_after(List& list, Tick tick) noexcept {
  auto end = list.end();
  while (end != list.begin() && (end - 1)->tick > tick) --end;
  return end;
}

template <class List>
void note_unchanged(List& list, Tick until) noexcept {
  if (const auto next = first_after(list, until); next != list.begin())
    (next - 1)->until = std::max((next - 1)->until, until);
}

void note_parent(History::Timeline& timeline, const ValueEntry& links, Tick tick) {
  Entity parent;
  ByteReader in(links.bytes);
  if (!links.removed) read_links(in, *links.kind, [&](const WireLink& link) { parent = link.target; });
  if (tick > timeline.parent_since && std::exchange(timeline.parent, parent) != parent) timeline.parent_since = tick;
}

}  // namespace

const History::Version* History::Versions::at(Tick tick) const noexcept {
  const auto next = first_after(list, tick);
  return next != list.begin() ? &*(next - 1) : nullptr;
}

const History::Versions* History::Timeline::find(std::uint32_t number) const noexcept {
  const auto found = std::ranges::find(values, number, &Versions::number);
  return found != values.end() ? &*found : nullptr;
}

void History::spawn(std::uint32_t index, std::span<const ValueEntry> entries, Tick tick) {
  erase(index);
  timelines_[index].spawned = tick;
  add(index, entries, 0, tick, true);
}

void History::erase(std::uint32_t index) noexcept {
  const auto found = timelines_.find(index);
  if (found == timelines_.end()) return;
  for (Versions& versions : found->second.values) drop_before(versions, UINT64_MAX, 1);
  timelines_.erase(found);
}

void History::drop_before(Versions& versions, Tick floor, std::size_t at_least) noexcept {
  std::vector<Version>& list = versions.list;
  if (list.size() <= at_least || list[at_least].tick > floor) return;
  const auto kept = first_after(list, floor) - 1;
  for (auto dropped = list.begin(); dropped != kept; ++dropped) old_bytes_ -= cost_of(*dropped);
  versions.whole_from = kept->tick;
  list.erase(list.begin(), kept);
}

Tick History::add(std::uint32_t index, std::span<const ValueEntry> entries, Tick base, Tick tick, bool reliable) {
  const auto found = timelines_.find(index);
  if (found == timelines_.end()) return tick;
  Tick waited_since = tick;
  Timeline& timeline = found->second;
  if (base != 0 && !timeline.is_listed) {
    listed_.push_back(index);
    timeline.is_listed = true;
  }
  for (Versions& versions : timeline.values) {
    const bool has_changed = std::ranges::find(entries, versions.number, &ValueEntry::number) != entries.end();
    note_unchanged(versions.list, has_changed ? base : tick);
  }
  for (const ValueEntry& entry : entries) {
    if (entry.kind->is_links() && entry.kind->component->relation->id() == ComponentId::of<ChildOf>())
      note_parent(timeline, entry, tick);
    if (!entry.kind->plan) continue;
    auto versions = std::ranges::find(timeline.values, entry.number, &Versions::number);
    if (versions == timeline.values.end()) versions = timeline.values.insert(versions, {entry.number});
    std::vector<Version>& list = versions->list;
    const auto next = first_after(list, tick);
    if (tick < versions->whole_from || (next != list.begin() && (next - 1)->tick == tick)) continue;
    if (next == list.end() && !list.empty() && entry.kind->component->attributes.interpolated)
      waited_since = std::min(waited_since, list.back().until);
    const auto added = list.insert(next, {tick, tick, !entry.removed, std::string(as_chars(entry.bytes))});
    if (list.size() > 1) old_bytes_ += cost_of(added + 1 != list.end() ? *added : *(added - 1));
    // Several at once, since the rest must move.
    constexpr std::size_t batch = 8;
    old_bytes_ > most_bytes ? drop_before(*versions, UINT64_MAX, 1) : drop_before(*versions, floor_, batch);
  }
  if (reliable) timeline.assured = std::max(timeline.assured, tick);
  return waited_since;
}

void History::set_floor(Tick floor) {
  floor_ = std::max(floor_, floor);
  if (floor_ - swept_ < trim_period) return;
  swept_ = floor_;
  std::erase_if(listed_, [&](std::uint32_t index) {
    const auto found = timelines_.find(index);
    if (found == timelines_.end() || !found->second.is_listed) return true;
    bool is_busy = false;
    for (Versions& versions : found->second.values) {
      drop_before(versions, floor_, 1);
      is_busy = is_busy || versions.list.size() > 1;
      if (versions.list.size() == 1) versions.list.shrink_to_fit();
    }
    found->second.is_listed = is_busy;
    return !is_busy;
  });
  // An index that was used again may be there twice.
  std::ranges::sort(listed_);
  listed_.erase(std::unique(listed_.begin(), listed_.end()), listed_.end());
  listed_.shrink_to_fit();
  trim_tables(timelines_);
}

std::optional<ValueCodec::Between> History::between(std::uint32_t index, std::uint32_t number, double tick) const {
  const Timeline* timeline = find(index);
  const Versions* versions = timeline != nullptr ? timeline->find(number) : nullptr;
  if (versions == nullptr) return std::nullopt;
  tick =
      std::max(tick, static_cast<double>(std::max({timeline->spawned, timeline->parent_since, versions->whole_from})));
  const Version* from = versions->at(static_cast<Tick>(tick));
  if (from == nullptr || !from->present) return std::nullopt;
  const Version* to = from != &versions->list.back() && (from + 1)->present ? from + 1 : from;
  const auto start = static_cast<double>(from->until);
  const double share = to != from && tick > start ? (tick - start) / (static_cast<double>(to->tick) - start) : 0;
  return ValueCodec::Between{as_byte_span(from->bytes), as_byte_span(to->bytes), share};
}

}  // namespace quire::detail::replication
