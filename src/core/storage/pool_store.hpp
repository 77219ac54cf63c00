#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/base/id_map.hpp"
#include "core/storage/sparse_set.hpp"
#include "core/storage/storage_listener.hpp"
#include "quire/core/detail/compiler.hpp"
#include "quire/core/error.hpp"
#include "quire/core/pool.hpp"

namespace quire::detail {

/// Pools whose first `size` entries are the entities that all of them have, in one order.
struct GroupData {
  std::vector<SparseSet*> pools;
  std::uint32_t size = 0;
};

/// Owns the pools, keeps their groups aligned, and keeps change logs in step with the values that move.
class PoolStore {
 public:
  /// The ids in a pool of link values are slots of links, which no query, hook or group knows of.
  enum class Holds : std::uint8_t { components, link_values };

  PoolStore(std::pmr::memory_resource& memory, StorageListener& listener, const std::uint64_t& version,
            Holds holds = Holds::components)
      : memory_(memory), listener_(listener), version_(version), holds_(holds) {}

  [[nodiscard]] SparseSet* find(const Component& component) const noexcept { return by_index_.get(component.index); }
  /// Finds the pool of a bundle's lone_pooled, more quickly when it is asked again.
  [[nodiscard]] SparseSet* find_lone(const Bundle& bundle) noexcept {
    if (recent_bundle_ != &bundle) [[unlikely]] {
      recent_ = find(*bundle.lone_pooled);
      recent_bundle_ = recent_ != nullptr ? &bundle : nullptr;
      return recent_;
    }
    if (recent_ == nullptr) QUIRE_DETAIL_UNREACHABLE();
    return recent_;
  }
  SparseSet& ensure(const Component& component) {
    SparseSet* known = find(component);
    return known != nullptr ? *known : make(component);
  }
  /// In the order made.
  [[nodiscard]] const std::vector<SparseSet*>& all() const noexcept { return in_order_; }

  /// Calls `visit(pool)` for each pool that has a live entity, in the order of all(). `visit` may erase the entity.
  template <class F>
  [[gnu::always_inline]] void for_each_holder(Entity entity, F&& visit) const {
    const std::uint64_t classes = classes_.get(entity.index());
    if (classes == 0) {
      for (SparseSet* pool : always_asked_) {
        if (pool->contains(entity)) visit(*pool);
      }
      return;
    }
    for (SparseSet* pool = next_holder(entity, classes, nullptr); pool != nullptr;
         pool = next_holder(entity, classes, pool))
      visit(*pool);
  }
  /// Comes after an entity has left every pool.
  void forget(Entity entity) noexcept {
    if (std::uint64_t* classes = classes_.find(entity.index())) *classes = 0;
  }

  /// Lists these pools first, in this order. The others keep their order.
  void list_first(std::span<SparseSet* const> pools) noexcept;
  [[nodiscard]] const std::vector<std::unique_ptr<GroupData>>& groups() const noexcept { return groups_; }

  /// Finds the group's members afresh, and moves them to the front of its pools.
  static void gather(GroupData& group) noexcept;
  /// Moves an entity that was just pushed into its pool's group, if it now belongs there.
  static void align(SparseSet& pool, Entity entity) noexcept;
  static void erase(SparseSet& pool, Entity entity) noexcept;
  /// Sorts a pool's group, and unless `group_only` the rest of the pool. If `less` throws, nothing has moved.
  static void sort(SparseSet& pool, EntityLess less, bool group_only);

  /// The group of exactly these components, which is made only if `may_make`.
  Result<GroupData*> group(std::span<const ComponentId> components, bool may_make);

  /// Ends the group of the component's pool, if there is one, so that its other pools may join a new one.
  void ungroup(const Component& component);

  /// Makes the pools that another store has, with the memory that SparseSet::adopt needs.
  void reserve_to_adopt(const PoolStore& other);

  /// Shrinks the pools that changed since the last call.
  void maintain();
  [[nodiscard]] std::size_t heap_bytes() const noexcept;

 private:
  SparseSet& make(const Component& component);
  /// The first of the pools after `after` that has the entity, or null.
  [[nodiscard]] SparseSet* next_holder(Entity entity, std::uint64_t classes, const SparseSet* after) const noexcept;

  const Bundle* recent_bundle_ = nullptr;
  SparseSet* recent_ = nullptr;
  std::pmr::memory_resource& memory_;
  IdMap<std::unique_ptr<SparseSet>> by_index_;
  std::vector<SparseSet*> in_order_;
  /// The first few that were made, in the order of in_order_. They cost an entity's arrival nothing.
  std::vector<SparseSet*> always_asked_;
  /// Each later pool is in one of 64 classes.
  std::vector<std::vector<SparseSet*>> by_class_;
  /// By index, a bit for each class in which the entity may have a value.
  SparseArray<std::uint64_t> classes_{memory_};
  std::vector<SparseSet*> changed_;
  std::vector<std::unique_ptr<GroupData>> groups_;
  /// Empty, for the handles that still point at them.
  std::vector<std::unique_ptr<GroupData>> ended_groups_;
  StorageListener& listener_;
  const std::uint64_t& version_;
  Holds holds_;
};

}  // namespace quire::detail
