#include "core/access/blocks.hpp"

#include <algorithm>

#include "core/query/query_state.hpp"
#include "core/world/core.hpp"

namespace quire::detail {
namespace {

PoolView view_of(const SparseSet& pool) noexcept {
  return {&pool.component(), {pool.ids(), pool.size()}, pool.value(0)};
}

Block block_of_pool(const SparseSet* pool, std::uint32_t number) noexcept {
  const std::uint32_t first = location_of(number, 0);
  if (pool == nullptr || first >= pool->size()) return {};
  const std::uint32_t used = std::min(pool->size() - first, max_page_rows);
  const std::uint64_t* versions = pool->versions() + (first / chunk_rows);
  return {max_page_rows, used, pool->ids() + first, pool->value(first), nullptr, chunks_for(used), versions, versions};
}

Block block_of_page(const Page& page, const Column* column) noexcept {
  const std::uint64_t* present = page.count != page.used ? page.live : nullptr;
  Block block{page.capacity, page.used, page.ids, nullptr, present, page.chunks(), page.versions, page.versions};
  if (column == nullptr) return block;
  block.values = column->data;
  block.value_versions = page.versions_of(*column);
  if (column->mask != nullptr) block.present = column->mask;
  return block;
}

}  // namespace

std::uint32_t block_limit(const Core& core, const Component* component) noexcept {
  if (component == nullptr || !component->pooled) return core.pages.limit();
  return page_of(static_cast<std::uint32_t>(pool_of(core, *component).ids.size()) + max_page_rows - 1);
}

Block block_at(const Core& core, const Component* component, std::uint32_t number) noexcept {
  if (component != nullptr && component->pooled) return block_of_pool(core.pools.find(*component), number);
  if (number == 0 || number >= core.pages.limit() || core.pages[number].archetype == nullptr) return {};
  const Page& page = core.pages[number];
  if (component == nullptr) return block_of_page(page, nullptr);
  const Column* column = core.pages.column(number, *component);
  return column != nullptr ? block_of_page(page, column) : Block{};
}

void for_each_block_of_page(const Core& core, std::uint32_t page,
                            FunctionRef<void(const Component*, const Block&)> visit) {
  const Page& found = core.pages[page];
  if (found.archetype == nullptr) return;
  visit(nullptr, block_of_page(found, nullptr));
  for (const Column& column : found.all_columns()) visit(&column.component(), block_of_page(found, &column));
}

Location locate(const Core& core, Entity entity, const Component* component) noexcept {
  return component != nullptr ? core.location(entity, *component) : core.entities[entity].location;
}

std::vector<PageGroup> page_groups(const Core& core) {
  std::vector<PageGroup> groups;
  std::vector<const Component*> whole;
  for (const std::uint32_t id : core.pages.in_order()) {
    const Page& page = core.pages[id];
    if (page.count == 0) continue;
    whole.clear();
    for (const Column& column : page.all_columns()) {
      if (page.count_with(column) == page.count) whole.push_back(&column.component());
    }
    if (page.masks != 0) std::ranges::sort(whole, {}, &Component::index);
    if (groups.empty() || groups.back().components != whole) groups.push_back({whole});
    PageGroup& group = groups.back();
    group.pages.push_back(id);
    group.rows += page.count;
    for (const Column& column : page.all_columns()) {
      const bool is_partial = page.count_with(column) != 0 && page.count_with(column) != page.count;
      if (is_partial && std::ranges::count(group.partial, &column.component()) == 0)
        group.partial.push_back(&column.component());
    }
  }
  return groups;
}

PoolView pool_of(const Core& core, const Component& component) noexcept {
  const SparseSet* pool = core.pools.find(component);
  return pool != nullptr ? view_of(*pool) : PoolView{&component};
}

TempVector<PoolView> pools_of(const Core& core) {
  TempVector<PoolView> views;
  views.reserve(core.pools.all().size());
  for (const SparseSet* pool : core.pools.all()) views.push_back(view_of(*pool));
  return views;
}

std::vector<const Component*> group_of(const Core& core, const Component& component) {
  std::vector<const Component*> components;
  if (const SparseSet* pool = core.pools.find(component); pool != nullptr && pool->group() != nullptr) {
    for (const SparseSet* member : pool->group()->pools) components.push_back(&member->component());
  }
  return components;
}

const void* find_value(const Core& core, Entity entity, const Component& component) noexcept {
  return core.find(entity, component);
}

void* find_resource(const Core& core, const Component& component) noexcept { return core.resources.find(component); }

void* write_value(Core& core, Entity entity, const Component& component, std::uint64_t own_version) noexcept {
  return core.write(entity, component, own_version);
}

void note_written(Core& core, Entity first, std::size_t count, const Component& component,
                  std::uint64_t own_version) noexcept {
  core.write_run(first, static_cast<std::uint32_t>(count), component, own_version);
}

void for_each_component(const Core& core, Entity entity, FunctionRef<void(const Component&)> visit, bool pooled) {
  pooled ? core.for_each_component(entity, visit) : core.for_each_paged(entity, visit);
}

const std::vector<const Component*>& resource_types(const Core& core) noexcept { return core.resources.all(); }

void check_same_world(const Core& core, const QueryHandle& query) { plan_of(core, query); }

Runs runs_of(const QueryHandle& query) { return query.plan().runs(); }

QueryHandle with_terms(const QueryHandle& query, std::span<const Term> terms) {
  QueryHandle made(query.core(), terms);
  for (const std::vector<Domain>& domains : query.plan().domains()) made = made.in_domains(domains);
  return made;
}

std::pair<const void*, std::size_t> shared_memory_of(const QueryHandle& query) {
  const std::scoped_lock lock(query.core().mutex);  // another system may be rebuilding the runs
  return {&query.plan(), query.plan().bytes()};
}

std::size_t own_memory_of(const QueryHandle& query) noexcept {
  return query.state() != nullptr ? query.state()->spare_runs.bytes() : 0;
}

}  // namespace quire::detail
