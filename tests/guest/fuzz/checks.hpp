// What must hold of any manifest. A check that fails aborts.
#pragma once

#include <filesystem>
#include <string_view>

namespace fuzz {

/// Writes the input to an empty folder and reads it from there, registering nothing. Each form feed in it starts
/// another file: after quire.toml come a.toml, b.toml and c/quire.toml. True if it was sound.
bool check_manifest(std::string_view input, const std::filesystem::path& folder);

}  // namespace fuzz
