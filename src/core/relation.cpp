#include "core/relation.hpp"

#include <algorithm>
#include <unordered_set>

namespace quire::detail {

Relation::Relation(const Component& tag, std::pmr::memory_resource& memory)
    : tag_(tag),
      marker_(*tag.id().related().component()),
      lists_{SparseArray<List>(memory), SparseArray<List>(memory)} {}

std::uint32_t Relation::find(Entity source, Entity target) const noexcept {
  if (tag_.attributes.exclusive) {
    const std::uint32_t link = list(source, LinkEnd::source).first;
    return links_[link].ends[side(LinkEnd::target)] == target ? link : 0;
  }
  const auto found = by_ends_.find(key(source, target));
  return found != by_ends_.end() ? found->second : 0;
}

void Relation::reserve(Entity source, Entity target) {
  lists_[side(LinkEnd::source)].at(source.index());
  lists_[side(LinkEnd::target)].at(target.index());
  if (free_link_ == 0) make_room(links_);
}

void Relation::link(Entity source, Entity target) noexcept {
  std::uint32_t id = free_link_;
  if (id != 0) {
    free_link_ = links_[id].next[0];
  } else {
    id = static_cast<std::uint32_t>(links_.size());
    links_.emplace_back();
  }
  Link& link = links_[id] = {.ends = {source, target}, .sequence = ++edits_};
  for (std::size_t end = 0; end < 2; ++end) {
    List& list = lists_[end][link.ends[end].index()];
    link.previous[end] = list.last;
    (list.last != 0 ? links_[list.last].next[end] : list.first) = id;
    list.last = id;
    ++list.count;
  }
  if (!tag_.attributes.exclusive) by_ends_.emplace(key(source, target), id);
}

void Relation::unlink(std::uint32_t id) noexcept {
  Link& link = links_[id];
  for (std::size_t end = 0; end < 2; ++end) {
    List& list = lists_[end][link.ends[end].index()];
    (link.previous[end] != 0 ? links_[link.previous[end]].next[end] : list.first) = link.next[end];
    (link.next[end] != 0 ? links_[link.next[end]].previous[end] : list.last) = link.previous[end];
    --list.count;
  }
  if (!tag_.attributes.exclusive) by_ends_.erase(key(link.ends[0], link.ends[1]));
  link = {};
  link.next[0] = std::exchange(free_link_, id);
  ++edits_;
}

bool Relation::would_cycle(Entity source, Entity target) const {
  if (source == target) return true;
  if (list(source, LinkEnd::target).count == 0) return false;

  // Searches up from the target and down from the source by turns, so that it costs the smaller of the two.
  struct Search {
    LinkEnd end;
    Entity goal;
    Scratch<std::uint32_t> links{};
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

std::vector<Relation::Link> Relation::in_order() const {
  std::vector<Link> links;
  std::ranges::copy_if(links_, std::back_inserter(links), [](const Link& link) { return link.sequence != 0; });
  std::ranges::sort(links, {}, &Link::sequence);
  return links;
}

std::size_t Relation::heap_bytes() const noexcept {
  return sizeof(Relation) + bytes_of(links_) + (by_ends_.size() * 40) + lists_[0].directory_bytes() +
         lists_[1].directory_bytes();
}

Relation& Relations::ensure(const Component& tag) {
  if (Relation* relation = find(tag)) return *relation;
  make_room(in_order_);
  auto made = std::make_unique<Relation>(tag, memory_);
  return *in_order_.emplace_back((by_index_[tag.index] = std::move(made)).get());
}

}  // namespace quire::detail
