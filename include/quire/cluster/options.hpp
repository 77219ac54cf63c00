// The plain structs that a Cluster takes and returns.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "quire/core/component.hpp"

namespace quire::cluster {

/// For a position of two numbers, the third is 0.
using Point = std::array<double, 3>;

struct Box {
  Point low{};
  Point high{};
};

/// Which axes wrap around: `true` for all of them, or `{true, true, false}`.
struct Periodic {
  constexpr Periodic(bool all = false) noexcept : axes{all, all, all} {}
  constexpr Periodic(bool x, bool y, bool z = false) noexcept : axes{x, y, z} {}

  std::array<bool, 3> axes;
};

/// Every rank gives the same options.
struct Options {
  /// The corners of the space. Its faces are inside it, but for the high face of a periodic axis.
  Point low{};
  Point high{};
  Periodic periodic{};
  /// How far an entity looks for others. It is at most the length of each periodic axis.
  double reach = 0;
  /// The components and relations that ghosts have beside their position and id. Empty for all that are described.
  std::vector<ComponentId> ghost_components{};
  /// What is longer travels as several messages. From 1 to 2^31 - 1.
  std::size_t max_message_bytes = std::size_t{1} << 30;
};

/// What one rank has sent to the others since its cluster was created.
struct Traffic {
  /// Those of messages from one rank to another.
  std::uint64_t bytes = 0;
  std::uint64_t messages = 0;
  /// Reductions, broadcasts and barriers.
  std::uint64_t collectives = 0;
  /// The entities that have left for another rank.
  std::uint64_t migrations = 0;
};

}  // namespace quire::cluster
