// The messages to and from one peer.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "net/number_set.hpp"
#include "net/stream.hpp"
#include "net/value_codec.hpp"

namespace quire::detail::replication {

/// Tells message types apart across processes and compilers, by a hash of their names and layouts.
class MessageKeys {
 public:
  [[nodiscard]] std::uint32_t of(const Component& type);

 private:
  std::unordered_map<const Component*, std::uint32_t> keys_;
};

class Mailbox {
 public:
  Mailbox(std::size_t longest_sent, std::size_t longest_received)
      : longest_sent_(longest_sent), capacity_(4 * longest_received) {}

  /// Returns the message's number, or 0 if it is too long.
  std::uint64_t post(std::uint32_t key, ByteSpan message, Channel channel);
  [[nodiscard]] bool has_outgoing() const noexcept { return !outgoing_.empty(); }
  void flush(const Header& header, StreamWriter& stream, Emit emit);

  Result<void> deliver(ByteSpan body, bool reliable);
  /// Returns the highest number among those that it read, or 0.
  std::uint64_t read(std::uint32_t key, const Component& type, ValueCodec& codec, MapEntity map,
                     FunctionRef<void(void*)> take);
  void discard_read() {
    if (std::exchange(any_read_, false)) erase_read();
  }

  [[nodiscard]] std::uint64_t last_posted() const noexcept { return last_posted_; }
  [[nodiscard]] std::uint64_t dropped() const noexcept { return dropped_; }

 private:
  struct Outgoing {
    Channel channel;
    Bytes body;
  };

  struct Incoming {
    std::uint32_t key = 0;
    std::uint64_t number = 0;
    Bytes bytes;
    bool read = false;
    bool malformed = false;

    [[nodiscard]] std::size_t cost() const noexcept { return sizeof(Incoming) + bytes.size(); }
  };

  void erase_read();

  std::size_t longest_sent_;
  std::vector<Outgoing> outgoing_;
  /// For each channel, one more than the place in outgoing_ of the body that is being filled.
  std::array<std::size_t, 2> filling_{};
  std::uint64_t last_posted_ = 0;

  std::size_t capacity_;
  std::deque<Incoming> incoming_;
  std::size_t held_ = 0;
  NumberSet seen_;
  bool any_read_ = false;
  std::uint64_t dropped_ = 0;
};

}  // namespace quire::detail::replication
