#include "game/mods.hpp"

#include <cstdio>
#include <set>

#ifdef ARENA_HAS_LUA
#include <quire/guest.hpp>
#include <quire/lua.hpp>
#endif

namespace arena {

#ifdef ARENA_HAS_LUA

quire::Result<std::shared_ptr<void>> load_mods(quire::Schedule& schedule, const std::filesystem::path& folder) {
  // In order of name, which is then the order of their systems.
  std::set<std::filesystem::path> homes;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (entry.is_directory() && !entry.path().filename().string().starts_with('.')) homes.insert(entry.path());
  }

  const auto mods = std::make_shared<quire::lua::Mods>(schedule);
  for (const std::filesystem::path& home : homes) {
    const quire::Result<quire::Manifest> manifest = quire::load_manifest(home);
    if (!manifest) return manifest.error();
    for (const std::string& warning : manifest->warnings) std::fprintf(stderr, "%s\n", warning.c_str());
    if (const auto loaded = mods->load_file(home / (manifest->id + ".lua")); !loaded) return loaded.error();
    std::printf("Loaded the mod %s\n", manifest->id.c_str());
  }
  return std::shared_ptr<void>(mods);
}

#else

quire::Result<std::shared_ptr<void>> load_mods(quire::Schedule& /*schedule*/, const std::filesystem::path& /*folder*/) {
  std::puts("No mods are loaded, since this was built without quire::lua");
  return std::shared_ptr<void>();
}

#endif

}  // namespace arena
