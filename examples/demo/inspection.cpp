#include "inspection.hpp"

#ifdef DEMO_HAS_INSPECTOR

#include <quire/inspect.hpp>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>

namespace demo {
namespace {

volatile std::sig_atomic_t interrupted = 0;

}  // namespace

quire::Result<Pace> start_inspector(quire::Schedule& schedule) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds frame_time(1'000'000 / 60);

  auto served = quire::inspect::serve(schedule, {.title = "galaxy", .print_address = false});
  if (!served) return served.error();
  const auto inspector = std::make_shared<quire::inspect::Inspector>(*std::move(served));
  std::signal(SIGINT, [](int) { interrupted = 1; });
  std::printf("Open %s to inspect the galaxy. Ctrl+C ends the run.\n", inspector->url().c_str());
  std::fflush(stdout);

  return Pace([&schedule, inspector, frame_time, due = Clock::now()]() mutable {
    due = std::max(due + frame_time, Clock::now());
    inspector->poll_for(due - Clock::now());
    // A game would go on ticking, to draw. Here that would only use up the frames that were asked for.
    while (schedule.paused() && interrupted == 0) inspector->poll_for(frame_time);
    return interrupted == 0;
  });
}

}  // namespace demo

#else

quire::Result<demo::Pace> demo::start_inspector(quire::Schedule& /*schedule*/) {
  return quire::Error(quire::ErrorCode::not_found,
                      "this was built without the inspector. Install libcpp-httplib-dev, and build again");
}

#endif
