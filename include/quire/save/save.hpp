#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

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
};

struct SaveReport {
  std::size_t entities = 0;
  std::size_t bytes = 0;
  /// The components, resources and relations that were left out because they have no description, in order of name.
  std::vector<std::string> undescribed;
};

/// Writes the ids and their history, and the values, resources and relations that are described and not transient.
/// An older file is replaced only once the new one is complete and on disk. It only reads the world.
/// A value that no load could construct is the error `incompatible`.
Result<SaveReport> save_file(const World& world, const std::filesystem::path& path, const SaveOptions& options = {});
/// Writes the prefab's entities and the links between them, for load_prefab_file or merge_file.
Result<SaveReport> save_file(const Prefab& prefab, const std::filesystem::path& path, const SaveOptions& options = {});

/// Makes `out` what the file would hold, reusing its capacity. After an error its contents are unspecified.
Result<SaveReport> save_memory(const World& world, std::vector<std::byte>& out, const SaveOptions& options = {});
Result<SaveReport> save_memory(const Prefab& prefab, std::vector<std::byte>& out, const SaveOptions& options = {});

}  // namespace quire
