#include "core/query/plan_cache.hpp"

#include <algorithm>

#include "core/observe/observed_stores.hpp"
#include "core/query/ghosts.hpp"

namespace quire::detail {

const std::shared_ptr<Plan>& PlanCache::find(std::span<const Term> terms, const DomainFilters& domains) {
  std::uint64_t hash = domains.size();
  for (const Term& term : terms) {
    const Component& component = component_of(term.component);
    stores_.plugins.check(component);
    hash = (hash * 1000003) + (std::uint64_t{component.index} * 16) + static_cast<std::uint64_t>(term.kind);
  }
  for (const std::vector<Domain>& filter : domains) {
    for (const Domain& domain : filter) hash = (hash * 1000003) + std::hash<std::string_view>()(domain.name());
  }
  const auto search = [&]() -> const std::shared_ptr<Plan>* {
    const auto [first, last] = by_hash_.equal_range(hash);
    for (auto entry = first; entry != last; ++entry) {
      if (std::ranges::equal(entry->second->terms(), terms) && entry->second->domains() == domains)
        return &entry->second;
    }
    return nullptr;
  };
  std::unique_lock lock(stores_.mutex);
  if (const std::shared_ptr<Plan>* known = search()) return *known;
  // The registry's lock comes before this one.
  lock.unlock();
  const ComponentId ghost = ghost_type();
  lock.lock();
  const std::shared_ptr<Plan>* known = search();
  return known != nullptr ? *known : enrol(make_lasting<Plan>(stores_, terms, domains, ghost), hash);
}

[[gnu::noinline]] const std::shared_ptr<Plan>& PlanCache::find_and_remember(
    std::span<const Term> terms, std::atomic<const std::shared_ptr<Plan>*>& slot) {
  const std::shared_ptr<Plan>& plan = find(terms, {});
  plan->found_by.store(terms.data(), std::memory_order_relaxed);
  slot.store(&plan, std::memory_order_release);
  return plan;
}

const std::shared_ptr<Plan>& PlanCache::enrol(const std::shared_ptr<Plan>& made, std::uint64_t hash) {
  Plan* plan = made.get();
  for (const Term& term : plan->terms()) {
    std::atomic<std::uint32_t>* count =
        term.component == ComponentId::of<Name>() ? &name_writers_ : writers_.get(term.component.index());
    if (term.writes() && count != nullptr) plan->writer_counts.push_back(count);
  }
  TempVector<const Component*> awaited;
  TempVector<SparseSet*> pools;
  if (plan->domains().empty()) {
    for (const Term& term : plan->terms()) {
      const Component& component = term.component.component()->as_filter();
      if (!component.pooled || term.kind == TermKind::via) continue;
      if (SparseSet* pool = stores_.pools.find(component)) {
        if (std::ranges::count(pools, pool) == 0) pools.push_back(pool);
      } else if (std::ranges::count(awaited, &component) == 0) {
        awaited.push_back(&component);
        make_room(waiting_[component.index]);
      }
    }
  } else {
    pools.assign(stores_.pools.all().begin(), stores_.pools.all().end());
    make_room(with_domains_);
  }

  OnExit undo([&] { plan->withdraw(); });
  for (SparseSet* pool : pools) {
    plan->make_room_for_pool(pool->component());
    make_room(pool->dependents().stale_flags);
    plan->add_pool(*pool);
  }
  const std::shared_ptr<Plan>& kept = by_hash_.emplace(hash, made)->second;
  undo.dismiss();
  for (const Component* component : awaited) waiting_[component->index].push_back(plan);
  if (!plan->domains().empty()) with_domains_.push_back(plan);
  return kept;
}

const std::atomic<std::uint32_t>& PlanCache::count_writers(const Component& component) {
  if (component.id() == ComponentId::of<Name>()) return name_writers_;
  const std::scoped_lock lock(stores_.mutex);
  if (const std::atomic<std::uint32_t>* known = writers_.get(component.index)) return *known;
  TempVector<Plan*> writing;
  for (const auto& [hash, plan] : by_hash_) {
    const auto writes = [&](const Term& term) { return term.writes() && term.component == component.id(); };
    if (std::ranges::any_of(plan->terms(), writes)) make_room(writing.emplace_back(plan.get())->writer_counts);
  }
  auto made = std::make_unique<std::atomic<std::uint32_t>>(0);
  std::atomic<std::uint32_t>& count = *(writers_[component.index] = std::move(made));
  for (Plan* plan : writing) plan->writer_counts.push_back(&count);
  return count;
}

void PlanCache::pool_made(SparseSet& pool) {
  std::vector<Plan*>* waiting = waiting_.find(pool.component().index);
  TempVector<Plan*> concerned;
  concerned.assign(with_domains_.begin(), with_domains_.end());
  if (waiting != nullptr) concerned.insert(concerned.end(), waiting->begin(), waiting->end());
  make_room(pool.dependents().stale_flags, concerned.size());
  for (Plan* plan : concerned) plan->make_room_for_pool(pool.component());
  for (Plan* plan : concerned) plan->add_pool(pool);
  if (waiting != nullptr) *waiting = {};
}

void PlanCache::detach() noexcept {
  for (const auto& [hash, plan] : by_hash_) plan->detach();
}

std::size_t PlanCache::heap_bytes() const noexcept {
  std::size_t bytes = waiting_.bytes() + bytes_of(with_domains_);
  for (const auto& [hash, plan] : by_hash_) bytes += plan->bytes();
  return bytes;
}

}  // namespace quire::detail
