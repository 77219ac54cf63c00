#include "core/access/links.hpp"

#include <algorithm>
#include <array>

#include "core/world/core.hpp"

namespace quire::detail {

LinkView::LinkView(const Core& core, const Component& tag) noexcept : relation_(core.relations.find(tag)) {}

std::size_t LinkView::count(Entity entity, LinkEnd end) const noexcept {
  return relation_ != nullptr ? relation_->list(entity, end).count : 0;
}

Entity LinkView::first(Entity entity, LinkEnd end) const noexcept {
  return relation_ != nullptr ? relation_->first(entity, end) : Entity{};
}

Entity LinkView::last(Entity entity, LinkEnd end) const noexcept {
  return relation_ != nullptr ? (*relation_)[relation_->list(entity, end).last].ends[side(opposite(end))] : Entity{};
}

void LinkView::scan(Entity entity, LinkEnd end, FunctionRef<bool(Entity)> visit, Entity from) const {
  if (relation_ == nullptr) return;
  const Relation& relation = *relation_;
  std::uint32_t link = 0;
  if (from) link = end == LinkEnd::source ? relation.find(entity, from) : relation.find(from, entity);
  if (link == 0) link = relation.list(entity, end).first;
  while (link != 0 && visit(relation[link].ends[side(opposite(end))])) link = relation[link].next[side(end)];
}

std::vector<LinkEnds> LinkView::in_order() const {
  std::vector<LinkEnds> links;
  if (relation_ == nullptr) return links;
  for (const std::uint32_t id : relation_->in_order())
    links.push_back({(*relation_)[id].ends[0], (*relation_)[id].ends[1]});
  return links;
}

void LinkView::for_each_link(FunctionRef<void(LinkEnds, const void*)> visit) const {
  for (std::uint32_t chunk = 0; chunk < chunks(); ++chunk) for_each_link_in(chunk, visit);
}

std::uint32_t LinkView::chunks() const noexcept {
  return relation_ != nullptr ? chunks_for(static_cast<std::uint32_t>(relation_->slots().size())) : 0;
}

void LinkView::for_each_link_in(std::uint32_t chunk, FunctionRef<void(LinkEnds, const void*)> visit) const {
  const std::size_t end = std::min<std::size_t>((chunk + 1) * chunk_rows, relation_->slots().size());
  for (std::uint32_t id = chunk * chunk_rows; id < end; ++id) {
    const Link& link = (*relation_)[id];
    if (link.is_active()) visit({link.ends[0], link.ends[1]}, relation_->value(id));
  }
}

void LinkView::for_each_changed_chunk(std::uint64_t edits, const BlockCursor& cursor,
                                      FunctionRef<void(std::uint32_t)> visit) const {
  for (std::uint32_t chunk = 0; chunk < chunks(); ++chunk) {
    if (relation_->versions()[chunk] > edits) visit(chunk);
  }
  const SparseSet* values = relation_ != nullptr ? relation_->values() : nullptr;
  if (values == nullptr) return;
  const Block all{.chunks = chunks_for(values->size()), .value_versions = values->versions()};
  for (std::uint32_t chunk = 0; chunk < all.chunks; ++chunk) {
    if (!cursor.values_changed(all, chunk)) continue;
    for (std::uint32_t at = chunk * chunk_rows; at < std::min((chunk + 1) * chunk_rows, values->size()); ++at) {
      const std::uint32_t id = values->ids()[at].index();
      const Link& link = (*relation_)[id];
      visit(id / chunk_rows);
      if (relation_->tag().attributes.symmetric) visit(relation_->find(link.ends[1], link.ends[0]) / chunk_rows);
    }
  }
}

std::uint64_t LinkView::sequence(LinkEnds link) const noexcept {
  return (*relation_)[relation_->find(link.source, link.target)].sequence;
}

const void* LinkView::value(Entity source, Entity target) const noexcept {
  const std::uint32_t link = relation_ != nullptr ? relation_->find_even_if_dormant(source, target) : 0;
  return link != 0 ? relation_->value(link) : nullptr;
}

bool LinkView::empty() const noexcept {
  return relation_ == nullptr ||
         std::ranges::none_of(relation_->slots(), [](const Link& link) { return link.sequence != 0; });
}

std::uint64_t LinkView::edits() const noexcept { return relation_ != nullptr ? relation_->edits() : 0; }
std::size_t LinkView::bytes() const noexcept { return relation_ != nullptr ? relation_->heap_bytes() : 0; }

void reorder_sources(Core& core, const Component& tag, std::span<const Entity> sources) {
  core.relations.find(tag)->reorder(sources);
}

std::vector<const Component*> relation_tags(const Core& core) {
  std::vector<const Component*> tags;
  for (const Relation* relation : core.relations.all()) tags.push_back(&relation->tag());
  return tags;
}

void sort_sources(Core& core, const Component& tag, FunctionRef<std::uint64_t(Entity)> key_of) {
  Relation& relation = *core.relations.find(tag);
  const auto key = [&](const Link& link) { return key_of(link.ends[side(LinkEnd::source)]); };
  const auto is_misplaced = [&](const Link& link) {
    const std::uint32_t next = link.next[side(LinkEnd::target)];
    return link.is_active() && next != 0 && key(relation[next]) < key(link);
  };
  if (std::ranges::none_of(relation.slots(), is_misplaced)) return;

  // Every list is in the order of its links' ages, so all links are given new ones.
  Relation::Rewrite rewrite{
      {}, static_cast<std::uint32_t>(relation.slots().size()), relation.free_slot(), relation.edits()};
  for (const std::uint32_t id : relation.in_order()) {
    if (relation[id].is_active()) rewrite.slots.emplace_back(id, Link{.ends = relation[id].ends});
  }
  std::ranges::stable_sort(rewrite.slots, {}, [&](const auto& slot) { return key(slot.second); });
  std::array<SparseArray<std::pair<std::uint32_t, Link>*>, 2> last;
  for (auto& slot : rewrite.slots) {
    auto& [id, link] = slot;
    link.sequence = ++rewrite.edits;
    for (std::size_t end = 0; end < 2; ++end) {
      auto* before = std::exchange(last[end].at(link.ends[end].index()), &slot);
      if (before == nullptr) continue;
      before->second.next[end] = id;
      link.previous[end] = before->first;
    }
  }
  relation.apply(rewrite);
}

}  // namespace quire::detail
