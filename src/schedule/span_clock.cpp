#include "schedule/span_clock.hpp"

#include <cstdint>

#if defined(__GNUC__) && defined(__x86_64__)
#include <cpuid.h>
#define QUIRE_READS_COUNTER
#endif

namespace quire::detail {
namespace {

std::chrono::nanoseconds steady_time() noexcept { return std::chrono::steady_clock::now().time_since_epoch(); }

#ifdef QUIRE_READS_COUNTER
std::int64_t read_counter() noexcept { return static_cast<std::int64_t>(__builtin_ia32_rdtsc()); }

/// One moment on both clocks.
struct CounterReading {
  std::int64_t count = 0;
  std::chrono::nanoseconds time{};
};

/// The tightest of a few tries, since the thread may be interrupted in any one.
CounterReading read_both() noexcept {
  CounterReading best;
  std::uint64_t least = ~std::uint64_t{0};
  for (int i = 0; i < 8; ++i) {
    const std::int64_t before = read_counter();
    const std::chrono::nanoseconds time = steady_time();
    const std::int64_t taken = read_counter() - before;
    if (static_cast<std::uint64_t>(taken) >= least) continue;
    least = static_cast<std::uint64_t>(taken);
    best = {before + (taken / 2), time};
  }
  return best;
}

struct CounterScale {
  CounterReading origin;
  /// 0 if the counter is of no use.
  double nanoseconds_per_count = 0;
};

[[gnu::noinline]] CounterScale measure_counter() noexcept {
  constexpr unsigned power_leaf = 0x80000007;
  constexpr unsigned invariant_counter = 1U << 8;
  unsigned unused = 0;
  unsigned features = 0;
  if (__get_cpuid(power_leaf, &unused, &unused, &unused, &features) == 0 || (features & invariant_counter) == 0)
    return {};

  // Long enough for an error under 0.1% with a steady_clock that steps by 100 ns.
  constexpr std::chrono::microseconds span{250};
  const CounterReading first = read_both();
  CounterReading last = first;
  while (last.time - first.time < span) last = read_both();
  if (last.count <= first.count) return {};
  return {first, static_cast<double>((last.time - first.time).count()) / static_cast<double>(last.count - first.count)};
}
#endif

}  // namespace

SpanTime SpanClock::now() noexcept {
#ifdef QUIRE_READS_COUNTER
  static const CounterScale scale = measure_counter();
  if (scale.nanoseconds_per_count != 0) {
    const double passed = static_cast<double>(read_counter() - scale.origin.count) * scale.nanoseconds_per_count;
    return SpanTime(scale.origin.time + std::chrono::nanoseconds(static_cast<std::int64_t>(passed)));
  }
#endif
  return SpanTime(steady_time());
}

}  // namespace quire::detail
