#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "quire/core/component.hpp"
#include "quire/core/error.hpp"
#include "quire/core/prefab.hpp"

namespace quire {

enum class SaveFormat : std::uint8_t {
  automatic,  ///< JSON for a path that ends in .json, and otherwise binary.
  binary,
  json,
};

struct SaveOptions {
  SaveFormat format = SaveFormat::automatic;
  /// Compresses the binary form with zstd. With JSON it is an error.
  bool compress = false;
  /// The types to leave out, described or not: as components, resources, relations, events and Local values.
  std::vector<ComponentId> leave_out{};
  /// Leaves out whatever cannot be saved. Without it, such a save fails with ErrorCode::would_lose_data.
  bool allow_loss = false;
  /// The LoadOptions::memory_limit that the file will be loaded with. A save that such a load would refuse fails with
  /// ErrorCode::limit_exceeded.
  std::uint64_t memory_limit = 0;
};

struct SaveReport {
  std::size_t entities = 0;
  std::size_t bytes = 0;
  /// The types that were left out, as the options allowed, and have no description, in order of name.
  std::vector<std::string> undescribed;
  /// What `allow_loss` let the save leave out, each with the reason.
  std::vector<std::string> lost;
};

/// Writes the ids and their history; the values, resources, links and unread events; and the readers' cursors and Local
/// values of the simulating systems. It leaves out transient and external types. Anything else that it cannot write is
/// the error `would_lose_data`, which names it, and a value that no load could construct is the error `incompatible`.
/// An older file is replaced only once the new one is complete and on disk. It only reads the world.
Result<SaveReport> save_file(const World& world, const std::filesystem::path& path, const SaveOptions& options = {});
/// Writes the prefab's entities and the links between them, for load_prefab_file or merge_file.
Result<SaveReport> save_file(const Prefab& prefab, const std::filesystem::path& path, const SaveOptions& options = {});

/// Makes `out` what the file would hold, reusing its capacity. After an error its contents are unspecified.
Result<SaveReport> save_memory(const World& world, std::vector<std::byte>& out, const SaveOptions& options = {});
Result<SaveReport> save_memory(const Prefab& prefab, std::vector<std::byte>& out, const SaveOptions& options = {});

/// False in a build without zstd, which refuses to write or read a compressed file.
[[nodiscard]] bool can_compress() noexcept;

}  // namespace quire
