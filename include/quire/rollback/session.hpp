#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "quire/codec/checksum.hpp"
#include "quire/rollback/inputs.hpp"
#include "quire/schedule/schedule.hpp"

namespace quire {
namespace detail::rolling {
class SessionState;
class EnetLinkState;
}  // namespace detail::rolling

namespace rollback {

/// No packet of a session is longer.
inline constexpr std::size_t max_packet_size = 1100;

struct SessionOptions {
  /// From 1 to max_players, and the same on every peer.
  int players = 2;
  /// This peer's number: a player's, from 0, or from `players` up a spectator's.
  int local = 0;
  /// An input counts this many ticks after it is given, which hides as much latency with no rollback. Up to 64.
  int input_delay = 2;
  /// How many ticks may be run on guesses, up to 128. With 0 the peers go in lockstep.
  int max_rollback = 8;
  /// The players who are not there at the start. It is the same on every peer that is.
  std::vector<int> absent{};
  /// This player comes into a match that is under way, and gets the world from `host`, as a spectator always does.
  bool late = false;
  int host = 0;
  /// The most memory that the world which the host sends may ask for.
  std::size_t max_keyframe_bytes = std::size_t{1} << 30;
};

/// The first tick after which two peers had different worlds, and where. This peer is on the left.
struct Desync {
  std::uint64_t tick = 0;
  Difference difference;
};

struct SessionStats {
  std::uint64_t rollbacks = 0;
  /// The steps that were run again.
  std::uint64_t replayed_steps = 0;
  /// The calls of advance that waited for inputs, and those that let a slower peer catch up.
  std::uint64_t stalls = 0;
  std::uint64_t skips = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t packets_refused = 0;
};

/// All of a Session that does not depend on the type of its input. It knows no sockets and no clock. It follows its
/// schedule when that moves, and may be destroyed after it. While it lives, the schedule's ticks and frames leave out
/// the physics stages and changes of state.
class UntypedSession {
 public:
  using Sink = detail::FunctionRef<void(int to, std::span<const std::byte> packet)>;

  UntypedSession(UntypedSession&& other) noexcept;
  UntypedSession& operator=(UntypedSession&& other) noexcept;
  ~UntypedSession();

  /// Packets may be lost, repeated and reordered. It never changes the world. An error, with nothing changed, if the
  /// packet is damaged, is not from that peer, or is of a session with another input, step or number of players.
  Result<void> receive(int from, std::span<const std::byte> packet);
  /// Calls `sink(to, packet)` for each packet, whose bytes are good during that call. Call it once for each advance.
  void send(Sink sink);
  /// Rolls back if a guess was wrong, as advance does, and goes no further.
  void settle();

  /// The Time::tick that the world is at.
  [[nodiscard]] std::uint64_t tick() const;
  /// The last Time::tick that was run with every player's true input.
  [[nodiscard]] std::uint64_t confirmed_tick() const;
  /// The checksum of the world at that tick.
  [[nodiscard]] std::uint64_t confirmed_checksum() const;
  /// Set once the peers' checksums have differed and they have compared their worlds. The session goes on.
  [[nodiscard]] std::optional<Desync> desync() const;
  /// The peer on the right of that.
  [[nodiscard]] std::optional<int> desync_peer() const;
  /// Why this peer could not take the host's world, send its own, or go on recording, or that it has been removed.
  [[nodiscard]] std::optional<Error> error() const;
  [[nodiscard]] const SessionOptions& options() const;
  [[nodiscard]] SessionStats stats() const;

  // Peers

  /// Starts to send the world to a spectator, or to a late player whose place is free, or will be. An error if that
  /// player is there, if this peer is no player, or if the world has a type with no description, which it names.
  Result<void> admit(int peer);
  /// Lets a peer go. For a player, the others then agree on its last input and go on, so it is enough that one calls
  /// this.
  void remove(int peer);
  /// Whether this peer's inputs count. False for a spectator, for a late player that is still catching up, and for one
  /// that has been removed.
  [[nodiscard]] bool playing() const;
  /// How many calls of send ago a peer was last heard. Empty if it is none that this one talks to.
  [[nodiscard]] std::optional<std::uint64_t> silence(int peer) const;

  // Replay files

  /// Writes the world at confirmed_tick(), and from then on each tick as it is confirmed, with a keyframe every so
  /// many. The file can be played at any time, even after a crash. An error, with any older file left as it was, if it
  /// cannot be written, or if the world has a type with no description, which it names.
  Result<void> record(const std::filesystem::path& path, std::uint64_t keyframe_ticks = 600);
  /// The end of the session does this too.
  Result<void> stop_recording();

 protected:
  UntypedSession(Schedule& schedule, const detail::InputType& type, const SessionOptions& options);
  bool advance(const void* input);

 private:
  friend class detail::rolling::EnetLinkState;

  /// A second handle, for a transport that must not depend on where the first is.
  explicit UntypedSession(std::shared_ptr<detail::rolling::SessionState> state) noexcept;
  [[nodiscard]] detail::rolling::SessionState& state() const;

  std::shared_ptr<detail::rolling::SessionState> state_;
};

/// Runs one simulation on several peers, which send each other only their inputs. It starts from the world as that is
/// at its first call. Options out of range are a failure.
template <class Input>
class Session : public UntypedSession {
 public:
  Session(Schedule& schedule, const SessionOptions& options)
      : UntypedSession(schedule, detail::input_type<Input>(), options) {}

  /// Rolls back if a guess was wrong, and then runs one step. False, with the input unused, while it must wait for
  /// another peer. A peer that has joined late runs several steps, until it has caught up. It is a failure if the world
  /// refuses a snapshot, or if the input is longer than max_input_size.
  bool advance(const Input& input = {}) { return UntypedSession::advance(std::addressof(input)); }
};

}  // namespace rollback
}  // namespace quire
