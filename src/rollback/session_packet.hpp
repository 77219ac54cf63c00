// The packets of a session, as docs/wire-format.md specifies them.
#pragma once

#include <optional>
#include <vector>

#include "rollback/roster.hpp"
#include "rollback/transfer.hpp"

namespace quire::detail::rolling {

/// What one peer tells another in each send.
struct PeerStatus {
  Tick tick = 0;
  /// How far it is ahead of the receiver's last tick that it has heard of.
  std::int64_t lead = 0;
  /// The receiver's last send that it has heard.
  std::uint64_t echo = 0;
  /// Stands for the tick and the players that it started with, or is 0 if it came later.
  std::uint32_t origin = 0;
  /// From a late player, that it has caught up. From its host, that it has been given its place.
  bool is_ready = false;
  /// The first tick whose checksum it lacks of the receiver's, and the first that it has yet to find equal.
  Tick next_checksum = 0;
  Tick next_to_verify = 0;
  std::vector<PlaceReport> places{};
};

struct InputRun {
  std::size_t player = 0;
  Tick first = 0;
  std::vector<TickInput> inputs{};
};

struct PacketStart {
  /// Stands for the input, the step and the number of players.
  std::uint32_t game = 0;
  /// A player's number, or for any spectator the number of players.
  std::size_t from = 0;
  /// Counts the sender's calls of send.
  std::uint64_t sequence = 0;
  /// Between a host and a peer that follows it, `term` counts the host's keyframes. Between players it is the sender's
  /// life.
  bool follows = false;
  std::uint64_t term = 0;
};

struct SessionPacket {
  PacketStart start;
  std::optional<PeerStatus> status{};
  std::vector<InputRun> runs{};
  Tick first_checksum = 0;
  std::vector<std::uint32_t> checksums{};
  std::optional<Piece> piece{};
  std::optional<PieceReceipt> receipt{};
};

/// It points into `packet`.
[[nodiscard]] Result<SessionPacket> read_session_packet(ByteSpan packet, std::uint32_t game, InputCodec& codec);
/// Mends the check of a packet whose other bytes have been written.
void seal_session_packet(Bytes& packet) noexcept;

/// Fills as many packets for one peer as its items need.
class SessionPacketWriter {
 public:
  SessionPacketWriter(const PacketStart& start, std::vector<Bytes>& packets) noexcept
      : start_(start), packets_(packets) {}

  void add(const PeerStatus& status);
  /// Adds a player's inputs from `first` up to `last`, or as many as fit in that many bytes, but at least one.
  void add(const Roster& roster, std::size_t player, Tick first, Tick last, std::size_t bytes);
  void add(Tick first, std::span<const std::uint32_t> checksums);
  void add(const Piece& piece);
  void add(const PieceReceipt& receipt);

 private:
  void put_item();

  PacketStart start_;
  std::vector<Bytes>& packets_;
  Bytes item_;
  bool is_closed_ = true;
};

}  // namespace quire::detail::rolling
