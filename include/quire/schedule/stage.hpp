#pragma once

#include <cstdint>

namespace quire {

/// The stages of a tick, in the order in which they run. Schedule::add_stage returns further values.
enum class Stage : std::uint32_t {
  input,
  pre_physics,
  physics,
  post_physics,
  animation,
  pre_render,
  render,
  network_sync,
};

}  // namespace quire
