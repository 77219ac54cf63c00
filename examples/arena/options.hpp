#pragma once

#include <quire/quire.hpp>

#include <cstdint>
#include <span>
#include <string>

namespace arena {

inline constexpr std::uint64_t most_pilots = 64;

/// The command line. `usage()` says what each means.
struct Options {
  static quire::Result<Options> parse(std::span<char* const> arguments);
  static std::string usage();

  /// Where a client on this machine finds the server.
  [[nodiscard]] std::string own_address() const { return address == "0.0.0.0" ? "127.0.0.1" : address; }

  bool help = false;
  std::string name = "pilot";
  std::uint64_t wingmen = 0;
  std::string join;
  std::string fingerprint;
  std::string keys;
  bool serve = false;
  std::string address = "127.0.0.1";
  std::uint64_t port = 0;
  std::string load;
  std::string save;
  std::string data;
  std::uint64_t seed = 1;
  double loss = 0;
  std::uint64_t latency = 0;
  std::uint64_t jitter = 0;
  bool inspect = false;

  bool no_gpu = false;
  bool autopilot = false;
  std::uint64_t frames = 0;
  std::string screenshot;

  std::uint64_t bots = 0;
  std::uint64_t ticks = 0;
  std::uint64_t late = 0;
  bool soak = false;
  bool tamper = false;
  bool bot = false;
};

}  // namespace arena
