#include "run.hpp"

#include <mpi.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>

namespace example {
namespace {

void print_costs(const quire::cluster::Cluster& cluster, const quire::cluster::Traffic& before, std::uint64_t steps,
                 double seconds) {
  const quire::cluster::Traffic& now = cluster.traffic();
  const auto each_step = [&](std::uint64_t total) { return static_cast<double>(total) / static_cast<double>(steps); };
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const std::array own{each_step(now.bytes - before.bytes), each_step(now.messages - before.messages),
                       each_step(now.collectives - before.collectives), static_cast<double>(usage.ru_maxrss) / 1024};
  std::array<double, 4> total{};
  std::array<double, 4> most{};
  MPI_Reduce(own.data(), total.data(), own.size(), MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  MPI_Reduce(own.data(), most.data(), own.size(), MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  if (cluster.rank() != 0) return;
  std::printf("Loop time of %.4f s for %" PRIu64 " steps. The largest rank has used %.0f MiB.\n", seconds, steps,
              most[3]);
  std::printf(
      "In a step a rank sends %.0f bytes (at most %.0f) in %.1f messages (at most %.1f), and joins %.1f collectives.\n",
      total[0] / cluster.size(), most[0], total[1] / cluster.size(), most[1], most[2]);
}

quire::Result<void> run_steps(const Settings& settings, quire::World& world, quire::cluster::Cluster& cluster,
                              const Simulation& simulation) {
  const auto show = [&] {
    const std::string line = simulation.describe();
    if (cluster.rank() != 0) return;
    std::printf("step %6" PRIu64 "  %s\n", world.resource<quire::Time>()->tick, line.c_str());
    std::fflush(stdout);
  };
  show();
  const quire::cluster::Traffic before = cluster.traffic();
  const double start = MPI_Wtime();
  for (std::uint64_t step = 1; step <= settings.steps; ++step) {
    if (const quire::cluster::Outcome stepped = simulation.step(); !stepped) return stepped.error();
    if (step % std::max<std::uint64_t>(settings.steps / 10, 1) == 0 || step == settings.steps) show();
    if (settings.balance.value_or(simulation.balances) && step % 10 == 0) {
      if (const quire::cluster::Outcome balanced = cluster.balance(); !balanced) return balanced.error();
    }
  }
  if (settings.steps != 0) print_costs(cluster, before, settings.steps, MPI_Wtime() - start);
  return simulation.finish();
}

}  // namespace

int report(const quire::Error& error) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::fprintf(stderr, "error: %s\n", error.message().c_str());
  return 1;
}

int run(const Settings& settings, quire::World& world, quire::cluster::Cluster& cluster, const Simulation& simulation) {
  const quire::cluster::Outcome started = settings.load.empty() ? simulation.start() : cluster.load(settings.load);
  if (!started) return report(started.error());
  const std::uint64_t entities = cluster.count();
  if (cluster.rank() == 0)
    std::printf("%" PRIu64 " entities on %d rank%s\n", entities, cluster.size(), cluster.size() == 1 ? "" : "s");
  if (const quire::Result<void> ran = run_steps(settings, world, cluster, simulation); !ran) return report(ran.error());
  if (!settings.save.empty()) {
    if (const quire::cluster::Outcome saved = cluster.save(settings.save); !saved) return report(saved.error());
  }
  const std::uint64_t checksum = cluster.checksum();
  if (cluster.rank() == 0) std::printf("checksum %016" PRIx64 "\n", checksum);
  return 0;
}

}  // namespace example
