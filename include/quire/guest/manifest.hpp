#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "quire/core/error.hpp"
#include "quire/guest/concept.hpp"
#include "quire/guest/items.hpp"

namespace quire {

struct ManifestOptions {
  /// A package that every other may name by `alias` without declaring it. `path` is its manifest or its folder.
  struct Root {
    std::string alias;
    std::filesystem::path path;
  };

  std::vector<Root> roots{};
};

/// What one package and its includes declare, in the order written. Dropping it unregisters nothing.
struct Manifest {
  /// The first segment of every item's name.
  std::string id;
  std::string name;
  std::string version;
  std::string description;

  std::vector<std::shared_ptr<const manifest::Component>> components;
  std::vector<std::shared_ptr<const manifest::Concept>> concepts;
  std::vector<std::shared_ptr<const manifest::Message>> messages;
  std::vector<std::shared_ptr<const manifest::Enum>> enums;

  /// Every file that was read, those of dependencies and roots too.
  std::vector<std::filesystem::path> files;
  /// Likely mistakes that did not stop the load, each as "file:line:column: warning: text".
  std::vector<std::string> warnings;

  // Each takes a full name, or one without the package's id, and gives a null if this package has no such item.

  [[nodiscard]] ComponentId component(std::string_view path) const;
  [[nodiscard]] const manifest::Concept* find_concept(std::string_view path) const;
  [[nodiscard]] const manifest::Message* find_message(std::string_view path) const;
  [[nodiscard]] const manifest::Enum* find_enum(std::string_view path) const;
};

/// Reads a manifest, or the quire.toml or else ambient.toml of a folder, and registers its items and those of its
/// dependencies and roots for the rest of the process. An error starts with "file:line:column: ", and then nothing
/// has been registered.
///
/// Loading it again gives the same ids, and takes new items, defaults, concepts and descriptions. It is an error to
/// change the type or attributes of what is registered, or the numbers of an enum's members.
[[nodiscard]] Result<Manifest> load_manifest(const std::filesystem::path& path, const ManifestOptions& options = {});

}  // namespace quire
