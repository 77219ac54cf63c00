#pragma once

#include <quire/quire.hpp>

#include <string>

namespace demo {

/// Draws the particles into a PNG file. False if the file cannot be written.
[[nodiscard]] bool write_picture(quire::World& world, const std::string& path);

}  // namespace demo
