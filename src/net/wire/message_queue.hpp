// The messages to and from one peer.
#pragma once

#include <deque>
#include <list>
#include <optional>
#include <unordered_map>
#include <vector>

#include "net/wire/number_set.hpp"
#include "net/wire/stream.hpp"
#include "net/wire/value_codec.hpp"

namespace quire::detail::replication {

/// Tells message types apart across processes and compilers, by a hash of their names and layouts.
class MessageKeys {
 public:
  [[nodiscard]] std::uint32_t of(const Component& type);

 private:
  std::unordered_map<const Component*, std::uint32_t> keys_;
};

/// Reliable messages are never evicted. Each side tells the other how much it has read, and a sender holds back what
/// would take the unread ones past the window.
class MessageQueue {
 public:
  /// Of the reliable messages that wait to be sent.
  static constexpr std::size_t max_backlog = std::size_t{64} << 20;

  MessageQueue(std::size_t longest_sent, std::size_t longest_received)
      : longest_sent_(longest_sent), longest_received_(longest_received) {}

  /// Returns the message's number, or 0 if it could not be encoded, is too long, or finds the backlog full or the queue
  /// closed.
  std::uint64_t post(std::uint32_t key, std::optional<ByteSpan> message, Channel channel, ClientMoment moment = {});
  /// Drops what waits to be sent, and takes no more.
  void close() noexcept;
  [[nodiscard]] bool closed() const noexcept { return closed_; }
  [[nodiscard]] bool has_messages() const noexcept { return !reliable_.empty() || !unreliable_.empty(); }
  [[nodiscard]] bool has_outgoing() const noexcept { return has_messages() || credit_due(); }
  /// Starts no reliable message once the stream has sent `packet_limit` packets.
  void flush(const Header& header, StreamWriter& stream, std::uint64_t packet_limit, Emit emit);

  Result<void> deliver(ByteSpan body, bool reliable, ClientMoment moment = {});
  /// Returns the highest number among those that it read, or 0. Those for which the memory to decode them has run
  /// out stay unread, until the ones before them have been discarded.
  std::uint64_t read(std::uint32_t key, const Component& type, ValueCodec& codec, MapEntity map,
                     FunctionRef<void(void*)> take);
  /// Among the messages whose key passes the test. UINT64_MAX if there is none.
  [[nodiscard]] std::uint64_t lowest_unread(FunctionRef<bool(std::uint32_t key)> counts) const;
  void discard_read() {
    if (std::exchange(any_read_, false)) erase_read();
  }

  /// Of the latest message that has arrived, or of the latest that a read has given since.
  [[nodiscard]] ClientMoment last_moment() const noexcept { return last_moment_; }
  void go_to_moment(ClientMoment moment) noexcept { last_moment_ = moment; }
  void set_last_moment(ClientMoment moment) noexcept {
    if (moment.newest >= last_moment_.newest) last_moment_ = moment;
  }
  [[nodiscard]] std::uint64_t last_posted() const noexcept { return last_posted_; }
  [[nodiscard]] std::uint64_t dropped() const noexcept { return dropped_; }
  /// Messages wait here because the peer has left too many unread.
  [[nodiscard]] bool is_held_up() const noexcept { return !reliable_.empty() && !may_send(); }
  /// Messages wait at the peer because this side has left too many unread.
  [[nodiscard]] bool holds_up_peer() const noexcept { return received_ - reported_ >= window(longest_received_); }
  /// A reliable message has found the backlog full.
  [[nodiscard]] bool overflowed() const noexcept { return overflowed_; }
  /// The peer has sent past the window.
  [[nodiscard]] bool overrun() const noexcept { return overrun_; }

 private:
  struct Outgoing {
    /// The number of its first message.
    std::uint64_t first = 0;
    ClientMoment moment{};
    Bytes body{};
    std::size_t cost = 0;
    std::size_t messages = 0;
  };

  struct Incoming {
    std::uint32_t key = 0;
    std::uint64_t number = 0;
    Bytes bytes;
    ClientMoment moment{};
    bool reliable = false;
    bool read = false;
    bool malformed = false;
  };

  static constexpr std::size_t cost_of(std::size_t size) noexcept { return 64 + size; }
  static constexpr std::size_t window(std::size_t longest) noexcept { return 3 * longest; }

  [[nodiscard]] bool may_send() const noexcept { return sent_ - credited_ < window(longest_sent_); }
  [[nodiscard]] bool credit_due() const noexcept { return freed_ - reported_ >= longest_received_ / 4; }
  void send_credit(const Header& header, StreamWriter& stream, Emit emit);
  void evict_unreliable();
  void erase_read();

  std::size_t longest_sent_;
  std::deque<Outgoing> reliable_;
  std::deque<Outgoing> unreliable_;
  std::uint64_t last_posted_ = 0;
  /// The bodies up to this number take no more messages.
  std::uint64_t last_flushed_ = 0;
  // The costs of all reliable messages so far.
  std::uint64_t posted_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t credited_ = 0;
  bool overflowed_ = false;
  bool closed_ = false;

  std::size_t longest_received_;
  std::list<Incoming> incoming_;
  // The costs of all reliable messages that have arrived, been read, and been reported as read.
  std::uint64_t received_ = 0;
  std::uint64_t freed_ = 0;
  std::uint64_t reported_ = 0;
  std::size_t unreliable_held_ = 0;
  NumberSet seen_;
  ClientMoment last_moment_;
  bool any_read_ = false;
  bool overrun_ = false;
  std::uint64_t dropped_ = 0;
};

}  // namespace quire::detail::replication
