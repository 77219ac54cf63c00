#include "core/storage/relation.hpp"

#include <algorithm>
#include <unordered_set>

namespace quire::detail {

Relation::Relation(const Component& tag, std::pmr::memory_resource& memory, CascadePath& path, SparseSet* values)
    : tag_(tag),
      marker_(*tag.id().related().component()),
      lists_{SparseArray<List>(memory), SparseArray<List>(memory)},
      dormant_lists_{SparseArray<List>(memory), SparseArray<List>(memory)},
      values_(values),
      path_(path) {}

void Relation::reserve_path(std::size_t steps) {
  if (!tag_.attributes.cascade || steps <= steps_in_path_) return;
  path_.reserve(path_.capacity() + steps - steps_in_path_);
  steps_in_path_ = steps;
}

void Relation::reserve_slots(std::size_t count) {
  if (count <= links_.size()) return;
  make_room(links_, count - links_.size());
  if (!tag_.attributes.exclusive) by_ends_.reserve(count, KeyOf{*this});
  reserve_path(links_.capacity());
  if (const std::size_t chunks = chunks_for(static_cast<std::uint32_t>(count)); chunks > versions_.size()) {
    versions_.resize(chunks);
  }
}

void Relation::enter(std::uint32_t id) noexcept {
  const Link& link = links_[id];
  for (std::size_t end = 0; end < 2; ++end) {
    List& list = lists_of(link)[end][link.ends[end].index()];
    if (link.previous[end] == 0) list.first = id;
    if (link.next[end] == 0) list.last = id;
    ++list.count;
  }
  dormant_ += link.is_dormant() ? 1U : 0U;
  if (!tag_.attributes.exclusive) by_ends_.insert(id, KeyOf{*this});
}

void Relation::withdraw(std::uint32_t id) noexcept {
  const Link& link = links_[id];
  for (std::size_t end = 0; end < 2; ++end) {
    List& list = lists_of(link)[end][link.ends[end].index()];
    if (list.first == id) list.first = 0;
    if (list.last == id) list.last = 0;
    --list.count;
  }
  dormant_ -= link.is_dormant() ? 1U : 0U;
  if (!tag_.attributes.exclusive) by_ends_.erase(id, KeyOf{*this});
}

void Relation::reserve(const Rewrite& rewrite) {
  reserve_slots(rewrite.slot_count);
  for (const auto& [id, link] : rewrite.slots) {
    for (std::size_t end = 0; end < 2 && link.sequence != 0; ++end) lists_of(link)[end].at(link.ends[end].index());
  }
}

void Relation::apply(const Rewrite& rewrite) noexcept {
  free_link_ = rewrite.free_slot;
  if (rewrite.slots.empty() && rewrite.slot_count == links_.size()) return;
  edits_ = std::max(edits_, rewrite.edits) + 1;
  for (const auto& [id, link] : rewrite.slots) {
    if (id < links_.size() && links_[id].sequence != 0) withdraw(id);
  }
  for (std::uint32_t id = rewrite.slot_count; id < links_.size(); ++id) {
    if (edit(id).sequence != 0) withdraw(id);
  }
  links_.resize(rewrite.slot_count);
  for (const auto& [id, link] : rewrite.slots) {
    edit(id) = link;
    if (link.sequence != 0) enter(id);
  }
}

void Relation::adopt(Relation& other) noexcept {
  links_.swap(other.links_);
  versions_.swap(other.versions_);
  std::swap(free_link_, other.free_link_);
  for (std::size_t end = 0; end < 2; ++end) {
    lists_[end].swap(other.lists_[end]);
    dormant_lists_[end].swap(other.dormant_lists_[end]);
  }
  std::swap(dormant_, other.dormant_);
  if (values_ != nullptr) values_->adopt(*other.values_);
  std::swap(by_ends_, other.by_ends_);
  // A loop over links that is under way tells the new ones by their sequence.
  for (Link& link : links_) link.sequence += link.sequence != 0 ? edits_ : 0;
  edits_ += other.edits_ + 1;
  std::ranges::fill(versions_, edits_);
}

bool Relation::leads_to(Entity target, Entity source) const {
  // Searches up from the target and down from the source by turns, so that it costs the smaller of the two.
  struct Search {
    LinkEnd end;
    Entity goal;
    TempVector<std::uint32_t> links{};
    std::pmr::unordered_set<std::uint32_t> seen{&default_memory()};
  };
  std::array searches{Search{LinkEnd::source, source}, Search{LinkEnd::target, target}};
  const auto queue = [](Search& search, std::uint32_t link) {
    if (link != 0) search.links.push_back(link);
  };
  queue(searches[0], list(target, LinkEnd::source).first);
  queue(searches[1], list(source, LinkEnd::target).first);
  for (;;) {
    for (Search& search : searches) {
      if (search.links.empty()) return false;
      const Link& link = links_[search.links.back()];
      search.links.pop_back();
      const Entity reached = link.ends[side(opposite(search.end))];
      if (reached == search.goal) return true;
      queue(search, link.next[side(search.end)]);
      if (tag_.attributes.exclusive || search.seen.insert(reached.index()).second)
        queue(search, list(reached, search.end).first);
    }
  }
}

std::vector<std::uint32_t> Relation::in_order() const {
  std::vector<std::uint32_t> ids;
  for (std::uint32_t id = 1; id < links_.size(); ++id) {
    if (links_[id].sequence != 0) ids.push_back(id);
  }
  std::ranges::sort(ids, {}, [&](std::uint32_t id) { return links_[id].age(); });
  return ids;
}

void Relation::reserve_with_value(Entity source, Entity target) {
  reserve(source, target);
  if (tag_.attributes.symmetric) {
    reserve(target, source);  // NOLINT(readability-suspicious-call-argument)
    reserve_slots(links_.size() + 2);
  }
  if (values_ == nullptr) return;
  values_->reserve_index(free_link_ != 0 ? free_link_ : static_cast<std::uint32_t>(links_.size()));
  values_->reserve(1);
}

std::uint32_t Relation::find_even_if_dormant(Entity source, Entity target) const noexcept {
  std::uint32_t link = find(source, target);
  if (link == 0 && tag_.attributes.exclusive) link = dormant_list(source, LinkEnd::source).first;
  return links_[link].ends == std::array{source, target} ? link : 0;
}

std::uint32_t Relation::value_position(std::uint32_t link) const noexcept {
  const std::uint32_t own = values_->position(value_id(link));
  return own != SparseSet::absent
             ? own
             : values_->position(value_id(find_even_if_dormant(links_[link].ends[1], links_[link].ends[0])));
}

void Relation::unlink_unusual(std::uint32_t id) noexcept {
  dormant_ -= links_[id].is_dormant() ? 1U : 0U;
  unlink_from(lists_of(links_[id]), id);
  const std::uint32_t position = values_ != nullptr ? values_->position(value_id(id)) : SparseSet::absent;
  if (position != SparseSet::absent) values_->erase(value_id(id), position);
}

void Relation::reorder(std::span<const Entity> sources) {
  std::vector<std::uint64_t> sequences(sources.size());
  const auto link_of = [&](Entity source) { return list(source, LinkEnd::source).first; };
  std::ranges::transform(sources, sequences.begin(), [&](Entity source) { return links_[link_of(source)].sequence; });
  std::ranges::sort(sequences);
  ++edits_;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const std::uint32_t id = link_of(sources[i]);
    append(id, {.ends = take_off(lists_, id).ends, .sequence = sequences[i]}, lists_);
  }
}

