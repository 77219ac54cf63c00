// The files of a checkpoint. Each is an ordinary save.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "cluster/node.hpp"

namespace quire::detail::clustering {

/// What one rank has written.
struct CheckpointPart {
  /// With its ghosts.
  std::uint64_t entities = 0;
  /// With none, it has no file of events.
  std::uint64_t events = 0;
};
QUIRE_FIELDS(CheckpointPart, (entities, events));

/// The one resource of the index.
struct CheckpointIndex {
  /// Rises with each checkpoint in a folder, and is in the names of its files.
  std::uint64_t number = 0;
  Point low{};
  Point high{};
  std::array<bool, 3> periodic{};
  Counters counters{};
  /// All ranks had the same resources and the same unread events.
  bool ranks_agree = true;
  std::vector<CheckpointPart> parts{};
};
QUIRE_COMPONENT(CheckpointIndex, "quire::checkpoint", (number, low, high, periodic, counters, ranks_agree, parts),
                resource_only, version(1));

enum class CheckpointFile : std::uint8_t { world, events };

[[nodiscard]] std::filesystem::path path_of(const std::filesystem::path& folder, std::uint64_t number,
                                            CheckpointFile kind, std::size_t part);
/// The number in a name that path_of has given. Empty for any other name.
[[nodiscard]] std::optional<std::uint64_t> number_of_file(const std::filesystem::path& path);

Result<void> write_index(const std::filesystem::path& folder, const CheckpointIndex& index);
Result<CheckpointIndex> read_index(const std::filesystem::path& folder);

}  // namespace quire::detail::clustering
