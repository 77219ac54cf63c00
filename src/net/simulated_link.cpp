#include "quire/net/simulated_link.hpp"

#include <algorithm>

namespace quire::net {

SimulatedLink::SimulatedLink(const LinkOptions& options) : random_(options.seed) { set_options(options); }

void SimulatedLink::set_options(const LinkOptions& options) {
  const auto is_share = [](double share) { return share >= 0 && share <= 1; };
  const auto is_time = [](std::chrono::nanoseconds time) {
    return time.count() >= 0 && time <= std::chrono::hours(24);
  };
  if (!is_share(options.loss) || !is_share(options.repeats) || !is_time(options.latency) || !is_time(options.jitter) ||
      !is_time(options.longest_queue)) {
    detail::fail("a SimulatedLink's loss and repeats must be from 0 to 1, and its times from 0 to a day");
  }
  options_ = options;
}

std::chrono::nanoseconds SimulatedLink::travel_time() {
  return options_.latency + std::chrono::nanoseconds(random_.uniform<std::int64_t>(0, options_.jitter.count()));
}

void SimulatedLink::send(Channel channel, std::span<const std::byte> packet) {
  const bool reliable = channel == Channel::reliable;
  free_at_ = options_.bytes_per_second != 0 ? std::max(free_at_, now_) : now_;
  if (!reliable && free_at_ - now_ > options_.longest_queue) return;
  if (options_.bytes_per_second != 0)
    free_at_ += std::chrono::nanoseconds(packet.size() * std::uint64_t{1'000'000'000} / options_.bytes_per_second);
  const auto arrive = [&](std::chrono::nanoseconds at) {
    on_their_way_.emplace(at, Packet{channel, {packet.begin(), packet.end()}});
  };
  if (reliable) {
    constexpr int most_tries = 16;
    std::chrono::nanoseconds at = free_at_ + travel_time();
    for (int i = 0; i < most_tries && random_.chance(options_.loss); ++i) at += 2 * options_.latency;
    arrive(last_reliable_ = std::max(last_reliable_, at));
  } else if (!random_.chance(options_.loss)) {
    arrive(free_at_ + travel_time());
    if (random_.chance(options_.repeats)) arrive(free_at_ + travel_time());
  }
}

void SimulatedLink::receive(Sink sink) {
  while (!on_their_way_.empty() && on_their_way_.begin()->first <= now_) {
    const auto arrived = on_their_way_.extract(on_their_way_.begin());
    sink(arrived.mapped().channel, arrived.mapped().bytes);
  }
}

}  // namespace quire::net
