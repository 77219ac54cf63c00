#pragma once

#ifdef __SSE2__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace quire::detail {

/// How the thread that made it rounds, and whether it flushes tiny numbers to zero. Each thread has its own.
class FloatMode {
 public:
#ifdef __SSE2__
  // The portable calls take far longer than an empty system.
  void apply() const noexcept {
    constexpr unsigned status_bits = 0x3F;
    if (((_mm_getcsr() ^ control_) & ~status_bits) != 0) _mm_setcsr(control_);
  }

 private:
  unsigned control_ = _mm_getcsr();
#else
  FloatMode() noexcept { std::fegetenv(&environment_); }
  void apply() const noexcept { std::fesetenv(&environment_); }

 private:
  std::fenv_t environment_{};
#endif
};

}  // namespace quire::detail
