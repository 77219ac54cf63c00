#pragma once

#include <filesystem>
#include <vector>

#include "game/components.hpp"

namespace arena {

/// The prefabs of a match, as a resource. It is external, so a load leaves it in place.
struct Hangar {
  struct Model {
    quire::Prefab prefab;
    Raider raider;
  };

  /// Reads ship.json, and every JSON file in raiders/.
  static quire::Result<Hangar> load(const std::filesystem::path& data);

  quire::Prefab ship;
  std::vector<Model> raiders;
};
QUIRE_COMPONENT(Hangar, "arena::hangar", (QUIRE_SKIP(ship), QUIRE_SKIP(raiders)), quire::external);

}  // namespace arena
