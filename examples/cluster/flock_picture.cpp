#include <mpi.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "flock.hpp"

namespace flock {
namespace {

constexpr int pixels = 800;

std::array<double, 3> colour_of(int rank) {
  // The golden angle keeps the hues of any few ranks apart.
  const double hue = 2.39996 * rank;
  return {0.6 + (0.4 * std::cos(hue)), 0.6 + (0.4 * std::cos(hue + 2.0944)), 0.6 + (0.4 * std::cos(hue + 4.1888))};
}

std::vector<int> count_birds_by_pixel(quire::World& world) {
  std::vector<int> own(std::size_t{pixels} * pixels);
  const auto pixel_of = [](float place) { return std::clamp(static_cast<int>(place / side * pixels), 0, pixels - 2); };
  for (auto [position] : world.query<const Position>()) {
    for (const int step : {0, 1, pixels, pixels + 1})
      ++own[(pixel_of(position.y) * pixels) + pixel_of(position.x) + step];
  }
  std::vector<int> all(own.size());
  MPI_Reduce(own.data(), all.data(), pixels * pixels, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  return all;
}

}  // namespace

quire::Result<void> draw(quire::World& world, const quire::cluster::Cluster& cluster, const std::string& path) {
  const std::vector<int> birds = count_birds_by_pixel(world);
  int written = 0;
  if (cluster.rank() == 0) {
    const auto owner = [&](int x, int y) {
      return cluster.owner({x * double{side} / pixels, y * double{side} / pixels, 0});
    };
    std::vector<std::uint8_t> bytes;
    for (int y = 0; y < pixels; ++y) {
      for (int x = 0; x < pixels; ++x) {
        const int rank = owner(x, y);
        const bool is_border = rank != owner(x + 1, y + 1);
        const double light = birds[(y * pixels) + x] != 0 ? 255 : is_border ? 160 : 48;
        for (const double share : colour_of(rank)) bytes.push_back(static_cast<std::uint8_t>(light * share));
      }
    }
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = image.height = pixels;
    image.format = PNG_FORMAT_RGB;
    written = png_image_write_to_file(&image, path.c_str(), 0, bytes.data(), 0, nullptr);
    if (written != 0) std::printf("The last frame is in %s\n", path.c_str());
  }
  MPI_Bcast(&written, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (written == 0) return quire::Error(quire::ErrorCode::io, "cannot write " + path);
  return {};
}

}  // namespace flock
