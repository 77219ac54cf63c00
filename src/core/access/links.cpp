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
  for (std::uint32_t id = 1; relation_ != nullptr && id < relation_->slots().size(); ++id) {
    const Link& link = (*relation_)[id];
    if (link.is_active()) visit({link.ends[0], link.ends[1]}, relation_->value(id));
  }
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
