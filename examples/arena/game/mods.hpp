#pragma once

#include <quire/schedule.hpp>

#include <filesystem>
#include <memory>

namespace arena {

/// Loads each mod in the folder: a folder with a quire.toml, and a script that is named after the package.
/// They run for as long as the result lives.
quire::Result<std::shared_ptr<void>> load_mods(quire::Schedule& schedule, const std::filesystem::path& folder);

}  // namespace arena
