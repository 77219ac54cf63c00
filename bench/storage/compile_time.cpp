// Compiles the twin files. EnTT's is built with views, its form that compiles faster.

#include <cstdlib>
#include <string>

#include "harness/harness.hpp"

namespace bench {
namespace {

struct Compile : Workload {
  explicit Compile(const std::string& file)
      : Workload(1),
        command("'" BENCH_COMPILER
                "' -std=c++20 -O3 -DNDEBUG -DBENCH_SUITE=quire_suite -c -o /dev/null"
                " -I'" BENCH_ENTT_INCLUDE "' -I'" BENCH_SOURCE_DIR "/include' -I'" BENCH_SOURCE_DIR
                "/bench'"
                " '" BENCH_SOURCE_DIR "/bench/storage/" +
                file + "'") {}

  void run() override { failures += std::system(command.c_str()) != 0; }
  std::uint64_t checksum() override { return failures; }

  std::string command;
  std::uint64_t failures = 0;
};

void measure_compile_time(Report& report) {
  const auto timings =
      measure({contestant<Compile>("Quire", "quire_suite.cpp"), contestant<Compile>("EnTT", "entt_suite.cpp")},
              {.scenes = 1, .turns = 3, .runs = 1, .warm_ups = 0});
  for (const Timing& timing : timings) {
    if (timing.checksum != 0) return report.fail("compile_time", timing.nanoseconds.name + "'s file did not compile");
  }
  const auto seconds = [](const Timing& timing) {
    return Figure{timing.nanoseconds.name, timing.nanoseconds.value / 1e9};
  };
  report.judge("compile_time", seconds(timings[0]), seconds(timings[1]), "s", 2);
}

const Registration compile_time_row{{"compile_time", measure_compile_time}};

}  // namespace
}  // namespace bench
