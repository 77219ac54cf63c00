// Comparing checksums, and after one that differs, whole worlds.
#include <algorithm>

#include "quire/save/load.hpp"
#include "quire/save/save.hpp"
#include "rollback/session_state.hpp"
#include "save/keyframe.hpp"

namespace quire::detail::rolling {

void SessionState::take_checksums(SessionPeer& peer, Tick first, std::span<const std::uint32_t> checksums) const {
  Comparison& comparison = peer.comparison;
  // A peer starts further on if it has nothing earlier.
  if (!checksums.empty() && first > comparison.next_to_verify + comparison.waiting.size() && comparison.waiting.empty())
    comparison.next_to_verify = first;
  for (const std::uint32_t checksum : checksums) {
    if (first++ == comparison.next_to_verify + comparison.waiting.size() && comparison.waiting.size() < longest_lag)
      comparison.waiting.push_back(checksum);
  }
}

void SessionState::write_checksums(const SessionPeer& peer, SessionPacketWriter& out) const {
  constexpr std::size_t most = 128;
  const Tick first = std::max({peer.status ? peer.status->next_checksum : 0, peer.keyframe_tick, timeline.first()});
  std::vector<std::uint32_t> checksums;
  for (Tick tick = first; tick <= timeline.confirmed() && checksums.size() < most; ++tick)
    checksums.push_back(static_cast<std::uint32_t>(timeline[tick].checksum));
  if (!checksums.empty()) out.add(first, checksums);
}

void SessionState::dispute(SessionPeer& peer, Tick tick) {
  Comparison& comparison = peer.comparison;
  comparison.disputed = tick;
  comparison.last_progress = sends;
  const Snapshot& own = timeline[tick].snapshot;
  const Result<World> world = world_at(timeline.driver.world(), own);
  Bytes bytes;
  if (!world || !save_memory(*world, bytes, {.compress = can_compress(), .allow_loss = true})) return;
  comparison.own = own;
  comparison.own_size = bytes.size();
  peer.outgoing.emplace(TransferName{false, tick}, std::move(bytes));
}

Difference SessionState::difference_from(SessionPeer& peer) const {
  const auto unknown = [](std::string_view why) {
    return Difference{.message = text("the checksums differ, and ", why)};
  };
  if (!peer.comparison.own) return unknown("this peer no longer has its world of that tick");
  if (!peer.incoming || peer.incoming->name().is_keyframe || !peer.incoming->is_whole())
    return unknown("the other peer's world has not come");
  const Result<World> own = world_at(timeline.driver.world(), peer.comparison.own);
  if (!own) return unknown(own.error().message());
  World theirs(options_of(own->core()));
  const std::uint64_t limit = (std::uint64_t{64} << 20) + (32 * own->stats().bytes);
  const Result<LoadReport> loaded =
      load_memory(theirs, std::exchange(peer.incoming->bytes, {}), {.allow_loss = true, .memory_limit = limit});
  if (!loaded) return unknown(text("of the other peer's world this one ", loaded.error().message()));
  if (std::optional<Difference> difference = first_difference(*own, theirs)) return *std::move(difference);
  return unknown(loaded->unknown.empty() ? "the other peer's components have other fields"
                                         : text("only the other peer has ", loaded->unknown[0]));
}

void SessionState::compare(int number, SessionPeer& peer) {
  if (!timeline.has_started()) return;
  Comparison& comparison = peer.comparison;
  for (; !comparison.waiting.empty() && comparison.next_to_verify <= timeline.confirmed();
       ++comparison.next_to_verify) {
    const Tick tick = comparison.next_to_verify;
    const bool differs =
        tick >= timeline.first() && comparison.waiting.front() != static_cast<std::uint32_t>(timeline[tick].checksum);
    if (differs && !comparison.disputed) dispute(peer, tick);
    comparison.waiting.pop_front();
  }
  if (!comparison.disputed || comparison.is_settled) return;
  constexpr std::uint64_t patience = 300;
  const bool has_theirs = peer.incoming && !peer.incoming->name().is_keyframe && peer.incoming->is_whole();
  if (comparison.own && !has_theirs && sends - comparison.last_progress < patience) return;
  if (!desync) {
    desync = {*comparison.disputed, difference_from(peer)};
    desync_peer = number;
  }
  if (has_theirs) peer.incoming->bytes = Bytes();
  comparison.own = {};
  comparison.is_settled = true;
}

}  // namespace quire::detail::rolling
