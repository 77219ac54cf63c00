#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "harness/harness.hpp"

int main(int argc, char** argv) {
  const std::vector<bench::Benchmark>& all = bench::registered_benchmarks();
  std::vector<bench::Benchmark> chosen;
  for (int i = 1; i < argc; ++i) {
    const std::string_view name = argv[i];
    if (name == "--list") {
      for (const bench::Benchmark& benchmark : all) std::puts(benchmark.name.c_str());
      return EXIT_SUCCESS;
    }
    const auto found = std::ranges::find(all, name, &bench::Benchmark::name);
    if (found == all.end()) {
      std::fprintf(stderr, "bench: no benchmark is named '%s'; --list shows the names\n", argv[i]);
      return 2;
    }
    chosen.push_back(*found);
  }

  bench::Report report;
  for (const bench::Benchmark& benchmark : chosen.empty() ? all : chosen) benchmark.run(report);
  if (report.failed_rows().empty()) return EXIT_SUCCESS;

  std::fflush(stdout);
  std::fputs("bench: failed:", stderr);
  for (const std::string& row : report.failed_rows()) std::fprintf(stderr, " %s", row.c_str());
  std::fputs("\n", stderr);
  return EXIT_FAILURE;
}
