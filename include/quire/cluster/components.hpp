#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "quire/core/describe.hpp"

namespace quire::cluster {

/// Names an entity for life, on every rank. Spawn an entity with a number of your own below 2^63, or with
/// Cluster::newborn_id. One that has none gets an id at the next exchange, which follows from its values.
/// It is a key for quire::Random.
struct GlobalId {
  std::uint64_t value = 0;

  [[nodiscard]] constexpr std::uint64_t bits() const noexcept { return value; }
  friend constexpr auto operator<=>(GlobalId, GlobalId) noexcept = default;
};
QUIRE_COMPONENT(GlobalId, "quire::global_id", (value), debuggable);

/// Marks a copy of an entity, which each exchange overwrites. It matches only the queries that name Ghost.
struct Ghost {
  /// The rank that has the entity itself.
  std::int32_t owner = 0;
  /// In a periodic space, by how many lengths of each axis this copy's position is shifted: -1, 0 or 1.
  std::array<std::int8_t, 3> image{};
};
QUIRE_COMPONENT(Ghost, "quire::ghost", (owner, image), debuggable);

}  // namespace quire::cluster

namespace quire {
using cluster::Ghost;
using cluster::GlobalId;
}  // namespace quire

template <>
struct std::hash<quire::cluster::GlobalId> {
  std::size_t operator()(quire::cluster::GlobalId id) const noexcept { return std::hash<std::uint64_t>()(id.value); }
};
