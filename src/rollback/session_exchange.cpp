// What a session sends and receives. Each send repeats all that a peer has not said that it has.
#include <algorithm>

#include "rollback/session_state.hpp"

namespace quire::detail::rolling {

SessionPeer* SessionState::sender_of(int from, const PacketStart& start) {
  // Another player may take over from a host that has fallen silent.
  constexpr std::uint64_t silent_sends = 16;
  const bool has_host =
      peers.contains(host_) && (host_term_ != 0 ? sends - peers.at(host_).heard_at < silent_sends : from == host_);
  if (is_following && start.follows && is_player(from) && from != host_ && !has_host) {
    peers.clear();
    peers[host_ = from];
    host_term_ = 0;
  }
  const auto found = peers.find(from);
  if (found == peers.end() && !is_following && !start.follows && is_player(from)) unaware_.insert(from);
  if (found == peers.end()) return nullptr;
  SessionPeer& peer = found->second;
  if (!start.follows) {
    if (is_following || !is_player(from) || start.term != peer.life || (peer.term != 0 && !peer.is_seated))
      return nullptr;
    peer.has_played = true;
    return &peer;
  }
  if (is_following && start.term > host_term_) {
    peer = {.heard_at = sends};
    host_term_ = start.term;
    has_keyframe_ = false;
  }
  const bool is_from_host = host_term_ != 0 && from == host_ && peer.term == 0;
  return start.term != 0 && start.term == (is_from_host ? host_term_ : peer.term) ? &peer : nullptr;
}

void SessionState::take_status(int from, SessionPeer& peer, const SessionPacket& packet) {
  if (packet.start.sequence <= peer.sequence) return;
  const PeerStatus& status = *(peer.status = packet.status);
  peer.sequence = packet.start.sequence;
  if (status.echo != 0 && status.echo <= sends) {
    peer.round_trip = sends - status.echo;
    peer.shortest_round_trip = std::min(peer.shortest_round_trip, peer.round_trip);
  }
  if (is_following) return;
  const bool is_its_follower = peer.term != 0 && !peer.has_played;
  if (is_its_follower) return;
  if (const PlaceReport& own = status.places[local()];
      own.life == roster[local()].life && own.standing != Standing::playing) {
    is_removed = true;
    error.emplace(ErrorCode::forbidden,
                  text("player ", from, " has removed this one. Come back with a new session, as a late player"));
    return;
  }
  constexpr std::int64_t longest_lead = 1024;
  peer.lead = std::clamp(static_cast<std::int64_t>(timeline.current() - status.tick), -longest_lead, longest_lead);
  if (!packet.start.follows && status.echo != 0)
    peer.advantage += ((static_cast<double>(peer.lead - status.lead) / 2) - peer.advantage) / 16;
  for (std::size_t player = 0; player < roster.size(); ++player) {
    const PlaceReport& theirs = status.places[player];
    const bool is_third = player != local() && player != static_cast<std::size_t>(from);
    if (is_third && theirs.life == roster[player].life && theirs.standing != Standing::playing)
      roster.begin_leaving(player);
  }
  const auto has_caught_up = [&](const PlaceReport& place) {
    return place.known >= roster.absent_until(static_cast<std::size_t>(from));
  };
  if (peer.term != 0 && std::ranges::all_of(status.places, has_caught_up)) peer.term = 0;
}

void SessionState::take_inputs(int from, const InputRun& run) {
  if (!is_player(from) || (!is_following && (run.player == local() ||
                                             roster[static_cast<std::size_t>(from)].standing != Standing::playing)))
    return;
  constexpr Tick furthest_ahead = 1024;
  Tick last = timeline.current() + furthest_ahead + (host_term_ != 0 ? longest_lag : 0);
  const PlaceReport& place = roster[run.player];
  const bool is_own = run.player == static_cast<std::size_t>(from);
  if (!is_following && !is_own && place.standing != Standing::leaving)
    last = std::min(last, std::max(place.vacated, from == host_ ? catches_up_to_ : 0));
  while (place.known < last && place.known + 1 >= run.first && place.known + 1 - run.first < run.inputs.size()) {
    TickInput input = run.inputs[static_cast<std::size_t>(place.known + 1 - run.first)];
    // No one can give away the place of a player who is there.
    if (input.joining && input.joining->player == local() && !is_following) input.joining.reset();
    roster.push(run.player, std::move(input));
  }
}

void SessionState::take_piece(int from, SessionPeer& peer, const Piece& piece) {
  if (!peer.incoming || peer.incoming->name() != piece.name) {
    const Comparison& comparison = peer.comparison;
    const bool is_wanted = piece.name.is_keyframe ? is_following && from == host_ && !peer.incoming
                                                  : comparison.own && comparison.disputed == piece.name.tick;
    if (!is_wanted) return;
    constexpr std::size_t leeway = std::size_t{1} << 20;
    if (piece.size > (piece.name.is_keyframe ? options.max_keyframe_bytes : leeway + (8 * comparison.own_size))) {
      if (piece.name.is_keyframe)
        error.emplace(ErrorCode::limit_exceeded, "cannot join: the host's world is larger than max_keyframe_bytes");
      return;
    }
    peer.incoming.emplace(piece.name, piece.size);
  }
  if (peer.incoming->take(piece)) peer.comparison.last_progress = sends;
  peer.owes_receipt = true;
}

Result<void> SessionState::receive(int from, ByteSpan bytes) {
  const auto refusal = [&](const Error& why) {
    ++stats.packets_refused;
    return located(text("peer ", from), why);
  };
  if (is_advancing_) return refusal({ErrorCode::busy, "its packet came during a step. Call receive between steps"});
  const Result<SessionPacket> packet = read_session_packet(bytes, game_, codec);
  if (!packet) return refusal(packet.error());
  if (from < 0 || from == options.local ||
      packet->start.from != static_cast<std::size_t>(std::min(from, options.players)))
    return refusal({ErrorCode::invalid_argument,
                    text("its packet is from peer ", packet->start.from, ". Each peer needs its own number")});
  begin();
  if (packet->status && packet->status->origin != 0 && origin_ != 0 && packet->status->origin != origin_)
    return refusal({ErrorCode::incompatible, "it started at another Time::tick, or with other players absent"});
  SessionPeer* peer = sender_of(from, packet->start);
  if (peer == nullptr) return {};

  peer->heard_at = sends;
  if (packet->piece) take_piece(from, *peer, *packet->piece);
  if (packet->receipt && peer->outgoing && peer->outgoing->take(*packet->receipt) && peer->outgoing->is_done())
    peer->outgoing.reset();
  if (is_following && !has_keyframe_) {
    peer->sequence = std::max(peer->sequence, packet->start.sequence);
    return {};
  }
  if (packet->status) take_status(from, *peer, *packet);
  take_checksums(*peer, packet->first_checksum, packet->checksums);
  const bool gives_inputs = peer->term == 0 || peer->has_played;
  for (const InputRun& run : gives_inputs ? std::span(packet->runs) : std::span<const InputRun>())
    take_inputs(from, run);
  roster.fill_vacancies();
  if (is_following && is_player(options.local) && peer->status) take_place(*peer->status);
  follow_roster();
  return {};
}

PeerStatus SessionState::status_for(const SessionPeer& peer) const {
  constexpr Tick caught_up = 8;
  const bool has_world = !is_following || has_keyframe_;
  const Comparison& comparison = peer.comparison;
  PeerStatus status{timeline.current(),
                    peer.lead,
                    peer.sequence,
                    origin_,
                    peer.is_seated,
                    comparison.next_to_verify + comparison.waiting.size(),
                    comparison.disputed.value_or(comparison.next_to_verify)};
  for (std::size_t player = 0; player < roster.size(); ++player) status.places.push_back(roster[player]);
  // Until it has the keyframe, it speaks as if it had nothing else.
  if (!has_world) {
    status.next_checksum = status.next_to_verify = peer.incoming ? peer.incoming->name().tick : 0;
    for (PlaceReport& place : status.places) place.known = status.next_checksum;
  }
  if (is_following) {
    status.is_ready =
        has_world && peer.status &&
        peer.status->tick <= timeline.current() + caught_up + static_cast<Tick>(options.max_rollback) + peer.round_trip;
  }
  return status;
}

void SessionState::write_inputs(const SessionPeer& peer, SessionPacketWriter& out) const {
  constexpr std::size_t bytes_for_each = 8 * rollback::max_packet_size;
  for (std::size_t player = 0; player < roster.size(); ++player) {
    const PlaceReport& place = roster[player];
    const Tick has = std::max(peer.status ? peer.status->places[player].known : 0, peer.keyframe_tick);
    const bool sends_all = player == local() || peer.term != 0 || place.standing == Standing::leaving;
    const Tick last = sends_all ? place.known : std::min(place.known, place.vacated);
    out.add(roster, player, std::max(has + 1, roster.oldest(player)), last,
            bytes_for_each / (peer.term != 0 ? roster.size() : 1));
  }
}

void SessionState::write_to(SessionPeer& peer, std::vector<Bytes>& packets) {
  if (is_following && host_term_ == 0) return;
  const bool leads = peer.term != 0 && !peer.has_played;
  SessionPacketWriter out({game_, std::min(local(), roster.size()), sends, is_following || leads,
                           is_following ? host_term_
                           : leads      ? peer.term
                                        : roster[local()].life},
                          packets);
  const bool awaits_keyframe = leads && peer.outgoing && !peer.comparison.disputed;
  out.add(status_for(peer));
  if (std::exchange(peer.owes_receipt, false)) out.add(peer.incoming->receipt());
  if (!is_following && !awaits_keyframe) write_inputs(peer, out);
  if (!awaits_keyframe && (!is_following || has_keyframe_)) write_checksums(peer, out);
  if (!peer.outgoing) return;
  constexpr std::uint64_t queue = 6;
  const bool is_silent = sends - peer.heard_at > 8 * queue;
  peer.outgoing->send(sends, peer.round_trip, is_silent || peer.round_trip > peer.shortest_round_trip + queue,
                      [&](const Piece& piece) { out.add(piece); });
}

void SessionState::send(rollback::UntypedSession::Sink sink) {
  begin();
  if (is_removed) return;
  ++sends;
  // Written first, so that a sink may hand an answer straight back.
  std::vector<std::pair<int, std::vector<Bytes>>> all;
  for (auto& [to, peer] : peers) {
    if (!is_advancing_) compare(to, peer);
    write_to(peer, all.emplace_back(to, std::vector<Bytes>()).second);
  }
  for (const int to : std::exchange(unaware_, {})) {
    SessionPacketWriter({game_, local(), sends, false, roster[local()].life},
                        all.emplace_back(to, std::vector<Bytes>()).second)
        .add(status_for({}));
  }
  for (const auto& [to, packets] : all) {
    for (const Bytes& packet : packets) {
      stats.bytes_sent += packet.size();
      sink(to, packet);
    }
  }
}

}  // namespace quire::detail::rolling
