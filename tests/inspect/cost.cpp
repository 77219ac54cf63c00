// Measures what an inspector costs the thread that ticks: while no one looks, and for each call on a million entities.
#include <algorithm>
#include <cstdio>
#include <ctime>

#include "inspect/client.hpp"
#include "inspect/game.hpp"

namespace {

/// This thread's own, so that other work on the machine does not count.
double processor_ms() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (static_cast<double>(now.tv_sec) * 1e3) + (static_cast<double>(now.tv_nsec) / 1e6);
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void measure_idle() {
  constexpr int ticks = 20'000;
  fleet::Game game;
  const auto run = [&] {
    const double started = processor_ms();
    for (int tick = 0; tick < ticks; ++tick) game.schedule.tick(0.01F);
    return (processor_ms() - started) * 1e6 / ticks;
  };
  std::vector<double> without;
  std::vector<double> with;
  for (int round = 0; round < 31; ++round) {
    without.push_back(run());
    const auto inspector = *quire::inspect::serve(game.schedule, fleet::quiet());
    with.push_back(run());
  }
  std::printf("A tick of 3 tiny systems: %.0f ns alone, %.0f ns with an inspector\n", median(without), median(with));
}

/// With `whole`, follows `next` to the end.
void measure_call(quire::inspect::Inspector& inspector, const char* call, const std::string& members, bool whole) {
  std::vector<double> times;
  const int rounds = whole ? 1 : 21;
  for (int round = 0; round < rounds; ++round) {
    for (std::string from = "0"; from != "null";) {
      double longest = 0;
      const std::string request =
          fleet::request_for(inspector, call, ("{" + members).append("\"from\": ").append(from).append("}"));
      const fleet::Answer answer = fleet::round_trip_while(inspector.port(), request, [&] {
        const double started = processor_ms();
        inspector.poll();
        longest = std::max(longest, processor_ms() - started);
      });
      if (answer.status != 200) quire::detail::fail(answer.body);
      times.push_back(longest);
      from = whole ? answer["next"] : "null";
    }
  }
  std::printf("%-11s %-48s %4zu calls, median %.2f ms, worst %.2f ms\n", call, members.c_str(), times.size() / rounds,
              median(times), std::ranges::max(times));
}

}  // namespace

int main() {
  measure_idle();
  fleet::Game game(0);
  std::vector<quire::Entity> ids(1'000'000);
  game.world.spawn_batch(std::span(ids), [](std::size_t i) {
    return std::tuple(quire::Name{"rock " + std::to_string(i)}, fleet::Body{{static_cast<float>(i), 0}, {}});
  });
  auto inspector = *quire::inspect::serve(game.schedule, fleet::quiet());
  for (const char* call : {"status", "entities", "archetypes"}) measure_call(inspector, call, "", false);
  measure_call(inspector, "entity", R"("id": "1v0", )", false);
  measure_call(inspector, "query", R"("query": "body name", )", false);
  measure_call(inspector, "entities", R"("search": "rock 999999", )", true);
  measure_call(inspector, "query", R"("query": "body !hull", "limit": 0, )", true);
  measure_call(inspector, "query", R"("query": "body.position.x > 999990", )", true);
}
