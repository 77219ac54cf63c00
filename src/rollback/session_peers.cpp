// Peers that come and go.
#include <algorithm>

#include "rollback/session_state.hpp"

namespace quire::detail::rolling {

Result<void> SessionState::send_keyframe(SessionPeer& peer) {
  const Result<Keyframe> keyframe = timeline.keyframe(timeline.confirmed());
  if (!keyframe) return keyframe.error();
  Bytes bytes;
  put_fixed(bytes, keyframe->checksum);
  put_bytes(bytes, keyframe->bytes);
  peer = {.heard_at = sends, .term = ++keyframes_, .keyframe_tick = keyframe->tick};
  peer.comparison.next_to_verify = keyframe->tick;
  peer.outgoing.emplace(TransferName{true, keyframe->tick}, std::move(bytes));
  return {};
}

Result<void> SessionState::admit(int peer) {
  const auto refusal = [&](ErrorCode code, std::string_view why) {
    return Error(code, text("cannot admit peer ", peer, ": ", why));
  };
  if (is_following) return refusal(ErrorCode::invalid_argument, "only a player can. Ask one");
  if (is_advancing_) return refusal(ErrorCode::busy, "the session is running a step. Call it between steps");
  if (peer < 0) return refusal(ErrorCode::invalid_argument, "no peer has a number below 0");
  begin();
  if (is_player(peer) && roster[static_cast<std::size_t>(peer)].standing == Standing::playing)
    return refusal(ErrorCode::already_exists,
                   "that player is there. Remove it first, or list it in SessionOptions::absent");
  SessionPeer admitted;
  if (const Result<void> sent = send_keyframe(admitted); !sent)
    return refusal(sent.error().code(), sent.error().message());
  peers[peer] = std::move(admitted);
  return {};
}

void SessionState::remove(int peer) {
  if (is_advancing_)
    fail("a rollback::Session was told to remove a peer from one of its own steps. Call it between steps");
  begin();
  if (peer == options.local) return;
  peers.erase(peer);
  if (is_following || !is_player(peer)) return;
  roster.begin_leaving(static_cast<std::size_t>(peer));
  follow_roster();
}

std::optional<Joining> SessionState::seat_one() {
  for (auto& [number, peer] : peers) {
    if (!is_player(number) || peer.term == 0 || peer.is_seated || !peer.status || !peer.status->is_ready) continue;
    const auto player = static_cast<std::size_t>(number);
    if (roster[player].standing != Standing::absent) continue;
    peer.is_seated = true;
    peer.life = roster[player].life + 1;
    // Time enough for the news to reach it, and for its first input to reach the others.
    const Tick notice = std::min<Tick>(peer.round_trip, 64) + 2;
    return Joining{player, peer.life, roster[player].vacated, roster[local()].known + 1 + notice};
  }
  return std::nullopt;
}

void SessionState::take_place(const PeerStatus& host) {
  const PlaceReport& own = roster[local()];
  const Tick absent_until = roster.absent_until(local());
  if (!host.is_ready || absent_until == 0 || own.life != host.places[local()].life || own.known < absent_until ||
      host.places[local()].standing != Standing::playing) {
    return;
  }
  roster.copy_standings(host.places);
  peers.at(host_).life = roster[static_cast<std::size_t>(host_)].life;
  catches_up_to_ = absent_until;
  is_following = false;
}

void SessionState::follow_roster() {
  if (is_following) return roster.fill_vacancies();
  std::vector<const std::vector<PlaceReport>*> reports(roster.size());
  for (int number = 0; number < options.players; ++number) {
    const auto player = static_cast<std::size_t>(number);
    const auto found = peers.find(number);
    const bool plays = roster[player].standing == Standing::playing;
    const bool awaits_place = found != peers.end() && found->second.term != 0 && !found->second.is_seated;
    if (number == options.local) continue;
    if (!plays && !awaits_place) {
      peers.erase(number);
    } else if (plays && (found == peers.end() || awaits_place || found->second.life != roster[player].life)) {
      peers[number] = {.life = roster[player].life, .heard_at = sends};
    } else if (plays && found->second.status && (found->second.term == 0 || found->second.has_played)) {
      reports[player] = &found->second.status->places;
    }
  }
  roster.fill_vacancies();
  roster.agree_on_leavers(local(), reports);
  roster.fill_vacancies();
}

void SessionState::forget_the_past() {
  // A player who has just joined may ask for inputs from a little before that, and a desync needs its snapshot.
  constexpr Tick always_kept = 256;
  constexpr Tick most_snapshots = 128;
  const Tick confirmed = timeline.confirmed();
  const auto back = [&](Tick ticks) { return confirmed - std::min(confirmed, ticks); };
  Tick needed = back(always_kept);
  Tick unverified = confirmed;
  for (auto& [number, peer] : peers) {
    Tick lacks = peer.term != 0 ? peer.keyframe_tick : confirmed;
    if (peer.status)
      lacks = std::max(std::ranges::min(peer.status->places, {}, &PlaceReport::known).known, peer.keyframe_tick);
    if (peer.term != 0 && !peer.is_seated && lacks < back(longest_lag)) {
      if (const Result<void> sent = send_keyframe(peer); !sent) {
        error = located(text("cannot send the world to peer ", number), sent.error());
        peer.status.reset();
        peer.keyframe_tick = confirmed;
      }
      continue;
    }
    needed = std::min(needed, lacks);
    const Comparison& comparison = peer.comparison;
    if (!comparison.disputed)
      unverified = std::min({unverified, comparison.next_to_verify, peer.status ? peer.status->next_to_verify : 0});
  }
  needed = std::max(needed, back(longest_lag));
  roster.forget_before(needed);
  timeline.forget(std::max(unverified, back(most_snapshots)), needed);
}

}  // namespace quire::detail::rolling
