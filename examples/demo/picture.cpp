#include "picture.hpp"

#include <png.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "components.hpp"

namespace demo {
namespace {

constexpr int width = 1280;
constexpr int height = 720;

using Light = std::array<float, 3>;
constexpr Light sky = {0.001f, 0.0015f, 0.005f};
constexpr Light old_star = {1.0f, 0.52f, 0.2f};
constexpr Light young_star = {0.16f, 0.4f, 1.0f};
constexpr Light flare = {1.0f, 0.16f, 0.4f};

/// Linear light, three channels for each pixel.
using Canvas = std::vector<float>;

void add_light(Canvas& canvas, const Position& position, const Light& light, float brightness) {
  // The disc is seen at a slant, and rolled a little.
  const float across = position.x * 560;
  const float up = position.y * 310;
  const float x = 0.5f * width + 0.97f * across + 0.24f * up;
  const float y = 0.5f * height - 0.24f * across + 0.97f * up;
  const bool is_inside = x >= 0 && x < width && y >= 0 && y < height;  // not so for NaN, which an edit may set
  if (!is_inside) return;

  const std::size_t pixel = static_cast<std::size_t>(y) * width + static_cast<std::size_t>(x);
  for (std::size_t channel = 0; channel < 3; ++channel) canvas[pixel * 3 + channel] += light[channel] * brightness;
}

/// Smears light both ways along a line of `count` values that lie `stride` apart.
void smear(float* line, int count, int stride) {
  constexpr float spread = 0.8f;
  float carried = 0;
  for (int i = 0; i < count; ++i) line[i * stride] = carried = spread * carried + (1 - spread) * line[i * stride];
  for (int i = count; i-- > 0;) line[i * stride] = carried = spread * carried + (1 - spread) * line[i * stride];
}

Canvas glow_of(Canvas canvas) {
  for (int y = 0; y < height; ++y) {
    for (int channel = 0; channel < 3; ++channel) smear(&canvas[y * width * 3 + channel], width, 3);
  }
  for (int column = 0; column < width * 3; ++column) smear(&canvas[column], height, width * 3);
  return canvas;
}

Canvas expose(quire::World& world) {
  Canvas canvas(std::size_t{width} * height * 3);
  const float brightness = 60'000 / static_cast<float>(world.size());
  world.query<const Position, const Colour>().each([&](const Position& position, const Colour& colour) {
    Light light{};
    for (std::size_t i = 0; i < 3; ++i) light[i] = std::lerp(old_star[i], young_star[i], colour.blueness);
    add_light(canvas, position, light, brightness);
  });
  world.query<const Position, const Burning>().each([&](const Position& position, const Burning& burning) {
    add_light(canvas, position, flare, 120 * brightness * burning.left);
  });
  return canvas;
}

}  // namespace

bool write_picture(quire::World& world, const std::string& path) {
  const Canvas canvas = expose(world);
  const Canvas glow = glow_of(canvas);
  std::vector<std::uint8_t> bytes(canvas.size());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const float light = std::fmin(std::fmax(sky[i % 3] + 0.6f * canvas[i] + 0.5f * glow[i], 0.0f), 1e6f);
    bytes[i] = static_cast<std::uint8_t>(255 * std::pow(light / (1 + light), 0.6f));
  }

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = PNG_FORMAT_RGB;
  return png_image_write_to_file(&image, path.c_str(), 0, bytes.data(), 0, nullptr) != 0;
}

}  // namespace demo
