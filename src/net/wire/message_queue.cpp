#include "net/wire/message_queue.hpp"

#include <algorithm>
#include <ranges>
#include <string>
#include "core/base/support.hpp"

namespace quire::detail::replication {
namespace {

/// Leaves out of a type's name what compilers spell in different ways.
std::string portable_spelling(std::string name) {
  for (const std::string_view noise : {"{anonymous}::", "(anonymous namespace)::", "`anonymous namespace'::",
                                       "`anonymous-namespace'::", "struct ", "class ", " "}) {
    for (std::size_t at = name.find(noise); at != std::string::npos; at = name.find(noise, at)) {
      name.erase(at, noise.size());
    }
  }
  return name;
}

/// No message has this number. What has it holds the cost of all the reliable messages that its sender has read.
constexpr std::uint64_t credit_number = 0;

void put_message(Bytes& body, std::uint32_t key, std::uint64_t number, ByteSpan bytes) {
  put_fixed(body, key);
  put_varint(body, number);
  put_string(body, as_chars(bytes));
}

}  // namespace

std::uint32_t MessageKeys::of(const Component& type) {
  if (const auto known = keys_.find(&type); known != keys_.end()) return known->second;
  if (type.kind == TypeKind::opaque) fail(text(type.name, " cannot be a message. Describe it with QUIRE_FIELDS"));
  Bytes identity;
  put_string(identity, type.described ? type.name : portable_spelling(type.name));
  put_fixed(identity, layout_hash(*type.type));
  return keys_[&type] = static_cast<std::uint32_t>(hash_bytes(identity));
}

std::uint64_t MessageQueue::post(std::uint32_t key, std::optional<ByteSpan> message, Channel channel,
                                 ClientMoment moment) {
  constexpr std::size_t longest_prefix = 18;
  if (closed_ || !message || message->size() > longest_sent_) {
    ++dropped_;
    return 0;
  }
  const std::size_t size = longest_prefix + message->size();
  const bool reliable = channel == Channel::reliable || size > max_body_size;
  const std::size_t cost = reliable ? cost_of(message->size()) : 0;
  if (posted_ - sent_ + cost > max_backlog) {
    overflowed_ = true;
    ++dropped_;
    return 0;
  }
  std::deque<Outgoing>& queue = reliable ? reliable_ : unreliable_;
  if (queue.empty() || queue.back().first <= last_flushed_ || queue.back().moment != moment ||
      queue.back().body.size() + size > max_body_size) {
    queue.push_back({last_posted_ + 1, moment});
  }
  Bytes& body = queue.back().body;
  make_room(body, size);
  put_message(body, key, ++last_posted_, *message);
  queue.back().cost += cost;
  ++queue.back().messages;
  posted_ += cost;
  // Unreliable messages pile up while there is no connection yet.
  if (unreliable_.size() > 4 * longest_sent_ / max_body_size) {
    dropped_ += unreliable_.front().messages;
    unreliable_.pop_front();
  }
  return last_posted_;
}

void MessageQueue::close() noexcept {
  closed_ = true;
  for (std::deque<Outgoing>* queue : {&reliable_, &unreliable_}) {
    for (const Outgoing& unsent : *queue) dropped_ += unsent.messages;
    queue->clear();
  }
}

void MessageQueue::send_credit(const Header& header, StreamWriter& stream, Emit emit) {
  Bytes total;
  put_fixed(total, freed_);
  Bytes body;
  put_message(body, 0, credit_number, total);
  const std::uint64_t freed = freed_;
  stream.send(header, body, emit);
  reported_ = freed;
}

void MessageQueue::flush(const Header& header, StreamWriter& stream, std::uint64_t packet_limit, Emit emit) {
  stream.finish(emit);
  if (credit_due()) send_credit(header, stream, emit);
  last_flushed_ = last_posted_;  // `emit` may post more
  const auto is_due = [&](const std::deque<Outgoing>& queue) {
    return !queue.empty() && queue.front().first <= last_flushed_;
  };
  const auto header_of = [&](const Outgoing& next) {
    return next.moment.newest != 0 ? next.moment.put_in(header) : header;
  };
  for (;;) {
    const bool reliable = is_due(reliable_) && may_send() && stream.packets() < packet_limit;
    if (reliable && (!is_due(unreliable_) || reliable_.front().first < unreliable_.front().first)) {
      Outgoing next = std::move(reliable_.front());
      reliable_.pop_front();
      sent_ += next.cost;
      stream.send(header_of(next), next.body, emit);
    } else if (is_due(unreliable_)) {
      Packet packet(unreliable_.front().body);
      const Header head = header_of(unreliable_.front());
      unreliable_.pop_front();
      emit(Channel::unreliable, packet.seal(head));
    } else {
      return;
    }
  }
}

Result<void> MessageQueue::deliver(ByteSpan body, bool reliable, ClientMoment moment) {
  std::list<Incoming> arrived;
  std::uint64_t credited = credited_;
  std::size_t cost = 0;
  // A body is longer than a packet only for the sake of one message, which bounds the list.
  for (ByteReader in(body); !in.at_end();) {
    if (body.size() > max_body_size && !arrived.empty()) return malformed("a long body holds several messages");
    const auto key = in.fixed<std::uint32_t>();
    const std::uint64_t number = in.varint(UINT64_MAX / 2);
    const ByteSpan bytes = in.take(in.varint());
    if (in.failed()) return malformed("it ends inside a message");
    if (number == credit_number) {
      credited = std::clamp(ByteReader(bytes).fixed<std::uint64_t>(), credited, sent_);
    } else if (reliable || seen_.insert(number)) {
      arrived.push_back({key, number, Bytes(bytes.begin(), bytes.end()), moment, reliable});
      cost += cost_of(bytes.size());
    }
  }
  if (reliable && !arrived.empty() && received_ - freed_ >= window(longest_received_)) {
    overrun_ = true;
    return Error(ErrorCode::limit_exceeded, "it sends messages although too many are unread");
  }
  // So that the gaps which they leave among the unreliable ones do not fill the set.
  for (const Incoming& message : arrived) seen_.insert(message.number);
  credited_ = credited;
  if (!arrived.empty()) set_last_moment(moment);
  incoming_.splice(incoming_.end(), arrived);
  if (reliable) {
    received_ += cost;
  } else {
    unreliable_held_ += cost;
    if (unreliable_held_ > 4 * longest_received_) evict_unreliable();
  }
  return {};
}

// A quarter at a time, so that a flood does not walk past the reliable ones for each packet.
void MessageQueue::evict_unreliable() {
  incoming_.remove_if([&](const Incoming& message) {
    if (message.reliable || unreliable_held_ <= window(longest_received_)) return false;
    unreliable_held_ -= cost_of(message.bytes.size());
    ++dropped_;
    return true;
  });
}

std::uint64_t MessageQueue::read(std::uint32_t key, const Component& type, ValueCodec& codec, MapEntity map,
                                 FunctionRef<void(void*)> take) {
  // One allowance for all, or many short messages could each ask for the whole of it.
  codec.expect(static_cast<std::size_t>(received_ - freed_) + unreliable_held_);
  ClientMoment latest = last_moment_;
  std::uint64_t highest = 0;
  bool first = true;
  auto end = incoming_.begin();
  for (; end != incoming_.end(); ++end) {
    Incoming& message = *end;
    if (message.key != key || message.malformed) continue;
    ByteReader in(message.bytes);
    const Result<OwnedValue> value = codec.decode(type, in, nullptr, map);
    if (!std::exchange(first, false) && codec.exhausted()) break;
    if (value && in.at_end()) {
      if (message.number > highest) latest = message.moment;
      last_moment_ = message.moment;
      highest = std::max(highest, message.number);
      take((*value)->get());
    } else {
      message.malformed = true;
      ++dropped_;
    }
  }
  last_moment_ = latest;
  // Only now, since an exception above loses all that was taken.
  for (Incoming& message : std::ranges::subrange(incoming_.begin(), end)) {
    if (message.key == key) message.read = any_read_ = true;
  }
  return highest;
}

std::uint64_t MessageQueue::lowest_unread(FunctionRef<bool(std::uint32_t)> counts) const {
  std::uint64_t lowest = UINT64_MAX;
  for (const Incoming& message : incoming_) {
    if (!message.read && message.number < lowest && counts(message.key)) lowest = message.number;
  }
  return lowest;
}

void MessageQueue::erase_read() {
  incoming_.remove_if([&](const Incoming& message) {
    if (message.read && message.reliable) freed_ += cost_of(message.bytes.size());
    if (message.read && !message.reliable) unreliable_held_ -= cost_of(message.bytes.size());
    return message.read;
  });
}

}  // namespace quire::detail::replication
