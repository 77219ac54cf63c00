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

 private:
  IdMap<Entry> entries_;
  std::vector<const Component*> in_order_;
  std::pmr::memory_resource& memory_;
  const std::uint64_t& version_;
};

}  // namespace quire::detail
