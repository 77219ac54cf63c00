#include "window/text.hpp"

#include <cctype>

namespace arena {
namespace {

constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-+:./";

/// Each pair of digits is a point on a grid 4 wide and 6 tall, from the top left. A space lifts the pen.
constexpr std::string_view strokes[] = {"0602204246 0444",
                                        "06003041423303 3344453606",
                                        "401001051646",
                                        "00304145360600",
                                        "40000646 0333",
                                        "400006 0333",
                                        "4010010516464323",
                                        "0006 4046 0343",
                                        "1030 2026 1636",
                                        "4045361605",
                                        "0006 400346",
                                        "000646",
                                        "0600234046",
                                        "06004640",
                                        "103041453616050110",
                                        "06003041423303",
                                        "103041453616050110 2446",
                                        "06003041423303 2346",
                                        "40100102133344453606",
                                        "0040 2026",
                                        "000516364540",
                                        "002640",
                                        "0016233640",
                                        "0046 4006",
                                        "002340 2326",
                                        "00400646",
                                        "103041453616050110 1432",
                                        "112026 1636",
                                        "01103041420646",
                                        "003041423313 3344453606",
                                        "000343 4046",
                                        "4000033344453606",
                                        "301001051636454433 0333",
                                        "004016",
                                        "103041423313020110 1304051636454433",
                                        "163645413010010213 1343",
                                        "1333",
                                        "0343 2125",
                                        "2122 2425",
                                        "2526",
                                        "0640"};
static_assert(std::size(strokes) == letters.size());

}  // namespace

void write(Canvas& canvas, std::string_view text, vec2 at, float height, vec3 colour, Align align) {
  const float unit = height / 6;
  const float width = ((static_cast<float>(text.size()) * 6) - 2) * unit;
  vec2 corner = at - vec2(width * static_cast<float>(align) / 2, height / 2);
  for (const unsigned char letter : text) {
    const std::size_t index = letters.find(static_cast<char>(std::toupper(letter)));
    std::string_view path = index != std::string_view::npos ? strokes[index] : "";
    const auto point = [&](std::size_t i) { return corner + (vec2(path[i] - '0', path[i + 1] - '0') * unit); };
    while (path.size() >= 4) {
      const bool lifted = path[2] == ' ';
      if (!lifted) canvas.line(point(0), point(2), colour, 1 + (height / 16));
      path.remove_prefix(lifted ? 3 : 2);
    }
    corner.x += 6 * unit;
  }
}

}  // namespace arena
