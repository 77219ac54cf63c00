// A spiral galaxy of particles that are born, flare, fall and die.

#include <quire/save.hpp>
#include <quire/schedule.hpp>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "inspection.hpp"
#include "picture.hpp"
#include "simulation.hpp"

namespace {

constexpr const char* usage =
    "usage: demo [--entities N] [--frames N] [--threads N] [--output FILE] [--trace FILE]\n"
    "            [--load FILE] [--save FILE] [--inspect]";
constexpr std::size_t most_entities = 16'777'215;
constexpr std::size_t most_frames = 10'000'000;
constexpr double vr_frame_ms = 1000.0 / 90;

struct Options {
  std::size_t entities = 1'000'000;
  /// 0 for the default: 600, or with `inspect` as many as run until Ctrl+C.
  std::size_t frames = 0;
  /// 0 for one on each core.
  std::size_t threads = 0;
  std::string output = "demo.png";
  std::string trace;
  /// Goes on from a saved galaxy, whose size then counts in place of `entities`.
  std::string load;
  std::string save;
  bool inspect = false;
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
    } else if (option == "--threads") {
      options.threads = parse_count(option, value(), quire::ThreadPool::max_threads);
    } else if (option == "--trace") {
      options.trace = value();
    } else if (option == "--load") {
      options.load = value();
    } else if (option == "--save") {
      options.save = value();
    } else if (option == "--output") {
      options.output = value();
    } else if (option == "--inspect") {
      options.inspect = true;
    } else if (option == "--help" || option == "-h") {
      std::puts(usage);
      std::exit(EXIT_SUCCESS);
    } else {
      refuse("unknown option '" + option + "'");
    }
  }
  if (options.frames == 0) options.frames = options.inspect ? most_frames : 600;
  return options;
}

/// Returns each frame's time in milliseconds. `pace` is optional.
std::vector<double> run_frames(quire::Schedule& schedule, std::size_t frames, const demo::Pace& pace) {
  const quire::World& world = schedule.world();
  const std::size_t frames_per_line = std::max<std::size_t>(1, frames / 10);
  std::vector<double> times;
  for (std::size_t frame = 1; frame <= frames; ++frame) {
    schedule.tick(1.0f / 60);
    times.push_back(schedule.diagnostics().frames().duration_ms);
    if (pace && !pace()) break;

    if (frame % frames_per_line != 0 && frame != frames) continue;
    const demo::Totals& totals = *world.resource<demo::Totals>();
    std::printf("frame %4zu/%zu: %zu alive; %zu born, %zu died, %zu ignited, %zu cooled\n", frame, frames,
                std::size_t{world.size()}, totals.born, totals.died, totals.ignited, totals.cooled);
    std::fflush(stdout);
  }
  return times;
}

template <class T>
void insist(const quire::Result<T>& result) {
  if (result) return;
  std::fprintf(stderr, "demo: %s\n", result.error().message().c_str());
  std::exit(EXIT_FAILURE);
}

double percentile(const std::vector<double>& sorted, std::size_t percent) {
  return sorted[(sorted.size() * percent + 99) / 100 - 1];
}

}  // namespace

int main(int argc, char** argv) {
  const Options options = parse_options(argc, argv);

  quire::World world;
  if (options.load.empty()) {
    demo::create_galaxy(world, options.entities);
  } else {
    insist(quire::load_file(world, options.load));
    if (!demo::holds_galaxy(world)) refuse(options.load + " holds no galaxy. Make one with --save");
    std::printf("Loaded %zu entities from %s\n", world.size(), options.load.c_str());
  }
  quire::Schedule schedule(world, {.threads = options.threads, .frame_budget_ms = vr_frame_ms});
  demo::add_systems(schedule);
  if (!options.trace.empty()) schedule.start_trace();
  const quire::Result<demo::Pace> pace = options.inspect ? demo::start_inspector(schedule) : demo::Pace();
  insist(pace);
  std::vector<double> times = run_frames(schedule, options.frames, *pace);
  std::printf("\n%s\n", schedule.diagnostics().table().c_str());
  if (!options.trace.empty()) insist(schedule.write_trace(options.trace));
  if (!options.save.empty()) {
    insist(quire::save_file(world, options.save));
    std::printf("Saved the galaxy to %s\n", options.save.c_str());
  }

  if (!demo::write_picture(world, options.output)) {
    std::fprintf(stderr, "demo: cannot write %s\n", options.output.c_str());
    return EXIT_FAILURE;
  }
  std::printf("Wrote the last frame to %s\n", options.output.c_str());

  std::ranges::sort(times);
  std::printf("About %.0f entities fit a 90 Hz VR frame of %.1f ms, going by the 99th percentile\n",
              static_cast<double>(world.size()) * vr_frame_ms / percentile(times, 99), vr_frame_ms);
  std::printf("%zu entities on %zu threads, frame time: median %.2f ms, 99th percentile %.2f ms\n", world.size(),
              schedule.executor().threads(), percentile(times, 50), percentile(times, 99));
  return EXIT_SUCCESS;
}
