#include "trial/squad.hpp"

#include <algorithm>

#include "interrupt.hpp"

namespace arena {

quire::Result<void> Squad::start_bot() {
  // Of those that take another's place, some are new and some come back to their ship.
  std::string name = "bot-" + std::to_string(++started_);
  const std::string earlier = "bot-" + std::to_string(started_ - random_.uniform<std::size_t>(0, 19) % started_);
  if (started_ > options_.bots && !bots_.contains(earlier)) name = earlier;

  std::vector<std::string> arguments{program_, "--bot",
                                     "--name", name,
                                     "--join", options_.own_address(),
                                     "--port", std::to_string(host_.port()),
                                     "--loss", std::to_string(options_.loss)};
  arguments.insert(arguments.end(), {"--keys", options_.keys, "--fingerprint", host_.fingerprint()});
  arguments.insert(arguments.end(),
                   {"--latency", std::to_string(options_.latency), "--jitter", std::to_string(options_.jitter)});
  const bool first = started_ == 1;
  const bool leaves = leaving_ && !first;
  const int longest_stay = static_cast<int>(std::clamp<std::uint64_t>(options_.ticks / 3, 1, 4000));
  if (leaves) arguments.insert(arguments.end(), {"--ticks", std::to_string(20 + random_.uniform(0, longest_stay - 1))});
  if (first && options_.tamper) arguments.emplace_back("--tamper");

  quire::Result<Process> process = Process::start(std::move(arguments));
  if (!process) return process.error();
  if (first) veteran_ = process->id();
  bots_.emplace(name, Bot{*std::move(process), leaves});
  return {};
}

quire::Result<void> Squad::release(const std::function<bool(Bot&)>& chosen) {
  for (auto next = bots_.begin(); next != bots_.end();) {
    const auto entry = next++;
    auto& [name, bot] = *entry;
    if (!chosen(bot)) continue;
    if (!bot.process.stop()) return quire::Error(quire::ErrorCode::io, "the process of " + name + " has failed");
    // Its goodbye may be lost, and the server would then wait for it.
    host_.listen({});
    for (const auto& [client, seat] : host_.seats()) {
      if (seat.name == name) host_.server().remove_client(client);
    }
    host_.listen({});
    bots_.erase(entry);
  }
  return {};
}

quire::Result<void> Squad::keep_at(std::size_t size) {
  quire::Result<void> outcome = release([](Bot& bot) { return !bot.process.running(); });
  while (outcome && bots_.size() < size) outcome = start_bot();
  return outcome;
}

quire::Result<void> Squad::muster(std::size_t size) {
  const auto has_joined = [&](const auto& bot) {
    return std::ranges::any_of(host_.seats(), [&](const auto& seat) { return seat.second.name == bot.first; });
  };
  // A bot that cannot join fails by itself, which ends the wait.
  while (interrupted == 0) {
    if (quire::Result<void> kept = keep_at(size); !kept) return kept;
    if (std::ranges::all_of(bots_, has_joined)) break;
    host_.listen(std::chrono::milliseconds(5));
  }
  return {};
}

quire::Result<void> Squad::stop_leaving() {
  leaving_ = false;
  return release([](Bot& bot) { return bot.leaves; });
}

quire::Result<void> Squad::dismiss() {
  for (auto& [name, bot] : bots_) {
    if (!bot.process.stop()) return quire::Error(quire::ErrorCode::io, "the process of " + name + " has failed");
  }
  return {};
}

}  // namespace arena