void Relation::reserve_dormant(Entity source, Entity target) {
  for (Lists* lists : {&lists_, &dormant_lists_}) {
    (*lists)[side(LinkEnd::source)].at(source.index());
    (*lists)[side(LinkEnd::target)].at(target.index());
  }
}

void Relation::make_dormant(std::uint32_t id) noexcept {
  ++edits_;
  Link link = take_off(lists_, id);
  link.sequence |= Link::dormant;
  append(id, link, dormant_lists_);
  ++dormant_;
}

void Relation::wake(std::span<std::uint32_t> ids) noexcept {
  ++edits_;
  dormant_ -= ids.size();
  for (const std::uint32_t id : ids) take_off(dormant_lists_, id).sequence &= ~Link::dormant;
  for (std::size_t end = 0; end < 2; ++end) {
    // Newest first, so that each list is walked once, from its end.
    std::ranges::sort(ids, std::greater{},
                      [&](std::uint32_t id) { return std::pair(links_[id].ends[end], links_[id].sequence); });
    std::uint32_t next = 0;
    for (const std::uint32_t id : ids) {
      Link& link = edit(id);
      List& list = lists_[end][link.ends[end].index()];
      if (links_[next].ends[end] != link.ends[end]) next = 0;
      std::uint32_t previous = next != 0 ? links_[next].previous[end] : list.last;
      while (links_[previous].sequence > link.sequence) next = std::exchange(previous, links_[previous].previous[end]);
      link.previous[end] = previous;
      link.next[end] = next;
      (previous != 0 ? edit(previous).next[end] : list.first) = id;
      (next != 0 ? edit(next).previous[end] : list.last) = id;
      ++list.count;
      next = id;
    }
  }
}

void Relation::note_detached(std::size_t count) noexcept {
  for (Lists* lists : {&lists_, &dormant_lists_}) {
    for (SparseArray<List>& of_end : *lists)
      of_end.note_unused(count, [](const List& list) { return list.count == 0; });
  }
}

void Relation::unlink_dormant() noexcept {
  for (std::uint32_t id = 1; dormant_ != 0; ++id) {
    if (links_[id].is_dormant()) unlink(id);
  }
}

std::size_t Relation::heap_bytes() const noexcept {
  return sizeof(Relation) + bytes_of(links_) + bytes_of(versions_) + by_ends_.bytes() +
         (steps_in_path_ * sizeof(std::uint32_t)) + lists_[0].directory_bytes() + lists_[1].directory_bytes();
}

Relation& Relations::enlist(const Component& tag) {
  std::unique_ptr<Relation>& relation = by_index_[tag.index];
  if (!relation)
    relation = std::make_unique<Relation>(tag, memory_, cascade_path_, tag.size != 0 ? &values.ensure(tag) : nullptr);
  if (std::ranges::count(in_order_, relation.get()) == 0) in_order_.push_back(relation.get());
  return *relation;
}

}  // namespace quire::detail
