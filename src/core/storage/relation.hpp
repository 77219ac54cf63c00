#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/base/id_map.hpp"
#include "core/base/sparse_array.hpp"
#include "core/storage/link_index.hpp"
#include "core/storage/pool_store.hpp"
#include "core/types/registry/registry.hpp"
#include "quire/core/links.hpp"

namespace quire::detail {

constexpr std::size_t side(LinkEnd end) noexcept { return static_cast<std::size_t>(end); }
constexpr LinkEnd opposite(LinkEnd end) noexcept { return end == LinkEnd::source ? LinkEnd::target : LinkEnd::source; }

/// The indices of the entities that a cascade has entered and not yet despawned. It has room for a step along every
/// cascading link, so that a cascade cannot run out of memory halfway.
using CascadePath = std::vector<std::uint32_t>;

/// The links of one relation. Each is on two doubly linked lists, its source's and its target's, so that adding,
/// finding and removing one take constant time. It does not know which entities are alive.
///
/// A link with a detached end is dormant. It keeps its slot, its value and its age, and is on a second pair of lists,
/// which only the calls that say so look at.
class Relation {
 public:
  using Link = detail::Link;

  struct List {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::uint32_t count = 0;
  };

  /// `values` is null for a tag.
  Relation(const Component& tag, std::pmr::memory_resource& memory, CascadePath& path, SparseSet* values);

  [[nodiscard]] const Component& tag() const noexcept { return tag_; }
  /// Related<R>, which the sources have.
  [[nodiscard]] const Component& marker() const noexcept { return marker_; }
  [[nodiscard]] const Link& operator[](std::uint32_t link) const noexcept { return links_[link]; }
  /// The links of which a live entity is that end.
  [[nodiscard]] List list(Entity entity, LinkEnd end) const noexcept { return lists_[side(end)].get(entity.index()); }
  /// The other end of the first of those, or null.
  [[nodiscard]] Entity first(Entity entity, LinkEnd end) const noexcept {
    return links_[list(entity, end).first].ends[side(opposite(end))];
  }
  /// 0 if there is no such link.
  [[nodiscard]] std::uint32_t find(Entity source, Entity target) const noexcept {
    if (!tag_.attributes.exclusive) return by_ends_.find(key(source, target), KeyOf{*this});
    const std::uint32_t link = list(source, LinkEnd::source).first;
    return links_[link].ends[side(LinkEnd::target)] == target ? link : 0;
  }

  /// As find, for ends that may be detached.
  [[nodiscard]] std::uint32_t find_even_if_dormant(Entity source, Entity target) const noexcept;

  /// The values of the links, each under value_id of its slot. Null for a tag.
  [[nodiscard]] SparseSet* values() const noexcept { return values_; }
  [[nodiscard]] static Entity value_id(std::uint32_t link) noexcept { return Entity::from_bits(link); }
  /// Where a link's value is in values(). Of the two directions of a symmetric link, only one holds it.
  [[nodiscard]] std::uint32_t value_position(std::uint32_t link) const noexcept;
  [[nodiscard]] std::byte* value(std::uint32_t link) const noexcept {
    return values_ != nullptr ? values_->value(value_position(link)) : tag_bytes();
  }

  /// Calls `visit(other end)` for each link of which `entity` is that end.
  template <class F>
  void for_each(Entity entity, LinkEnd end, F&& visit) const {
    for (std::uint32_t link = list(entity, end).first; link != 0; link = links_[link].next[side(end)]) {
      visit(links_[link].ends[side(opposite(end))]);
    }
  }

  /// Takes the memory that linking these two needs.
  void reserve(Entity source, Entity target) {
    lists_[side(LinkEnd::source)].at(source.index());
    lists_[side(LinkEnd::target)].at(target.index());
    if (free_link_ == 0) reserve_slots(links_.size() + 1);
  }

  /// Does as reserve, for both directions of a symmetric link and for its value too.
  void reserve_with_value(Entity source, Entity target);
  /// Returns its slot.
  std::uint32_t link(Entity source, Entity target) noexcept {
    std::uint32_t id = free_link_;
    if (id != 0) {
      free_link_ = links_[id].next[0];
    } else {
      id = static_cast<std::uint32_t>(links_.size());
      links_.emplace_back();
    }
    ++edits_;
    append(id, {.ends = {source, target}, .sequence = edits_}, lists_);
    if (!tag_.attributes.exclusive) by_ends_.insert(id, KeyOf{*this});
    return id;
  }
  /// The link may be dormant.
  void unlink(std::uint32_t id) noexcept {
    values_ != nullptr || links_[id].is_dormant() ? unlink_unusual(id) : unlink_from(lists_, id);
  }

  /// Puts all the links of one target in the order of these sources, each of which has no other.
  void reorder(std::span<const Entity> sources);

  [[nodiscard]] bool has_dormant() const noexcept { return dormant_ != 0; }
  /// The dormant links of which an entity is that end, in no particular order.
  [[nodiscard]] List dormant_list(Entity entity, LinkEnd end) const noexcept {
    return dormant_lists_[side(end)].get(entity.index());
  }
  /// Takes the memory that making a link between these two dormant needs, and that waking it does.
  void reserve_dormant(Entity source, Entity target);
  void make_dormant(std::uint32_t id) noexcept;
  /// Puts dormant links back in their places among the others. It reorders `ids`.
  void wake(std::span<std::uint32_t> ids) noexcept;
  void unlink_dormant() noexcept;
  /// That many entities have been detached, so the memory of their lists may be freed.
  void note_detached(std::size_t count) noexcept;

