#pragma once

#include <quire/schedule.hpp>

#include <cstddef>

namespace demo {

/// A resource: what has happened since the first frame.
struct Totals {
  std::size_t born = 0;
  std::size_t died = 0;
  std::size_t ignited = 0;
  std::size_t cooled = 0;
};
QUIRE_COMPONENT(Totals, "demo::totals", (born, died, ignited, cooled), quire::resource_only, quire::debuggable);

/// Fills an empty world with a spiral galaxy of `population` particles.
void create_galaxy(quire::World& world, std::size_t population);

/// Whether a world that was loaded has what the systems need.
[[nodiscard]] bool holds_galaxy(const quire::World& world);

/// Births replace deaths, so the population holds.
void add_systems(quire::Schedule& schedule);

}  // namespace demo
