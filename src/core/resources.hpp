#pragma once

#include <cstdint>
#include <memory_resource>
#include <vector>

#include "core/id_map.hpp"
#include "core/registry.hpp"

namespace quire::detail {

/// At most one value of each component, apart from any entity.
class Resources {
 public:
  struct Entry {
    /// Null while there is none.
    void* value = nullptr;
    std::uint64_t version = 0;
  };

  Resources(std::pmr::memory_resource& memory, const std::uint64_t& version) : memory_(memory), version_(version) {}

  [[nodiscard]] const void* find(const Component& component) const noexcept {
    const Entry* entry = entries_.find(component.index);
    return entry != nullptr ? entry->value : nullptr;
  }
  [[nodiscard]] void* write(const Component& component) noexcept;
  void* set(const ComponentValue& value);
  bool remove(const Component& component) noexcept;
  /// Removes them all, the newest first.
  void clear() noexcept;

  /// Those that are set, in the order first set.
  [[nodiscard]] const std::vector<const Component*>& all() const noexcept { return in_order_; }

  // For copying the resources, and for putting a copy back. The caller constructs and destroys the values.

  /// For one that is set: when it was last written.
  [[nodiscard]] std::uint64_t version(const Component& component) const noexcept {
    return entries_.find(component.index)->version;
  }
  /// Raw memory for a value, which must be given to replace or to deallocate.
  [[nodiscard]] void* allocate(const Component& component);
  void deallocate(const Component& component, void* memory) noexcept;
  /// Frees the memory of the resource, if it has any, and gives it `memory` or null. swap_order() must follow.
  void replace(const Component& component, void* memory) noexcept;
  void swap_order(std::vector<const Component*>& order) noexcept { in_order_.swap(order); }

 private:
  IdMap<Entry> entries_;
  std::vector<const Component*> in_order_;
  std::pmr::memory_resource& memory_;
  const std::uint64_t& version_;
};

}  // namespace quire::detail
