#include "codec/restore_externals.hpp"

#include <algorithm>

namespace quire::detail {

ExternalOwners::ExternalOwners(const Core& core, const EntityRewrite& entities) {
  std::ranges::copy_if(core.pools.all(), std::back_inserter(pools_), [](const SparseSet* pool) {
    return pool->component().attributes.external && pool->size() != 0;
  });
  if (pools_.empty()) return;
  entities.for_each_pooled([&](Entity entity, bool lives) {
    if (std::ranges::none_of(pools_, [&](const SparseSet* pool) { return pool->contains(entity); })) return;
    (lives ? survivors_ : doomed_).push_back(entity);
  });
}

void ExternalOwners::remove_from_doomed(Core& core) const {
  SmallArray<const Component*> components(pools_.size());
  for (const Entity entity : doomed_) {
    std::ranges::transform(pools_, components.begin(), [&](const SparseSet* pool) {
      return pool->contains(entity) ? &pool->component() : nullptr;
    });
    core.observers.run_hooks(HookKind::remove, entity, components);
    for (SparseSet* pool : pools_) {
      if (pool->contains(entity)) PoolStore::erase(*pool, entity);
    }
  }
}

void ExternalOwners::erase_from_doomed() const noexcept {
  for (const Entity entity : doomed_) {
    for (SparseSet* pool : pools_) {
      if (pool->contains(entity)) PoolStore::erase(*pool, entity);
    }
  }
}

void ExternalOwners::flag_survivors(Core& core) const noexcept {
  for (const Entity entity : survivors_) core.entities.flag(entity, core.entities[entity], Record::in_pools);
}

}  // namespace quire::detail
