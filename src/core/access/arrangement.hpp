// Capture: all that decides the order of visits from now on, beyond the present order of the entities.
#pragma once

#include <cstdint>
#include <vector>

#include "core/types/registry/registry.hpp"

namespace quire::detail {

struct Core;

/// `Type` is how it names a component: by its address in a world, and by its name in a file.
template <class Type>
struct ArrangedPage {
  std::uint32_t id = 0;
  std::uint32_t order = 0;
  /// Its place among the pages of its archetype, and among those of them that have a free row.
  std::uint32_t position = 0;
  std::uint32_t open_position = 0;
  std::uint16_t capacity = 0;
  std::uint16_t used = 0;
  std::uint8_t age = 0;
  /// The next maintain() packs its archetype.
  bool listed = false;
  std::vector<Type> archetype{};
  /// The archetype's columns that have a mask, and the guests.
  std::vector<Type> masked{};
  /// A bit for each live row.
  std::vector<std::uint64_t> live{};
};

template <class Type>
struct Arrangement {
  /// In the order of visits.
  std::vector<ArrangedPage<Type>> pages{};
  std::uint32_t next_order = 0;
  /// In the order first used.
  std::vector<Type> pools{};
  std::vector<Type> relations{};
};

using WorldArrangement = Arrangement<const Component*>;

[[nodiscard]] WorldArrangement arrangement_of(const Core& core);

}  // namespace quire::detail
