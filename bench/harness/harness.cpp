#include "harness/harness.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

namespace bench {
namespace {

std::vector<Benchmark>& registry() {
  static std::vector<Benchmark> benchmarks;
  return benchmarks;
}

double time_one_run(Workload& workload) {
  using Clock = std::chrono::steady_clock;
  workload.prepare();
  const Clock::time_point start = Clock::now();
  workload.run();
  const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
  return elapsed.count() / static_cast<double>(workload.items());
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

}  // namespace

std::vector<Timing> measure(const std::vector<Contestant>& contestants, Effort effort) {
  const std::size_t count = contestants.size();
  std::vector<std::vector<double>> samples(count);
  std::vector<Timing> timings(count);

  for (int scene = 0; scene < effort.scenes; ++scene) {
    std::vector<std::unique_ptr<Workload>> workloads(count);
    for (std::size_t i = 0; i < count; ++i) workloads[i] = contestants[i].make();

    for (int turn = 0; turn < effort.turns; ++turn) {
      for (std::size_t place = 0; place < count; ++place) {
        const std::size_t i = (place + turn) % count;
        for (int run = 0; run < effort.warm_ups; ++run) time_one_run(*workloads[i]);
        for (int run = 0; run < effort.runs; ++run) samples[i].push_back(time_one_run(*workloads[i]));
      }
    }
    for (std::size_t i = 0; i < count; ++i) timings[i].checksum += workloads[i]->checksum();
  }

  for (std::size_t i = 0; i < count; ++i) timings[i].nanoseconds = {contestants[i].name, median(samples[i])};
  return timings;
}

std::vector<Figure> Report::race(const std::string& row, const std::vector<Contestant>& contestants, Effort effort) {
  const std::vector<Timing> timings = measure(contestants, effort);
  std::vector<Figure> figures;
  for (const Timing& timing : timings) {
    if (timing.checksum != timings.front().checksum) {
      fail(row, "the checksums of " + contestants.front().name + " and " + timing.nanoseconds.name + " differ");
    }
    figures.push_back(timing.nanoseconds);
  }
  return figures;
}

void Report::judge(const std::string& row, const Figure& subject, const Figure& baseline, const char* unit,
                   std::optional<double> bar) {
  const double ratio = baseline.value / subject.value;
  std::printf("%-30s %-10s %9.3f %-3s  %-10s %9.3f %-3s  ratio %6.2f  ", row.c_str(), subject.name.c_str(),
              subject.value, unit, baseline.name.c_str(), baseline.value, unit, ratio);
  if (bar) {
    const bool met = ratio >= *bar;
    std::printf("bar %5.2f  %s\n", *bar, met ? "ok" : "MISSED");
    if (!met) failed_rows_.push_back(row);
  } else {
    std::puts("no bar");
  }
  std::fflush(stdout);
}

void Report::compare(const std::string& row, const std::vector<Contestant>& contestants, std::optional<double> bar) {
  const std::vector<Figure> figures = race(row, contestants);
  judge(row, figures.front(), *std::ranges::min_element(figures.begin() + 1, figures.end(), {}, &Figure::value), "ns",
        bar);
}

void Report::fail(const std::string& row, const std::string& reason) {
  std::printf("%-30s FAILED: %s\n", row.c_str(), reason.c_str());
  failed_rows_.push_back(row);
}

Benchmark::Benchmark(std::string benchmark_name, std::function<void(Report&)> body)
    : name(std::move(benchmark_name)), run(std::move(body)) {}

Benchmark::Benchmark(const std::string& row, std::optional<double> bar, const std::vector<Contestant>& contestants)
    : Benchmark(row, [=](Report& report) { report.compare(row, contestants, bar); }) {}

Registration::Registration(std::initializer_list<Benchmark> benchmarks) {
  registry().insert(registry().end(), benchmarks);
}

const std::vector<Benchmark>& registered_benchmarks() { return registry(); }

}  // namespace bench
