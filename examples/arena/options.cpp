#include "options.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>
#include <variant>

namespace arena {
namespace {

struct Option {
  std::string_view name;
  std::string_view value;
  std::variant<bool Options::*, std::string Options::*, std::uint64_t Options::*, double Options::*> member;
  std::string_view meaning;
  std::uint64_t least = 0;
  std::uint64_t most = UINT64_MAX;
};

constexpr Option all_options[] = {
    {"--name", "NAME", &Options::name, "Who you are. A server keeps your ship under it."},
    {"--wingmen", "N", &Options::wingmen, "Adds bots to fly with you.", 0, 8},
    {"--join", "HOST", &Options::join, "Plays on another server, at --port."},
    {"--fingerprint", "HEX", &Options::fingerprint,
     "What that server printed. Without it, the first one seen is trusted."},
    {"--keys", "FOLDER", &Options::keys, "Where your server's key, your secrets and the known servers are kept."},
    {"--serve", "", &Options::serve, "Runs only a server, until it is interrupted."},
    {"--address", "ADDRESS", &Options::address, "Where the server listens; by default 127.0.0.1."},
    {"--port", "N", &Options::port, "The server's UDP port; by default any that is free.", 0, 65535},
    {"--load", "FILE", &Options::load, "Resumes a saved match."},
    {"--save", "FILE", &Options::save, "Saves the match at the end. F5 and F9 use the file too."},
    {"--data", "FOLDER", &Options::data, "Where the prefabs and mods are."},
    {"--seed", "N", &Options::seed, "Picks the field of rocks."},
    {"--loss", "F", &Options::loss, "Throws away this share of the datagrams, each way."},
    {"--latency", "MS", &Options::latency, "Delays each packet by so many milliseconds, each way.", 0, 400},
    {"--jitter", "MS", &Options::jitter, "Delays each by up to so many more.", 0, 400},
    {"--inspect", "", &Options::inspect, "Serves the inspector, for the server or with --join for the client."},
    {"--no-gpu", "", &Options::no_gpu, "Moves the sparks on the CPU, even where Vulkan is there."},
    {"--autopilot", "", &Options::autopilot, "Lets a bot fly your ship."},
    {"--frames", "N", &Options::frames, "Plays N steps without waiting, draws the last, and ends.", 1},
    {"--screenshot", "FILE", &Options::screenshot, "With --frames, writes the last one as a BMP file."},
    {"--bots", "N", &Options::bots, "Runs a trial with N bot processes and no window.", 1, most_pilots / 2},
    {"--ticks", "N", &Options::ticks, "How long a trial lasts; by default 600. Also ends --serve or --bot.", 1},
    {"--late", "N", &Options::late, "So many of the bots join halfway through."},
    {"--soak", "", &Options::soak, "Bots come and go, and the trial reports memory over time."},
    {"--tamper", "", &Options::tamper, "One bot falsifies a replica, so the trial must fail."},
    {"--bot", "", &Options::bot, "With --join, is one bot of a trial."},
    {"--help", "", &Options::help, "Prints this."},
};

quire::Error refusal(std::string reason) { return {quire::ErrorCode::invalid_argument, std::move(reason)}; }

template <class Number>
bool read_number(const std::string& text, Number& number) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return stop == end && error == std::errc();
}

quire::Result<void> assign(Options& options, const Option& option, const std::string& text) {
  const auto wants = [&](const std::string& what) {
    return refusal(std::string(option.name) + " takes " + what + ", not '" + text + "'");
  };
  if (const auto* count = std::get_if<std::uint64_t Options::*>(&option.member)) {
    std::uint64_t& value = options.**count;
    if (read_number(text, value) && value >= option.least && value <= option.most) return {};
    return wants("a whole number from " + std::to_string(option.least) +
                 (option.most == UINT64_MAX ? " up" : " to " + std::to_string(option.most)));
  }
  if (const auto* share = std::get_if<double Options::*>(&option.member)) {
    double& value = options.**share;
    if (read_number(text, value) && value >= 0 && value <= 0.5) return {};
    return wants("a number from 0 to 0.5");
  }
  options.*std::get<std::string Options::*>(option.member) = text;
  return {};
}

quire::Result<void> check_combination(const Options& options) {
  const bool joins = !options.join.empty();
  const bool trial = options.bots != 0;
  const std::pair<bool, const char*> mistakes[] = {
      {joins + options.serve + trial > 1, "choose one of --join, --serve and --bots"},
      {joins && options.port == 0, "--join needs the server's --port"},
      {joins && !(options.load.empty() && options.save.empty()), "only the server can --load and --save"},
      {!options.fingerprint.empty() && !joins, "--fingerprint needs --join"},
      {options.bot && !joins, "--bot needs --join"},
      {!trial && (options.late != 0 || options.soak), "--late and --soak need --bots"},
      {options.late > options.bots, "--late cannot be more than --bots"},
      {options.tamper && !trial && !options.bot, "--tamper needs --bots"},
      {options.ticks != 0 && !trial && !options.serve && !options.bot, "--ticks needs --bots or --serve"},
      {!options.screenshot.empty() && options.frames == 0, "--screenshot needs --frames"},
      {(trial || options.serve) && (options.frames != 0 || options.wingmen != 0 || options.autopilot),
       "--frames, --wingmen and --autopilot need the window"},
  };
  for (const auto& [made, reason] : mistakes) {
    if (made) return refusal(reason);
  }
  return {};
}

}  // namespace

quire::Result<Options> Options::parse(std::span<char* const> arguments) {
  Options options;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string name = arguments[i];
    const Option* option = std::ranges::find(all_options, name, &Option::name);
    if (option == std::end(all_options)) return refusal("unknown option '" + name + "'. Try --help");
    if (const auto* flag = std::get_if<bool Options::*>(&option->member)) {
      options.** flag = true;
    } else if (++i == arguments.size()) {
      return refusal(name + " needs a value");
    } else if (const quire::Result<void> assigned = assign(options, *option, arguments[i]); !assigned) {
      return assigned.error();
    }
  }
  if (const quire::Result<void> sound = check_combination(options); !sound) return sound.error();
  return options;
}

std::string Options::usage() {
  std::string text = "usage: arena [OPTION...]\n\n";
  for (const Option& option : all_options) {
    std::string line = "  " + std::string(option.name) + " " + std::string(option.value);
    line.resize(22, ' ');
    text.append(line).append(option.meaning).append("\n");
  }
  return text;
}

}  // namespace arena
