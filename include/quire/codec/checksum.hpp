#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "quire/core/world.hpp"

namespace quire {

/// A hash of the live ids, and of the components, links and resources that are described and not transient. Values
/// count by the bits of their listed fields. The order of rows, pools and links, and whether a component is paged or
/// pooled, do not count, and the result is the same in every process and on every platform. It hashes
/// again only the chunks of 256 rows that were written since the last call, and the resources.
[[nodiscard]] std::uint64_t checksum(const World& world);

/// One place where two worlds differ.
struct Difference {
  /// Null for a resource.
  Entity entity{};
  /// The component, relation or resource. Null if the entity is alive in only one of the worlds.
  ComponentId component{};
  /// The way down to the value that differs, as in "items[2].count". Empty if it is the component as a whole.
  std::string field{};
  /// One line for a log, with both values: "3v0, game::health, hp: 80 on the left, 75 on the right".
  std::string message{};
};

/// The first difference among what checksum covers: entities by index, each one's components by name, and then the
/// resources by name. Empty if there is none.
[[nodiscard]] std::optional<Difference> first_difference(const World& left, const World& right);

}  // namespace quire
