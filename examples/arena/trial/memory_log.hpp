#pragma once

#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "online/host.hpp"
#include "trial/squad.hpp"

namespace arena {

/// Prints a soak's memory as it goes: the server's process, its world, and the one bot that stays throughout.
class MemoryLog {
 public:
  explicit MemoryLog(std::uint64_t ticks) : ticks_(ticks) {
    std::puts("    tick  joins  wave  entities  world KiB  server MiB  bot MiB");
  }

  /// Call it after each tick, counting from 1.
  void note(std::uint64_t tick, const quire::World& world, const Squad& squad) {
    if (tick % std::max<std::uint64_t>(1, ticks_ / 20) != 0) return;
    const double server = resident_mib(getpid());
    const double bot = resident_mib(squad.veteran());
    Peak& peak = tick <= ticks_ / 2 ? first_half_ : second_half_;
    peak = {std::max(peak.server, server), std::max(peak.bot, bot)};
    std::printf("%8" PRIu64 " %6zu %5d %9zu %10zu %11.2f %8.2f\n", tick, squad.started(), world.resource<Match>()->wave,
                world.size(), world.stats().bytes >> 10, server, bot);
  }

  void conclude() const {
    std::printf("Most memory in the first half and in the second: server %.2f and %.2f MiB, bot %.2f and %.2f MiB\n",
                first_half_.server, second_half_.server, first_half_.bot, second_half_.bot);
  }

 private:
  struct Peak {
    double server = 0;
    double bot = 0;
  };

  std::uint64_t ticks_;
  Peak first_half_;
  Peak second_half_;
};

}  // namespace arena
