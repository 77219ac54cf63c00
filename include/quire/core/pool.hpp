// Direct access to pooled components.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "quire/core/component.hpp"
#include "quire/core/detail/compiler.hpp"
#include "quire/core/detail/function.hpp"
#include "quire/core/detail/world_view.hpp"
#include "quire/core/query.hpp"

namespace quire {
namespace detail {

using EntityLess = FunctionRef<bool(Entity, Entity)>;

}  // namespace detail

/// The entities that have one pooled component, and their values: entry i of each belongs together. Disabled
/// entities are included. The spans are good until the pool or its group gains or loses an entity, is sorted, or
/// maintain() runs. The pool itself stays current, and is empty once its world is gone.
class UntypedPool {
 public:
  UntypedPool(std::shared_ptr<detail::Anchor> anchor, ComponentId component) noexcept
      : anchor_(std::move(anchor)), component_(component) {}

  [[nodiscard]] ComponentId component() const noexcept { return component_; }
  [[nodiscard]] std::size_t size() const { return entities().size(); }
  [[nodiscard]] bool empty() const { return entities().empty(); }
  [[nodiscard]] bool contains(Entity entity) const { return find(entity) != nullptr; }
  [[nodiscard, QUIRE_DETAIL_IN_WORLD]] std::span<const Entity> entities() const;
  /// The first of size() packed values.
  [[nodiscard]] const void* data() const;

 protected:
  [[nodiscard]] const void* find(Entity entity) const;
  [[nodiscard]] void* data_for_write() const;
  /// With `group_only`, leaves alone the entities that are not in the pool's group.
  void sort_entities(detail::EntityLess less, bool group_only) const;
  [[nodiscard]] std::size_t group_size() const;

 private:
  template <class... Ts>
  friend class Group;
  friend class UntypedGroup;
  friend class World;

  std::shared_ptr<detail::Anchor> anchor_;
  ComponentId component_;
};

/// A typed pool. `Pool<const T>` only reads.
template <class T>
class Pool : public UntypedPool {
 public:
  explicit Pool(UntypedPool pool) noexcept : UntypedPool(std::move(pool)) {}

  /// Through a `Pool<T>`, this counts as a change to every value.
  [[nodiscard, QUIRE_DETAIL_IN_WORLD]] std::span<T> values() const {
    static_assert(!detail::is_tag<std::remove_const_t<T>>, "quire: a tag has no values. Use entities()");
    if constexpr (std::is_const_v<T>) {
      return {static_cast<T*>(data()), size()};
    } else {
      return {static_cast<T*>(data_for_write()), size()};
    }
  }

  /// Sorts by `less(const T&, const T&)`, keeping the order of equal values; no value counts as changed. In a grouped
  /// pool the members stay first, sorted among themselves, and the other pools follow. Inside a loop it is a failure.
  template <class Less>
  void sort(Less less) const {
    static_assert(!std::is_const_v<T>, "quire: sorting moves values. Use world.pool<T>(), without const");
    sort_entities(
        [&](Entity a, Entity b) { return less(*static_cast<const T*>(find(a)), *static_cast<const T*>(find(b))); },
        false);
  }
};

/// Pools that are kept aligned: the first size() entries of each are the entities that have them all, in one order.
/// A group lasts as long as its world.
class UntypedGroup {
 public:
  explicit UntypedGroup(UntypedPool first) noexcept : first_(std::move(first)) {}

  [[nodiscard]] std::size_t size() const { return first_.group_size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard, QUIRE_DETAIL_IN_WORLD]] std::span<const Entity> entities() const {
    return first_.entities().first(size());
  }

  /// Sorts the members by `less(Entity, Entity)`, keeping the order of equal ones. Inside a loop it is a failure.
  void sort(detail::EntityLess less) const { first_.sort_entities(less, true); }

 protected:
  [[nodiscard]] UntypedPool pool(ComponentId component) const { return {first_.anchor_, component}; }

 private:
  UntypedPool first_;
};

/// A typed group. A const member of Ts is only read.
template <class... Ts>
class Group : public UntypedGroup {
 public:
  Group(UntypedGroup group, Query<Ts...> query) noexcept : UntypedGroup(std::move(group)), query_(std::move(query)) {}

  /// each and each_run run the query of Ts, which visits the members in the group's order and skips Disabled ones.
  template <class F>
  void each(F&& callback) const {
    query_.each(std::forward<F>(callback));
  }
  template <class F>
  void each_run(F&& callback) const {
    query_.each_run(std::forward<F>(callback));
  }
  [[nodiscard]] auto begin() const { return query_.begin(); }
  [[nodiscard]] auto end() const noexcept { return query_.end(); }
  [[nodiscard]] const Query<Ts...>& query() const noexcept { return query_; }

  /// Sorts the members by `less(const Key&, const Key&)`, where Key is one of Ts.
  template <class Key, class Less>
  void sort_by(Less less) const {
    static_assert((std::is_same_v<const Key, const Ts> || ...), "quire: sort_by takes one of the group's components");
    const UntypedPool keys = pool(ComponentId::of<Key>());
    sort([&](Entity a, Entity b) {
      return less(*static_cast<const Key*>(keys.find(a)), *static_cast<const Key*>(keys.find(b)));
    });
  }

 private:
  Query<Ts...> query_;
};

}  // namespace quire
