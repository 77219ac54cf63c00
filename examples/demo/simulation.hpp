#pragma once

#include <quire/quire.hpp>

#include <cstddef>

namespace demo {

/// A resource: what has happened since the first frame.
struct Totals {
  std::size_t born = 0;
  std::size_t died = 0;
  std::size_t ignited = 0;
  std::size_t cooled = 0;
};

/// Fills an empty world with a spiral galaxy of `population` particles.
void create_galaxy(quire::World& world, std::size_t population);

/// Runs one frame. Births replace deaths, so the population holds.
void run_frame(quire::World& world);

}  // namespace demo