  [[nodiscard]] bool would_cycle(Entity source, Entity target) const {
    return source == target || (list(source, LinkEnd::target).count != 0 && leads_to(target, source));
  }
  /// The slot of every link, dormant ones too, oldest first. Linking them again in this order gives the same lists.
  [[nodiscard]] std::vector<std::uint32_t> in_order() const;
  /// Rises with every change.
  [[nodiscard]] const std::uint64_t& edits() const noexcept { return edits_; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept;

  // For copying the links, and for putting a copy back. The entities' lists follow from the slots.

  /// What must change for the slots to be those of a copy.
  struct Rewrite {
    std::vector<std::pair<std::uint32_t, Link>> slots{};
    std::uint32_t slot_count = 1;
    std::uint32_t free_slot = 0;
    /// No link of the copy has a higher sequence.
    std::uint64_t edits = 0;
  };

  /// Every link and every free slot.
  [[nodiscard]] const std::vector<Link>& slots() const noexcept { return links_; }
  [[nodiscard]] std::uint32_t free_slot() const noexcept { return free_link_; }
  /// For each chunk of the slots, edits() when it was last written.
  [[nodiscard]] const std::uint64_t* versions() const noexcept { return versions_.data(); }
  void reserve(const Rewrite& rewrite);
  void apply(const Rewrite& rewrite) noexcept;
  void reserve_to_adopt(const Relation& other) { reserve_path(other.links_.capacity()); }
  /// Takes the links of a relation that has the same memory resource. This one has none.
  void adopt(Relation& other) noexcept;

 private:
  using Lists = std::array<SparseArray<List>, 2>;

  [[nodiscard]] Lists& lists_of(const Link& link) noexcept { return link.is_dormant() ? dormant_lists_ : lists_; }
  void append(std::uint32_t id, Link made, Lists& lists) noexcept {
    made.next = {};
    for (std::size_t end = 0; end < 2; ++end) {
      List& list = lists[end][made.ends[end].index()];
      made.previous[end] = std::exchange(list.last, id);
      (made.previous[end] != 0 ? edit(made.previous[end]).next[end] : list.first) = id;
      ++list.count;
    }
    edit(id) = made;
  }
  void unlink_from(Lists& lists, std::uint32_t id) noexcept {
    ++edits_;
    if (!tag_.attributes.exclusive) by_ends_.erase(id, KeyOf{*this});
    take_off(lists, id) = {.next = {std::exchange(free_link_, id), 0}};
  }
  [[gnu::noinline]] void unlink_unusual(std::uint32_t id) noexcept;
  Link& take_off(Lists& lists, std::uint32_t id) noexcept {
    Link& link = edit(id);
    for (std::size_t end = 0; end < 2; ++end) {
      List& list = lists[end][link.ends[end].index()];
      const std::uint32_t previous = link.previous[end];
      const std::uint32_t next = link.next[end];
      (previous != 0 ? edit(previous).next[end] : list.first) = next;
      (next != 0 ? edit(next).previous[end] : list.last) = previous;
      --list.count;
    }
    return link;
  }

  Link& edit(std::uint32_t link) noexcept {
    versions_[link >> chunk_bits] = edits_;
    return links_[link];
  }
  /// Whether some chain of links goes from `target` to `source`.
  [[nodiscard]] bool leads_to(Entity target, Entity source) const;
  void reserve_slots(std::size_t count);
  void reserve_path(std::size_t steps);
  /// Enters a link in its ends' lists and in by_ends_, or takes it out, going by its own fields alone.
  void enter(std::uint32_t id) noexcept;
  void withdraw(std::uint32_t id) noexcept;

  static std::uint64_t key(Entity source, Entity target) noexcept {
    return (std::uint64_t{source.index()} << 24) | target.index();
  }

  struct KeyOf {
    const Relation& relation;
    std::uint64_t operator()(std::uint32_t link) const noexcept {
      return key(relation[link].ends[0], relation[link].ends[1]);
    }
  };

  const Component& tag_;
  const Component& marker_;
  std::vector<Link> links_{1};
  std::vector<std::uint64_t> versions_{0};
  std::uint32_t free_link_ = 0;
  std::uint64_t edits_ = 0;
  Lists lists_;
  Lists dormant_lists_;
  std::size_t dormant_ = 0;
  SparseSet* values_;
  /// Unused by an exclusive relation, whose sources have one link each.
  LinkIndex by_ends_;
  CascadePath& path_;
  /// How much of its room is for this relation.
  std::size_t steps_in_path_ = 0;
};

class Relations {
 public:
  Relations(std::pmr::memory_resource& memory, StorageListener& listener, const std::uint64_t& version)
      : values(memory, listener, version, PoolStore::Holds::link_values), memory_(memory) {}

  [[nodiscard]] Relation* find(const Component& tag) const noexcept { return by_index_.get(tag.index); }
  /// Finds or makes a relation, and counts it as used.
  Relation& ensure(const Component& tag) {
    // Only one that has no slots can be off the list.
    Relation* known = find(tag);
    return known != nullptr && known->slots().size() > 1 ? *known : enlist(tag);
  }
  /// Counts only these as used, in this order. The others must have no links.
  void swap_order(std::vector<Relation*>& order) noexcept { in_order_.swap(order); }
  /// In the order first used, which is also the order in which a despawn undoes their links.
  [[nodiscard]] const std::vector<Relation*>& all() const noexcept { return in_order_; }
  /// Empty between cascades.
  [[nodiscard]] CascadePath& cascade_path() noexcept { return cascade_path_; }

  /// A pool for each relation that is no tag.
  PoolStore values;

 private:
  Relation& enlist(const Component& tag);

  CascadePath cascade_path_;
  IdMap<std::unique_ptr<Relation>> by_index_;
  std::vector<Relation*> in_order_;
  std::pmr::memory_resource& memory_;
};

}  // namespace quire::detail
