#pragma once

#include "schedule/trace.hpp"

namespace quire::detail {

class Runner;

/// Looks at a schedule from outside, on the thread that runs it.
class Probe {
 public:
  Probe() = default;
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  virtual ~Probe() = default;

  /// Runs when a tick or a frame has ended, and may use the world and the schedule.
  virtual void between_ticks() = 0;

  /// Null once the schedule is gone.
  Runner* runner = nullptr;
  /// Gets the same spans as the schedule's own trace, which it leaves to the program.
  Trace trace;
};

}  // namespace quire::detail
