// A spiral galaxy of particles that are born, flare, fall and die.

#include <quire/quire.hpp>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "picture.hpp"
#include "simulation.hpp"

namespace {

constexpr const char* usage = "usage: demo [--entities N] [--frames N] [--output FILE]";
constexpr std::size_t most_entities = 16'777'215;
constexpr std::size_t most_frames = 10'000'000;

struct Options {
  std::size_t entities = 1'000'000;
  std::size_t frames = 600;
  std::string output = "demo.png";
};

[[noreturn]] void refuse(const std::string& reason) {
  std::fprintf(stderr, "demo: %s\n%s\n", reason.c_str(), usage);
  std::exit(2);
}

std::size_t parse_count(const std::string& option, const std::string& text, std::size_t most) {
  std::size_t count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > most) {
    refuse(option + " takes a whole number from 1 to " + std::to_string(most) + ", not '" + text + "'");
  }
  return count;
}

Options parse_options(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; ++i) {
    const std::string option = argv[i];
    const auto value = [&] {
      if (++i == argc) refuse(option + " needs a value");
      return std::string(argv[i]);
    };
    if (option == "--entities") {
      options.entities = parse_count(option, value(), most_entities);
    } else if (option == "--frames") {
      options.frames = parse_count(option, value(), most_frames);
    } else if (option == "--output") {
      options.output = value();
    } else if (option == "--help" || option == "-h") {
      std::puts(usage);
      std::exit(EXIT_SUCCESS);
    } else {
      refuse("unknown option '" + option + "'");
    }
  }
  return options;
}

/// Returns each frame's time in milliseconds.
std::vector<double> run_frames(quire::World& world, std::size_t frames) {
  using Clock = std::chrono::steady_clock;
  const std::size_t frames_per_line = std::max<std::size_t>(1, frames / 10);
  std::vector<double> times;
  for (std::size_t frame = 1; frame <= frames; ++frame) {
    const Clock::time_point start = Clock::now();
    demo::run_frame(world);
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());

    if (frame % frames_per_line != 0 && frame != frames) continue;
    const demo::Totals& totals = *world.resource<demo::Totals>();
    std::printf("frame %4zu/%zu: %zu alive; %zu born, %zu died, %zu ignited, %zu cooled\n", frame, frames,
                std::size_t{world.size()}, totals.born, totals.died, totals.ignited, totals.cooled);
    std::fflush(stdout);
  }
  return times;
}

double percentile(const std::vector<double>& sorted, std::size_t percent) {
  return sorted[(sorted.size() * percent + 99) / 100 - 1];
}

}  // namespace

int main(int argc, char** argv) {
  const Options options = parse_options(argc, argv);

  quire::World world;
  demo::create_galaxy(world, options.entities);
  std::vector<double> times = run_frames(world, options.frames);

  if (!demo::write_picture(world, options.output)) {
    std::fprintf(stderr, "demo: cannot write %s\n", options.output.c_str());
    return EXIT_FAILURE;
  }
  std::printf("Wrote the last frame to %s\n", options.output.c_str());

  std::ranges::sort(times);
  std::printf("%zu entities, frame time: median %.2f ms, 99th percentile %.2f ms\n", options.entities,
              percentile(times, 50), percentile(times, 99));
  return EXIT_SUCCESS;
}
