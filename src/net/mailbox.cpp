#include "net/mailbox.hpp"

#include <algorithm>
#include <string>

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

}  // namespace

std::uint32_t MessageKeys::of(const Component& type) {
  if (const auto known = keys_.find(&type); known != keys_.end()) return known->second;
  if (type.kind == TypeKind::opaque) fail(text(type.name, " cannot be a message. Describe it with QUIRE_FIELDS"));
  Bytes identity;
  put_string(identity, type.described ? type.name : portable_spelling(type.name));
  put_fixed(identity, layout_hash(*type.type));
  return keys_[&type] = static_cast<std::uint32_t>(hash_bytes(identity));
}

std::uint64_t Mailbox::post(std::uint32_t key, ByteSpan message, Channel channel) {
  constexpr std::size_t longest_prefix = 18;
  if (message.size() > longest_sent_) {
    ++dropped_;
    return 0;
  }
  const std::size_t size = longest_prefix + message.size();
  if (size > max_body_size) channel = Channel::reliable;
  std::size_t& filling = filling_[channel == Channel::reliable ? 0 : 1];
  if (filling == 0 || outgoing_[filling - 1].body.size() + size > max_body_size) {
    outgoing_.push_back({channel, {}});
    filling = outgoing_.size();
  }
  Bytes& body = outgoing_[filling - 1].body;
  put_fixed(body, key);
  put_varint(body, ++last_posted_);
  put_string(body, as_chars(message));
  return last_posted_;
}

void Mailbox::flush(const Header& header, StreamWriter& stream, Emit emit) {
  filling_ = {};
  // Taken out first, since `emit` may post more.
  for (const Outgoing& outgoing : std::exchange(outgoing_, {})) {
    if (outgoing.channel == Channel::reliable) {
      stream.send(header, outgoing.body, emit);
    } else {
      Packet packet;
      put_bytes(packet.edit(), outgoing.body);
      emit(Channel::unreliable, packet.seal(header));
    }
  }
}

Result<void> Mailbox::deliver(ByteSpan body, bool reliable) {
  std::vector<Incoming> arrived;
  // A body is longer than a packet only for the sake of one message, which bounds the list.
  for (ByteReader in(body); !in.at_end();) {
    if (body.size() > max_body_size && !arrived.empty()) return malformed("a long body holds several messages");
    const auto key = in.fixed<std::uint32_t>();
    const std::uint64_t number = in.varint(UINT64_MAX / 2);
    const ByteSpan bytes = in.take(in.varint());
    if (in.failed()) return malformed("it ends inside a message");
    arrived.push_back({key, number, Bytes(bytes.begin(), bytes.end())});
  }
  for (Incoming& message : arrived) {
    if (!seen_.insert(message.number) && !reliable) continue;
    held_ += message.cost();
    incoming_.push_back(std::move(message));
  }
  for (; held_ > capacity_; incoming_.pop_front()) {
    held_ -= incoming_.front().cost();
    ++dropped_;
  }
  return {};
}

std::uint64_t Mailbox::read(std::uint32_t key, const Component& type, ValueCodec& codec, MapEntity map,
                            FunctionRef<void(void*)> take) {
  // One allowance for all, or many short messages could each ask for the whole of it.
  codec.expect(held_);
  std::uint64_t highest = 0;
  for (Incoming& message : incoming_) {
    if (message.key != key || message.malformed) continue;
    message.read = any_read_ = true;
    ByteReader in(message.bytes);
    const Result<OwnedValue> value = codec.decode(type, in, nullptr, map);
    if (value && in.at_end()) {
      highest = std::max(highest, message.number);
      take((*value)->get());
    } else {
      message.malformed = true;
      ++dropped_;
    }
  }
  return highest;
}

void Mailbox::erase_read() {
  for (const Incoming& message : incoming_) held_ -= message.read ? message.cost() : 0;
  std::erase_if(incoming_, [](const Incoming& message) { return message.read; });
}

}  // namespace quire::detail::replication
