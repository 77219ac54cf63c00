#pragma once

#include <quire/schedule.hpp>

#include <functional>

namespace demo {

/// Waits until the next frame is due and the galaxy is not paused. False after Ctrl+C.
using Pace = std::function<bool()>;

/// Serves the inspector for as long as the result lives.
[[nodiscard]] quire::Result<Pace> start_inspector(quire::Schedule& schedule);

}  // namespace demo
