// Blocks: a world's values where they lie, whether in pages or in pools. None of these calls runs hooks, checks a
// system's access or fetches from a ValueSource.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "core/base/memory.hpp"
#include "core/base/support.hpp"
#include "core/types/registry/registry.hpp"
#include "quire/core/world.hpp"

namespace quire::detail {

/// Up to max_page_rows rows of one component: a page, or that much of a pool. Good until the next structural change.
struct Block {
  /// Which of the 64 rows from `row`, a multiple of 64, have a value.
  [[nodiscard]] std::uint64_t present_word(std::uint32_t row) const noexcept {
    if (row >= used) return 0;
    return present != nullptr ? present[row / 64] : bit_range(0, std::min(used - row, 64U));
  }
  /// Calls `visit(first, count)` for each run of rows that have a value.
  template <class F>
  void for_each_run(F&& visit) const {
    if (present != nullptr) {
      for_each_bit_run(present, used, visit);
    } else if (used != 0) {
      visit(std::uint32_t{0}, used);
    }
  }

  /// The most rows that it can come to have. 0 if there is no such block.
  std::uint32_t capacity = 0;
  /// No row from here on has a value.
  std::uint32_t used = 0;
  const Entity* ids = nullptr;
  const std::byte* values = nullptr;
  /// A bit for each row that has a value. Null if all the used ones do.
  const std::uint64_t* present = nullptr;
  // For a BlockCursor.
  std::uint32_t chunks = 0;
  const std::uint64_t* row_versions = nullptr;
  const std::uint64_t* value_versions = nullptr;
};

/// One above the number of a component's last block. A null component stands for the rows of the pages themselves.
[[nodiscard]] std::uint32_t block_limit(const Core& core, const Component* component) noexcept;
/// An empty Block if there is none of that number.
[[nodiscard]] Block block_at(const Core& core, const Component* component, std::uint32_t number) noexcept;
/// Calls `visit(component, block)` for a page's own rows, with a null component, and then for each of its columns. It
/// does nothing if there is no such page.
void for_each_block_of_page(const Core& core, std::uint32_t page,
                            FunctionRef<void(const Component*, const Block&)> visit);
/// The block and the row of a live entity's value, which it has. With a null component, those of the entity itself.
[[nodiscard]] Location locate(const Core& core, Entity entity, const Component* component) noexcept;

/// Pages that are visited one after the other, and in which the same paged components are on every row.
struct PageGroup {
  std::vector<const Component*> components;
  /// The components that only some of the rows have.
  std::vector<const Component*> partial{};
  /// The numbers of their blocks.
  std::vector<std::uint32_t> pages{};
  std::size_t rows = 0;
};
/// Every page that has a row, in the order in which queries visit them.
[[nodiscard]] std::vector<PageGroup> page_groups(const Core& core);

/// Each set of paged components, by index, that rows of a page have, and how many have it.
[[nodiscard]] std::map<std::vector<const Component*>, std::size_t> archetypes_in_page(const Core& core,
                                                                                      std::uint32_t page);

/// One pool, whole. Good until the next structural change.
struct PoolView {
  const Component* component = nullptr;
  std::span<const Entity> ids{};
  const std::byte* values = nullptr;
};
/// An empty view if the world has no such pool.
[[nodiscard]] PoolView pool_of(const Core& core, const Component& component) noexcept;
/// In the order first used.
[[nodiscard]] TempVector<PoolView> pools_of(const Core& core);
/// The components of the group that a pool is in, its own among them. Empty if it is in none.
[[nodiscard]] std::vector<const Component*> group_of(const Core& core, const Component& component);

/// Null if the entity is dead or lacks the component.
[[nodiscard]] const void* find_value(const Core& core, Entity entity, const Component& component) noexcept;
/// An entity's value, counted as changed, or null. `own_version` is 0, or that of the change reader that is writing.
void* write_value(Core& core, Entity entity, const Component& component, std::uint64_t own_version = 0) noexcept;
/// Counts as changed the value of a live entity and those after it in its block, `count` in all.
void note_written(Core& core, Entity first, std::size_t count, const Component& component,
                  std::uint64_t own_version = 0) noexcept;
/// Calls `visit(component)` for all that a live entity has. Without `pooled`, the pools are not asked.
void for_each_component(const Core& core, Entity entity, FunctionRef<void(const Component&)> visit, bool pooled = true);
/// Null if the world has no such resource.
[[nodiscard]] void* find_resource(const Core& core, const Component& component) noexcept;
/// The types of the resources that are set, in the order first set.
[[nodiscard]] const std::vector<const Component*>& resource_types(const Core& core) noexcept;

/// A failure if the query belongs to another world.
void check_same_world(const Core& core, const QueryHandle& query);
/// The runs of a query's terms. Its cursors, link filters and order have no say. Good until the next structural change.
[[nodiscard]] Runs runs_of(const QueryHandle& query);
/// A query of other terms, in the same world and domains, with no cursors, link filters or order.
[[nodiscard]] QueryHandle with_terms(const QueryHandle& query, std::span<const Term> terms);
/// What the world keeps for all the queries of these terms: an address that tells them from others, and its size.
[[nodiscard]] std::pair<const void*, std::size_t> shared_memory_of(const QueryHandle& query);
/// What a query with a cursor, a link filter or an order has kept from its last count.
[[nodiscard]] std::size_t own_memory_of(const QueryHandle& query) noexcept;

}  // namespace quire::detail
