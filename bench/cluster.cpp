// Runs the melt and LAMMPS through mpirun. Each reports the time of its 100 steps, without its start.

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "harness/harness.hpp"

namespace bench {
namespace {

struct MeltRun {
  std::string name;
  int ranks;
  std::string program;
};

const std::string quire_melt = "'" BENCH_CLUSTER_EXAMPLE "' melt --steps 100";
const std::string lammps_melt = "lmp -log none -in '" BENCH_SOURCE_DIR "/bench/melt.lammps'";

/// Empty if the run failed, or began with another energy than the standard one.
std::optional<double> loop_seconds(const MeltRun& run) {
  const std::string command = "OMP_NUM_THREADS=1 '" BENCH_SOURCE_DIR "/examples/cluster/launch' " +
                              std::to_string(run.ranks) + " " + run.program + " </dev/null";
  std::FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) return std::nullopt;
  std::string output;
  for (std::array<char, 256> line{}; std::fgets(line.data(), line.size(), pipe) != nullptr;) output += line.data();
  const std::string label = "Loop time of ";
  const std::size_t at = output.find(label);
  if (pclose(pipe) != 0 || at == std::string::npos || output.find("-6.7733681") == std::string::npos)
    return std::nullopt;
  return std::strtod(&output[at + label.size()], nullptr);
}

void race_melts(Report& report, const std::string& row, const std::array<MeltRun, 2>& runs, double bar) {
  constexpr std::size_t turns = 7;
  std::array<std::vector<double>, 2> seconds;
  for (std::size_t turn = 0; turn < turns; ++turn) {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const std::optional<double> taken = loop_seconds(runs[i]);
      if (!taken) return report.fail(row, runs[i].name + " did not run the standard melt");
      seconds[i].push_back(*taken);
    }
  }
  for (std::vector<double>& samples : seconds) std::ranges::sort(samples);
  report.judge(row, {runs[0].name, seconds[0][turns / 2]}, {runs[1].name, seconds[1][turns / 2]}, "s", bar);
}

const Registration cluster_rows{
    {"cluster_melt",
     [](Report& report) {
       race_melts(report, "cluster_melt", {{{"Quire", 2, quire_melt}, {"LAMMPS", 2, lammps_melt}}}, 0.4);
     }},
    {"cluster_scaling", [](Report& report) {
       race_melts(report, "cluster_scaling", {{{"2 ranks", 2, quire_melt}, {"1 rank", 1, quire_melt}}}, 1.7);
     }}};

}  // namespace
}  // namespace bench
