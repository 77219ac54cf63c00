// The header that every packet starts with, as docs/wire-format.md specifies it.
#pragma once

#include <cstdint>

#include <algorithm>
#include "core/base/support.hpp"
#include "core/types/encoding/bytes.hpp"
#include "quire/core/error.hpp"
#include "quire/net/common.hpp"
#include "quire/net/identity.hpp"

namespace quire::detail::replication {

using net::Channel;
using net::ClientId;
using net::NetworkId;
using Tick = std::uint64_t;
using Emit = FunctionRef<void(Channel, ByteSpan)>;

inline constexpr std::uint64_t protocol_version = 2;
inline constexpr std::size_t header_size = 16;
inline constexpr std::size_t max_body_size = net::max_packet_size - header_size;
inline constexpr std::uint64_t max_open = 0xFFFF;
/// How many updates a client keeps that it cannot apply yet.
inline constexpr std::size_t max_early_packets = 1024;

/// What a body holds. The first three come from a server, and the others from a client.
enum class Topic : std::uint8_t { updates = 1, control, server_messages, client_messages, acknowledgements, write };

/// The items of a control body.
enum class Control : std::uint8_t { welcome, define, spawn, despawn, hide, synced };

/// A header that was read has only the low bits of each number.
struct Header {
  Topic topic = Topic::updates;
  bool reliable = false;
  /// The body goes on in the next reliable packet.
  bool more = false;
  /// The last packet of a tick after which this client lacks nothing.
  bool complete = false;
  /// Some of the packet's updates depend on reliable packets that the client may not have yet.
  bool dependent = false;
  /// The server awaits an acknowledgement of a reliable packet.
  bool asks = false;
  Tick tick = 0;
  std::uint64_t sequence = 0;
  /// How far back from `sequence` the oldest packet is for which the server awaits an acknowledgement.
  std::uint64_t open = 0;
  /// How many reliable packets come before this one.
  std::uint64_t after = 0;
  /// The highest number of a message that the server has read.
  std::uint64_t input = 0;
};

/// What a client was drawing when it acted. The header of a message or a write carries it in `tick`, `open` and
/// `after`.
struct ClientMoment {
  /// The latest tick that it had heard of, or 0.
  Tick newest = 0;
  /// How far behind that its render tick was, in 65,536ths of a tick.
  std::uint32_t delay = 0;

  [[nodiscard]] static ClientMoment of(const Header& header) noexcept {
    return {header.tick, static_cast<std::uint32_t>((header.open << 16) | header.after)};
  }
  [[nodiscard]] Header put_in(Header header) const noexcept {
    header.tick = newest;
    header.open = delay >> 16;
    header.after = delay & 0xFFFF;
    return header;
  }
  friend bool operator==(const ClientMoment&, const ClientMoment&) = default;
};

/// The number nearest to `near` that has these low bits.
[[nodiscard]] constexpr std::uint64_t widen(std::uint64_t low, unsigned bits, std::uint64_t near) noexcept {
  const std::uint64_t period = std::uint64_t{1} << bits;
  const std::uint64_t ahead = (low - near) & (period - 1);
  return ahead < period / 2 || near + ahead < period ? near + ahead : near + ahead - period;
}

[[nodiscard]] std::uint64_t hash_bytes(ByteSpan bytes) noexcept;

/// A body with room for a header before it, so that one body can go to many clients with no copy and one hash.
class Packet {
 public:
  Packet() : bytes_(header_size) {}
  explicit Packet(ByteSpan contents) : bytes_(header_size + contents.size()) {
    std::ranges::copy(contents, bytes_.begin() + header_size);
  }

  /// The bytes, for the caller to append to.
  [[nodiscard]] Bytes& edit() noexcept {
    hashed_ = false;
    return bytes_;
  }
  void clear() { edit().resize(header_size); }
  [[nodiscard]] ByteSpan body() const noexcept { return ByteSpan(bytes_).subspan(header_size); }
  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }
  [[nodiscard]] bool empty() const noexcept { return bytes_.size() == header_size; }
  [[nodiscard]] bool has_room(std::size_t extra) const noexcept { return size() + extra <= net::max_packet_size; }

  /// Good until the next call.
  [[nodiscard]] ByteSpan seal(const Header& header) noexcept;

 private:
  Bytes bytes_;
  std::uint64_t hash_ = 0;
  bool hashed_ = false;
};

/// Checks the size, the flags and the checksum.
[[nodiscard]] Result<Header> read_header(ByteSpan packet);
/// Reads a header with no checks. The packet is at least as long as a header.
[[nodiscard]] Header peek_header(ByteSpan packet) noexcept;

inline Error other_version(std::uint64_t version) {
  return {ErrorCode::incompatible, text("the protocol is at version ", protocol_version, ", not ", version)};
}

template <class... Parts>
Error malformed(const Parts&... reason) {
  return {ErrorCode::corrupt, text("malformed packet: ", reason...)};
}

inline Error busy_error(std::string_view call) {
  return {ErrorCode::busy, text(call, " was called inside a loop, a hook or one of its own callbacks. Call it after")};
}

}  // namespace quire::detail::replication
