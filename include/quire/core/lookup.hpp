#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "quire/core/component.hpp"
#include "quire/core/detail/record.hpp"

namespace quire {

class World;

namespace detail {

struct Core;

/// Where one component's arrays are, for every page. The world keeps it current.
struct LookupTable {
  /// No array starts at an odd address.
  static constexpr std::uintptr_t absent = 1;

  const Record* records = nullptr;
  /// Biased so that a value is at `pages[page] + location * size`.
  const std::uintptr_t* pages = nullptr;
  std::uint32_t first_index = 0;
  /// Zero sends every call down the slow path: for a pooled component, and once the world is gone.
  std::uint32_t record_count = 0;
  Core* core = nullptr;
  ComponentId component;
};

[[gnu::pure]] const void* look_up(const LookupTable& table, Entity entity) noexcept;
void* look_up_for_write(const LookupTable& table, Entity entity);

}  // namespace detail

/// Random access to one component, faster than World::get. `Lookup<const T>` reads, and `Lookup<T>` writes too.
/// It stays current through every change, and finds nothing once its world is gone.
template <class T>
class Lookup {
 public:
  /// Null if the entity is dead or lacks T. Through a `Lookup<T>` this counts as a change.
  [[nodiscard]] T* get(Entity entity) const {
    if constexpr (std::is_const_v<T>) {
      return read(entity);
    } else {
      return static_cast<T*>(detail::look_up_for_write(*table_, entity));
    }
  }

  /// Like get, but never counts as a change.
  [[nodiscard]] const T* read(Entity entity) const noexcept {
    // Loading all of these before the first branch lets the compiler lift them out of the caller's loop.
    const detail::LookupTable& table = *table_;
    const detail::Record* records = table.records;
    const std::uintptr_t* pages = table.pages;
    const std::uint32_t slot = entity.index() - table.first_index;
    if (slot >= table.record_count) [[unlikely]] {
      return static_cast<const T*>(detail::look_up(table, entity));
    }
    const detail::Record record = records[slot];
    if (!record.holds(entity)) [[unlikely]] {
      return nullptr;
    }
    const std::uintptr_t base = pages[detail::page_of(record.location)];
    if (base == detail::LookupTable::absent) return nullptr;
    constexpr std::uintptr_t size = detail::is_tag<std::remove_const_t<T>> ? 0 : sizeof(T);
    const T* value = reinterpret_cast<const T*>(base + (record.location * size));  // NOLINT(performance-no-int-to-ptr)
#ifdef __GNUC__
    if (value == nullptr) __builtin_unreachable();
#endif
    return value;
  }

  [[nodiscard]] bool contains(Entity entity) const noexcept { return read(entity) != nullptr; }

  template <class Reader>
    requires(!std::is_const_v<T> && std::is_same_v<Reader, const T>)
  operator Lookup<Reader>() const noexcept {
    return Lookup<Reader>(table_);
  }

 private:
  template <class Other>
  friend class Lookup;
  friend class World;
  explicit Lookup(std::shared_ptr<const detail::LookupTable> table) : table_(std::move(table)) {}

  std::shared_ptr<const detail::LookupTable> table_;
};

}  // namespace quire
