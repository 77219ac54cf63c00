#pragma once

#include <span>

#include "core/access/arrangement.hpp"
#include "core/world/core.hpp"

namespace quire::detail {

/// Moves the rows of a world that nothing observes into the pages of an arrangement, which may be from anywhere. `ids`
/// are all of its entities, in the order of visits. An error if they do not fit.
Result<void> arrange_pages(Core& core, std::span<const Entity> ids, const WorldArrangement& arrangement);

/// The orders of pools and relations, and what is left to pack, for a world that adopts arranged pages.
class ArrangedLists {
 public:
  /// Takes the memory that commit needs.
  ArrangedLists(Core& core, const WorldArrangement& arrangement);
  void commit() noexcept;

 private:
  Core& core_;
  const WorldArrangement& arrangement_;
  std::vector<SparseSet*> pools_;
  std::vector<Relation*> relations_;
};

}  // namespace quire::detail
