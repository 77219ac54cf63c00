#pragma once

#include <map>
#include <optional>

#include <set>
#include "rollback/replay_file.hpp"
#include "rollback/session_packet.hpp"
#include "rollback/timeline.hpp"

namespace quire::detail::rolling {

/// The checksums that this peer and another have compared, and what came of one that differed.
struct Comparison {
  /// The peer's checksums from next_to_verify on, for ticks that this one has yet to confirm.
  std::deque<std::uint32_t> waiting;
  Tick next_to_verify = 0;
  std::optional<Tick> disputed;
  /// This side's world at that tick, until the difference is known.
  Snapshot own;
  std::size_t own_size = 0;
  /// The send at which the peer's world last came closer.
  std::uint64_t last_progress = 0;
  /// The dispute has been reported.
  bool is_settled = false;
};

struct SessionPeer {
  /// A player's life when this was made, so that one who comes back starts afresh.
  std::uint64_t life = 0;
  /// Its latest status, the send that that came from, and this side's send when it came.
  std::optional<PeerStatus> status{};
  std::uint64_t sequence = 0;
  std::uint64_t heard_at = 0;
  /// In sends.
  std::uint64_t round_trip = 8;
  std::uint64_t shortest_round_trip = UINT32_MAX;
  /// This side's lead over it when its status came, and by how many ticks this side's clock is ahead, on average.
  std::int64_t lead = 0;
  double advantage = 0;

  /// Set while it gets every player's inputs from this peer: the number of its keyframe, and that keyframe's tick.
  std::uint64_t term = 0;
  Tick keyframe_tick = 0;
  /// It followed this peer, has been given its place, and has been heard as a player.
  bool is_seated = false;
  bool has_played = false;

  Comparison comparison{};
  std::optional<OutgoingTransfer> outgoing{};
  std::optional<IncomingTransfer> incoming{};
  /// A piece has come since the last receipt.
  bool owes_receipt = false;
};

class SessionState {
 public:
  /// The most ticks that a peer which follows this one may fall behind before it gets another keyframe.
  static constexpr Tick longest_lag = 8192;

  SessionState(Schedule& schedule, const InputType& type, const rollback::SessionOptions& chosen);
  SessionState(const SessionState&) = delete;
  SessionState& operator=(const SessionState&) = delete;
  ~SessionState();

  // session_steps.cpp
  /// A peer that is there from the start begins at its first call, so that the game may set up the world until then.
  void begin();
  /// With no input it only corrects.
  bool advance(const void* input);
  Result<void> record(const std::filesystem::path& path, Tick keyframe_ticks);
  Result<void> stop_recording();

  // session_peers.cpp
  Result<void> admit(int peer);
  void remove(int peer);

  // session_exchange.cpp
  Result<void> receive(int from, ByteSpan bytes);
  void send(rollback::UntypedSession::Sink sink);

  const rollback::SessionOptions options;
  rollback::SessionStats stats;
  InputCodec codec;
  Roster roster;
  Timeline timeline;
  std::map<int, SessionPeer> peers;
  std::uint64_t sends = 0;
  /// It takes every input from its host, and gives none.
  bool is_following;
  /// The others have gone on without it.
  bool is_removed = false;
  std::optional<rollback::Desync> desync;
  std::optional<int> desync_peer;
  std::optional<Error> error;

 private:
  [[nodiscard]] std::size_t local() const noexcept { return static_cast<std::size_t>(options.local); }
  [[nodiscard]] bool is_player(int peer) const noexcept { return peer >= 0 && peer < options.players; }

  // session_steps.cpp
  void take_keyframe();
  [[nodiscard]] bool must_let_others_catch_up();
  void give_input(const void* input);
  [[nodiscard]] bool run_steps(const void* input);
  void confirm();
  void record_tick(Tick tick, const Timeline::Frame& frame);

  // session_peers.cpp
  Result<void> send_keyframe(SessionPeer& peer);
  [[nodiscard]] std::optional<Joining> seat_one();
  void take_place(const PeerStatus& host);
  /// Brings the peers and the vacant places in step with the roster.
  void follow_roster();
  void forget_the_past();

  // session_exchange.cpp
  /// Null if the packet no longer counts, or does not yet.
  [[nodiscard]] SessionPeer* sender_of(int from, const PacketStart& start);
  void take_status(int from, SessionPeer& peer, const SessionPacket& packet);
  void take_inputs(int from, const InputRun& run);
  void take_piece(int from, SessionPeer& peer, const Piece& piece);
  [[nodiscard]] PeerStatus status_for(const SessionPeer& peer) const;
  void write_inputs(const SessionPeer& peer, SessionPacketWriter& out) const;
  void write_to(SessionPeer& peer, std::vector<Bytes>& packets);

  // session_desync.cpp
  void take_checksums(SessionPeer& peer, Tick first, std::span<const std::uint32_t> checksums) const;
  void write_checksums(const SessionPeer& peer, SessionPacketWriter& out) const;
  void compare(int number, SessionPeer& peer);
  void dispute(SessionPeer& peer, Tick tick);
  [[nodiscard]] Difference difference_from(SessionPeer& peer) const;

  /// The player that it follows, or has followed.
  int host_ = options.host;
  /// The players who have been removed, and have been heard since the last send.
  std::set<int> unaware_;
  std::uint32_t game_;
  std::uint32_t origin_ = 0;
  /// As a host, how many keyframes it has sent. As a follower, the host's number for the one that it has.
  std::uint64_t keyframes_ = 0;
  std::uint64_t host_term_ = 0;
  bool has_keyframe_ = false;
  /// A late player hurries up to this tick, and takes other players' inputs from its host as far.
  Tick catches_up_to_ = 0;
  std::uint64_t steps_since_skip_ = 0;
  bool is_advancing_ = false;
  std::optional<ReplayWriter> recording_;
  Tick keyframe_ticks_ = 0;
  Tick last_keyframe_ = 0;
};

}  // namespace quire::detail::rolling
