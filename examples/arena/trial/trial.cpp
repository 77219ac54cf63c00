#include "trial/trial.hpp"

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>

#include "game/pilots.hpp"
#include "interrupt.hpp"
#include "trial/memory_log.hpp"
#include "trial/squad.hpp"

namespace arena {
namespace {

using std::chrono::steady_clock;

/// A trial goes at the pace of its slowest bot. It does not wait long, for the bot may be waiting for a lost packet.
void await_inputs(Host& host) {
  const auto has_input = [&](const auto& entry) {
    const auto* orders = host.game().get<Orders>(entry.second.ship);
    return orders != nullptr && !orders->waiting.empty();
  };
  const auto deadline = steady_clock::now() + std::chrono::milliseconds(25);
  while (!std::ranges::all_of(host.seats(), has_input) && steady_clock::now() < deadline) {
    host.listen(std::chrono::milliseconds(1));
  }
}

quire::Result<void> play_match(Host& host, Squad& squad, const Options& options) {
  std::size_t size = options.bots - options.late;
  if (quire::Result<void> mustered = squad.muster(size); !mustered) return mustered;
  std::optional<MemoryLog> log;
  if (options.soak) log.emplace(options.ticks);

  const auto start = steady_clock::now();
  std::uint64_t client_ticks = 0;
  for (std::uint64_t tick = 1; tick <= options.ticks && interrupted == 0; ++tick) {
    if (tick == (options.ticks / 2) + 1) size = options.bots;
    if (quire::Result<void> mustered = squad.muster(size); !mustered) return mustered;
    await_inputs(host);
    host.game().tick();
    client_ticks += host.seats().size();
    if (log) log->note(tick, host.game(), squad);
  }
  if (interrupted != 0) return quire::Error(quire::ErrorCode::io, "the trial was interrupted");
  if (log) log->conclude();

  const quire::net::Traffic traffic = host.server().traffic();
  const double each_tick =
      static_cast<double>(traffic.bytes_sent) / static_cast<double>(std::max<std::uint64_t>(client_ticks, 1));
  std::printf("%" PRIu64 " ticks in %.1f s, to wave %d; %.0f bytes a second for each client; %" PRIu64 " of %" PRIu64
              " packets not acknowledged in time\n",
              options.ticks, std::chrono::duration<double>(steady_clock::now() - start).count(),
              host.game().resource<Match>()->wave, each_tick / step, traffic.packets_lost, traffic.packets_sent);
  return {};
}

}  // namespace

quire::Result<void> run_trial(Host& host, const Options& options, const char* program) {
  Squad squad(host, options, program);
  quire::Result<void> outcome = play_match(host, squad, options);
  if (outcome) outcome = squad.stop_leaving();
  if (outcome) outcome = squad.muster(options.bots);
  if (!outcome) return outcome;

  const std::size_t agree = audit(host);
  const std::size_t clients = std::max<std::size_t>(host.seats().size(), options.bots);
  std::printf("%zu of %zu clients agree\n", agree, clients);
  if (agree != clients) return quire::Error(quire::ErrorCode::corrupt, "not every client sees what it should");
  outcome = squad.dismiss();
  return outcome ? host.game().validate() : outcome;
}

}  // namespace arena
