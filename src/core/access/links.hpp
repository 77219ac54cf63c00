// Blocks: a world's links.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/access/change_feed.hpp"
#include "core/types/registry/registry.hpp"
#include "quire/core/world.hpp"

namespace quire::detail {

class Relation;

struct LinkEnds {
  Entity source;
  Entity target;
};

/// Reads the links of one relation. Its calls take live entities. Good until the next structural change.
class LinkView {
 public:
  LinkView(const Core& core, const Component& tag) noexcept;

  /// How many links the entity is that end of.
  [[nodiscard]] std::size_t count(Entity entity, LinkEnd end) const noexcept;
  /// The other end of the first link that the entity is that end of, or null.
  [[nodiscard]] Entity first(Entity entity, LinkEnd end) const noexcept;
  [[nodiscard]] Entity last(Entity entity, LinkEnd end) const noexcept;
  /// Calls `visit(other end)` for the links that the entity is that end of, until it returns false. It starts at the
  /// link with `from`, if there is one.
  void scan(Entity entity, LinkEnd end, FunctionRef<bool(Entity)> visit, Entity from = {}) const;
  template <class F>
  void for_each(Entity entity, LinkEnd end, F&& visit) const {
    scan(entity, end, [&](Entity other) { return visit(other), true; });
  }
  /// The value on a link, or null if there is none. Either end may be detached.
  [[nodiscard]] const void* value(Entity source, Entity target) const noexcept;
  /// Every link, those with a detached end too, oldest first. Making them again in this order gives each entity the
  /// same order of links. A symmetric link is there in both directions.
  [[nodiscard]] std::vector<LinkEnds> in_order() const;
  /// Calls `visit(link, value)` for every link between live entities, in no particular order.
  void for_each_link(FunctionRef<void(LinkEnds, const void*)> visit) const;
  /// The links lie in this many chunks.
  [[nodiscard]] std::uint32_t chunks() const noexcept;
  /// As for_each_link, for one chunk.
  void for_each_link_in(std::uint32_t chunk, FunctionRef<void(LinkEnds, const void*)> visit) const;
  /// Visits, perhaps more than once, each chunk in which a link may have come or gone since edits() was `edits`, or a
  /// value may have been written since the cursor last moved.
  void for_each_changed_chunk(std::uint64_t edits, const BlockCursor& cursor,
                              FunctionRef<void(std::uint32_t)> visit) const;
  /// A number for a link that is there. A target's sources are in the order of these.
  [[nodiscard]] std::uint64_t sequence(LinkEnds link) const noexcept;
  /// It has no link, not even one with a detached end.
  [[nodiscard]] bool empty() const noexcept;
  /// Rises whenever a link is made or broken.
  [[nodiscard]] std::uint64_t edits() const noexcept;
  [[nodiscard]] std::size_t bytes() const noexcept;

 private:
  /// Null if the world has never had such a link.
  const Relation* relation_;
};

/// Puts all of a target's sources in this order, and runs no hook. The relation is exclusive and not symmetric, so no
/// other order depends on it.
void reorder_sources(Core& core, const Component& tag, std::span<const Entity> sources);

/// The tags of the relations that the world has used, in the order first used.
[[nodiscard]] std::vector<const Component*> relation_tags(const Core& core);

/// Orders the sources of each target by their keys, and leaves the order of each source's targets. It runs no hooks,
/// and counts as no change. The relation has been used, and the world is not busy.
void sort_sources(Core& core, const Component& tag, FunctionRef<std::uint64_t(Entity)> key_of);

}  // namespace quire::detail
