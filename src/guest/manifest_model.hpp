// All that one load has read, before any of it is registered.
#pragma once

#include <array>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "guest/manifest_report.hpp"
#include "quire/guest/manifest.hpp"

namespace quire::detail::manifests {

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

enum class ItemKind : std::uint8_t { enumeration, component, message, bundle };
inline constexpr std::array item_kinds{ItemKind::enumeration, ItemKind::component, ItemKind::message, ItemKind::bundle};

/// The word that a manifest uses for the kind.
constexpr std::string_view word_for(ItemKind kind) {
  return std::array{"enum", "component", "message", "concept"}[static_cast<std::size_t>(kind)];
}

struct Item;
struct Package;

struct Dependency {
  const Node* node = nullptr;
  /// Null if it is missing.
  Package* package = nullptr;
  std::string id;
  std::string why_missing;
};

struct Scope {
  /// In full.
  std::string name;
  Scope* parent = nullptr;
  Package* package = nullptr;
  /// The include that fills it, if any.
  const Node* included_by = nullptr;
  /// A file that is included twice is under both of its names.
  ByName<Scope*> children;
  ByName<Dependency> dependencies;
  std::map<ItemKind, ByName<Item*>> items;
};

/// One component of a concept.
struct Entry {
  const Item* component = nullptr;
  std::string_view description;
  std::shared_ptr<const void> suggested;
};

/// It gets the one of the four descriptions that its kind names.
struct Item {
  ItemKind kind = ItemKind::component;
  /// In full.
  std::string name;
  const Node* node = nullptr;
  Scope* scope = nullptr;

  std::shared_ptr<manifest::Enum> enumeration;
  ByName<std::uint32_t> member_numbers;

  std::shared_ptr<manifest::Component> component;
  Attributes attributes;
  /// Zero or empty unless `has_default`.
  std::shared_ptr<const void> default_value;
  bool has_default = false;

  std::shared_ptr<manifest::Message> message;

  /// Its lists are filled from these two when the components have ids.
  std::shared_ptr<manifest::Concept> bundle;
  std::vector<Entry> required;
  std::vector<Entry> optional;
  /// The longest chain of concepts that ends in this one.
  std::size_t height = 0;

  /// Such as `the component "game::health"`.
  [[nodiscard]] std::string title() const { return text("the ", word_for(kind), " \"", name, "\""); }
};

struct Package {
  std::string id;
  std::string name;
  std::string version;
  std::string description;
  Place place;
  Scope* root = nullptr;
  /// Its own in the order written, and then those of each include.
  std::vector<Item*> items;
  /// The other packages that it depends on or refers to.
  std::set<const Package*> uses;
};

struct SourceFile {
  /// As messages show it.
  std::string name;
  std::filesystem::path canonical;
  Node root;
};

/// Its parts point at each other, so it stays where it is made.
struct Model {
  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  Report report;
  std::deque<SourceFile> files;
  std::deque<Package> packages;
  std::deque<Scope> scopes;
  std::deque<Item> items;
  ByName<Package*> packages_by_id;
  ByName<Package*> roots;
  ByName<const Item*> enums;
  Package* main = nullptr;
};

// The steps of a load. Each is false once it has reported an error.

/// Reads the files, and gives each item its name and scope.
bool read_packages(Model& model, const std::filesystem::path& path, const ManifestOptions& options);
bool read_enum(Model& model, Item& item);
bool read_component(Model& model, Item& item);
bool read_message(Model& model, Item& item);
bool read_concept(Model& model, Item& item);
/// All of the above. It leaves the process as it was.
bool read_model(Model& model, const std::filesystem::path& path, const ManifestOptions& options);
/// Registers every item or none, and gives the descriptions their ids.
bool register_model(Model& model);
[[nodiscard]] Manifest manifest_of(const Model& model);

/// The item that `path` means where `user` stands. Null after it has reported an error. `others` are further
/// candidates for a suggestion.
[[nodiscard]] Item* look_up(Model& model, const Item& user, ItemKind kind, std::string_view path, const Place& place,
                            std::span<const std::string_view> others = {});

}  // namespace quire::detail::manifests
