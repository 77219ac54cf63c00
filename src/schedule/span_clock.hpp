#pragma once

#include <chrono>

namespace quire::detail {

/// Times systems and stages, for diagnostics alone. It is read after every system, so where the processor has a counter
/// of constant rate it uses that, at a third of steady_clock's cost. Two cores' counters may differ slightly.
struct SpanClock {
  /// Never zero.
  [[nodiscard]] static std::chrono::time_point<SpanClock, std::chrono::nanoseconds> now() noexcept;
};

using SpanTime = std::chrono::time_point<SpanClock, std::chrono::nanoseconds>;

}  // namespace quire::detail
