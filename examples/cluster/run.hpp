// What the two examples share: their options, and the loop with its checkpoints and its report.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <quire/cluster.hpp>
#include <string>

namespace example {

struct Settings {
  std::uint64_t steps = 100;
  std::uint64_t threads = 1;
  std::uint64_t seed = 1;
  /// Each example has its own defaults for these two.
  std::optional<std::uint64_t> entities;
  std::optional<bool> balance;
  std::string save;
  std::string load;
  std::string output = "flock.png";
};

struct Simulation {
  /// Spawns this rank's entities and exchanges them, unless the run resumes a checkpoint.
  std::function<quire::cluster::Outcome()> start;
  std::function<quire::cluster::Outcome()> step;
  /// Every rank calls it, straight after a start, a load or a step, and rank 0 prints the line that it returns.
  std::function<std::string()> describe;
  /// Runs after the last step.
  std::function<quire::Result<void>()> finish = [] { return quire::Result<void>(); };
  bool balances = false;
};

/// Returns the program's exit code.
int run(const Settings& settings, quire::World& world, quire::cluster::Cluster& cluster, const Simulation& simulation);
/// Prints the error on rank 0, and returns the program's exit code.
int report(const quire::Error& error);

int run_melt(const Settings& settings);
int run_flock(const Settings& settings);

}  // namespace example
