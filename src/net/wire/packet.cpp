#include "net/wire/packet.hpp"

#include <xxhash.h>

#include <array>
#include <cstring>

namespace quire::detail::replication {
namespace {

using HeaderWords = std::array<std::uint64_t, 2>;

constexpr std::uint64_t low_24 = 0xFFFFFF;
constexpr std::uint64_t low_16 = 0xFFFF;

std::uint64_t check_of(const HeaderWords& words, std::uint64_t body_hash) noexcept {
  std::uint64_t mixed = body_hash;
  for (const std::uint64_t word : {words[0] >> 24, words[1], protocol_version}) {
    mixed = (mixed ^ word) * 0x9E3779B97F4A7C15;
    mixed ^= mixed >> 32;
  }
  return mixed >> 40;
}

HeaderWords words_of(ByteSpan packet) noexcept {
  HeaderWords words;
  std::memcpy(words.data(), packet.data(), header_size);
  return words;
}

}  // namespace

std::uint64_t hash_bytes(ByteSpan bytes) noexcept { return XXH3_64bits(bytes.data(), bytes.size()); }

ByteSpan Packet::seal(const Header& header) noexcept {
  if (!std::exchange(hashed_, true)) hash_ = hash_bytes(body());
  const std::uint64_t flags = static_cast<std::uint64_t>(header.topic) | (header.asks ? 8U : 0U) |
                              (header.dependent ? 16U : 0U) | (header.reliable ? 32U : 0U) | (header.more ? 64U : 0U) |
                              (header.complete ? 128U : 0U);
  HeaderWords words{flags << 24 | (header.tick & low_24) << 32 | header.sequence << 56,
                    (header.sequence >> 8 & low_16) | (header.open & low_16) << 16 | (header.after & low_16) << 32 |
                        header.input << 48};
  words[0] |= check_of(words, hash_);
  std::memcpy(bytes_.data(), words.data(), header_size);
  return bytes_;
}

Header peek_header(ByteSpan packet) noexcept {
  const HeaderWords words = words_of(packet);
  const std::uint64_t flags = words[0] >> 24;
  return {.topic = static_cast<Topic>(flags & 7),
          .reliable = (flags & 32) != 0,
          .more = (flags & 64) != 0,
          .complete = (flags & 128) != 0,
          .dependent = (flags & 16) != 0,
          .asks = (flags & 8) != 0,
          .tick = words[0] >> 32 & low_24,
          .sequence = words[0] >> 56 | (words[1] & low_16) << 8,
          .open = words[1] >> 16 & low_16,
          .after = words[1] >> 32 & low_16,
          .input = words[1] >> 48};
}

Result<Header> read_header(ByteSpan packet) {
  if (packet.size() > net::max_packet_size) {
    return Error(ErrorCode::limit_exceeded,
                 text("a packet of ", packet.size(), " bytes is longer than the limit of ", net::max_packet_size));
  }
  if (packet.size() < header_size) return malformed(packet.size(), " bytes are too few for a header");
  const HeaderWords words = words_of(packet);
  if ((words[0] & low_24) != check_of(words, hash_bytes(packet.subspan(header_size)))) {
    return malformed("its checksum is wrong. It is damaged, or of another version of the protocol");
  }
  const Header header = peek_header(packet);
  if (header.topic < Topic::updates || header.topic > Topic::write) return malformed("its topic is unknown");
  if (!header.reliable && (header.more || header.topic == Topic::control)) return malformed("it ought to be reliable");
  if (header.dependent && (header.reliable || header.topic != Topic::updates)) return malformed("it cannot wait");
  return header;
}

}  // namespace quire::detail::replication
