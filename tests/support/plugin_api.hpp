// What the test plugin and its hosts both see.
#pragma once

#include <quire/quire.hpp>
#include <string>

namespace plugin_api {

struct Score {
  int value = 0;
};
QUIRE_COMPONENT(Score, "plugin_api::score", (value));

struct Title {
  std::string value;
};
QUIRE_COMPONENT(Title, "plugin_api::title", (value), quire::pooled);

// Undescribed. The host meets Speed first, and the plugin meets Note first.
struct Speed {
  int value = 0;
};
struct Note {
  std::string value;
};

struct Plugin {
  /// The plugin's ids for Note, Speed, Title and Score, for its own file-local `Local`, and for "plugin::secret".
  struct Ids {
    quire::ComponentId note, speed, title, score, local, secret;
  };

  Ids (*ids)();
  /// Spawns an entity with all six, whose numbers are `number` and whose strings are `text`.
  quire::Entity (*spawn)(quire::World& world, int number, const char* text);
  /// Adds each Speed to its entity's Score, and removes the Speed inside the loop.
  void (*advance)(quire::World& world);
};

}  // namespace plugin_api

extern "C" [[gnu::visibility("default")]] const plugin_api::Plugin* quire_test_plugin();
