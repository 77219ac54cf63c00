// Packs updates into packets.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "net/wire/update.hpp"

namespace quire::detail::replication {

/// What the server remembers of an update until it knows whether that arrived.
struct SentUpdate {
  /// An age that is too high to hold.
  static constexpr std::uint16_t long_ago = UINT16_MAX;

  std::uint32_t index = 0;
  /// How many ticks before the packet lie the first change that no other packet carries, and the client's known tick.
  std::uint16_t change_age = 0;
  std::uint16_t known_age = 0;
};

struct UpdatePacket {
  Packet packet;
  /// Shared with the delivery tracker of each client that it goes to.
  std::shared_ptr<std::vector<SentUpdate>> updates{};
  /// The earliest of those changes.
  Tick oldest = 0;
};

class PacketFiller {
 public:
  /// The values of one packet's updates take no more than this, unless it has only one.
  static constexpr std::size_t most_whole_bytes = net::max_server_payload;

  /// Starts a tick, with no packets.
  void start(const Header& header, const UpdatesStart& start);
  void clear() noexcept {
    closed_ = closed_bytes_ = 0;
    is_open_ = false;
  }
  /// False for an update that is longer than a packet. `whole_size` is as in UpdateBuilder.
  [[nodiscard]] bool fits_in_packet(Update& update, std::size_t whole_size) {
    // Nothing that is shorter than this can grow to fill a packet.
    constexpr std::size_t surely_fits = 256;
    return whole_size <= surely_fits || body_of(update).size() <= max_body_size;
  }
  /// A body with this update alone. Good until the next call.
  [[nodiscard]] ByteSpan body_of(Update& update);
  /// Returns how many bits it took, or 0 if the packets would then be longer than `room` in all.
  std::size_t add(Update& update, std::size_t whole_size, Tick since, Tick known, std::size_t room);
  /// With `even_if_empty`, it makes a packet that has no updates, if none is open.
  void close(bool even_if_empty = false);

  [[nodiscard]] std::span<UpdatePacket> packets() noexcept { return std::span(packets_).first(closed_); }
  /// Of all its packets, the open one too.
  [[nodiscard]] std::size_t bytes() const noexcept { return closed_bytes_ + (is_open_ ? size_at(writer_.bits()) : 0); }
  void trim() noexcept;

 private:
  [[nodiscard]] static std::size_t size_at(std::size_t bits) noexcept { return header_size + (bits / 8) + 1; }
  void open();
  void close_at(std::size_t bits);

  Header header_;
  UpdatesStart start_;
  UpdateWriter writer_;
  UpdateWriter lone_writer_;
  std::vector<UpdatePacket> packets_;
  std::size_t closed_ = 0;
  std::size_t closed_bytes_ = 0;
  std::size_t whole_bytes_ = 0;
  bool is_open_ = false;
};

}  // namespace quire::detail::replication
