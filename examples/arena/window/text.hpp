#pragma once

#include <string_view>

#include "window/canvas.hpp"

namespace arena {

enum class Align : std::uint8_t { left, centre, right };

/// Capitals, digits and a few signs, `height` tall and centred on the line through `at`. Others are left blank.
void write(Canvas& canvas, std::string_view text, vec2 at, float height, vec3 colour, Align align = Align::left);

}  // namespace arena
