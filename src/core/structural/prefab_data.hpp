#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/access/capture.hpp"
#include "core/types/registry/unload.hpp"
#include "core/world/command_list.hpp"
#include "quire/core/prefab.hpp"

namespace quire::detail {

struct PrefabData {
  struct Link {
    const Component* relation;
    Entity source;
    Entity target;
    /// Their places in `entities`. The target's is past the end if it is not in the prefab.
    std::uint32_t source_place;
    std::uint32_t target_place;
    /// In `link_values`, or null for a tag.
    const ComponentValue* value = nullptr;
  };

  /// One command for each entity, the root's first, with the id that it had and values that can be copied.
  CommandList entities;
  /// From those ids to their places in `entities`.
  std::unordered_map<Entity, std::uint32_t> places;
  /// In the order in which they were made.
  std::vector<Link> links;
  /// Only for the values that it owns.
  CommandList link_values;
  /// Some value has an Entity in it.
  bool holds_entities = false;
  /// That of the world in which its references to other entities mean something.
  std::uint64_t lineage = 0;

  /// An error that names the component if a plugin or a mod has left the prefab behind.
  Result<void> check_not_stale(const Core& core) const;
  /// Destroys the values, if some are of a type that goes with the plugin.
  void release(const Unload& unload);

  /// The name of that type.
  std::string lost;
  /// Set once it is whole.
  std::optional<UnloadListener> unload_listener;

 private:
  [[gnu::noinline]] Result<void> check_types(const Core& core) const;
};

}  // namespace quire::detail
