#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/workload.hpp"

namespace bench {

struct Contestant {
  std::string name;
  std::function<std::unique_ptr<Workload>()> make;
};

/// A contestant that builds a W from these arguments.
template <class W, class... Args>
Contestant contestant(const std::string& name, Args... args) {
  return {name, [=] { return std::make_unique<W>(args...); }};
}

struct Effort {
  /// How often the scenes are built afresh, so that no one placement in memory decides the result.
  int scenes = 3;
  /// How often the contestants take turns in each scene.
  int turns = 5;
  /// Timed runs in a turn.
  int runs = 3;
  /// Untimed runs that open a turn, to refill the caches after the other contestants.
  int warm_ups = 1;
};

/// A measurement of which less is better.
struct Figure {
  std::string name;
  double value = 0;
};

/// Prints the lines, and remembers whether anything went wrong.
class Report {
 public:
  /// Each contestant's median nanoseconds for an item. Fails the run if their checksums differ.
  std::vector<Figure> race(const std::string& row, const std::vector<Contestant>& contestants, Effort effort = {});

  /// Prints a line. Fails the run if `baseline / subject` is under the bar.
  void judge(const std::string& row, const Figure& subject, const Figure& baseline, const char* unit,
             std::optional<double> bar);

  /// Races the contestants, and judges the first against the fastest of the others.
  void compare(const std::string& row, const std::vector<Contestant>& contestants, std::optional<double> bar);

  void fail(const std::string& row, const std::string& reason);
  [[nodiscard]] const std::vector<std::string>& failed_rows() const { return failed_rows_; }

 private:
  std::vector<std::string> failed_rows_;
};

struct Timing {
  Figure nanoseconds;
  std::uint64_t checksum = 0;
};

/// Interleaves the contestants and takes medians. Unlike Report::race, it lets them do different work.
std::vector<Timing> measure(const std::vector<Contestant>& contestants, Effort effort);

/// What one name on the command line runs.
struct Benchmark {
  Benchmark(std::string benchmark_name, std::function<void(Report&)> body);
  /// A row that is one call of Report::compare.
  Benchmark(const std::string& row, std::optional<double> bar, const std::vector<Contestant>& contestants);

  std::string name;
  std::function<void(Report&)> run;
};

/// A constant of this type, at namespace scope, adds a file's benchmarks to the program.
struct Registration {
  Registration(std::initializer_list<Benchmark> benchmarks);
};

const std::vector<Benchmark>& registered_benchmarks();

}  // namespace bench
