#include "net_enet/link.hpp"

#include <algorithm>
#include <cstring>
#include "core/base/support.hpp"

namespace quire::detail::replication {
namespace {

constexpr std::size_t max_reason_size = 2048;

Error broken_link() { return openssl_error(ErrorCode::io, "broke off the encrypted link, or its packets were forged"); }

}  // namespace

Result<void> PeerLink::encrypt(TlsSide side, SSL_CTX& tls, SSL_CTX& dtls) {
  side_ = side;
  dtls_context_ = &dtls;
  if (!tls_.start(tls, side) || !flush_tls()) return broken_link();
  return {};
}

Result<void> PeerLink::start_dtls() {
  if (!dtls_.start_beside(tls_, *dtls_context_)) return broken_link();
  return flush_dtls();
}

Result<void> PeerLink::flush_dtls() {
  PacketBuffer buffer;
  const ByteSpan flight = dtls_.take_output(buffer);
  if (!flight.empty() && !send(FrameKind::dtls, flight)) return broken_link();
  return {};
}

bool PeerLink::flush_tls() {
  PacketBuffer buffer;
  for (ByteSpan bytes = tls_.take_output(buffer); !bytes.empty(); bytes = tls_.take_output(buffer)) {
    if (!send_reliable(bytes)) return false;
  }
  return true;
}

bool PeerLink::send_reliable(ByteSpan bytes) {
  while (!bytes.empty()) {
    const ByteSpan part = bytes.first(std::min(bytes.size(), sizeof(PacketBuffer)));
    if (!send_packet(peer_, net::Channel::reliable, part)) return false;
    bytes = bytes.subspan(part.size());
  }
  return true;
}

bool PeerLink::send(FrameKind kind, ByteSpan body) {
  if (body.size() > max_frame_size) return false;
  const auto size = static_cast<std::uint32_t>(body.size());
  frame_.assign(1 + sizeof(size), static_cast<std::byte>(kind));
  std::memcpy(&frame_[1], &size, sizeof(size));
  put_bytes(frame_, body);
  return tls_.started() ? tls_.write(frame_) && flush_tls() : send_reliable(frame_);
}

bool PeerLink::send(net::Channel channel, ByteSpan packet) {
  if (channel == net::Channel::reliable) return send(FrameKind::packet, packet);
  if (!tls_.started()) return send_packet(peer_, channel, packet);
  PacketBuffer buffer;
  return dtls_.write(packet) && send_packet(peer_, channel, dtls_.take_output(buffer));
}

Result<void> PeerLink::put_reliable(ByteSpan bytes) {
  if (!tls_.started()) {
    put_bytes(unread_, bytes);
    return {};
  }
  if (!tls_.put_input(bytes) || !flush_tls()) return broken_link();
  if (!tls_.ready()) return {};
  for (PacketBuffer buffer;;) {
    make_room(unread_, buffer.size());  // so that an exception loses nothing that was decrypted
    const std::optional<ByteSpan> plain = tls_.read(buffer);
    if (!plain) return broken_link();
    if (plain->empty()) break;
    put_bytes(unread_, *plain);
  }
  return side_ == TlsSide::server && !dtls_.started() ? start_dtls() : Result<void>();
}

Result<std::optional<LinkFrame>> PeerLink::next_frame() {
  for (;;) {
    ByteReader in(unread_);
    const auto kind = static_cast<FrameKind>(in.fixed<std::uint8_t>());
    const auto size = in.fixed<std::uint32_t>();
    if (size > max_frame_size) return Error(ErrorCode::io, "sent a frame that is too long");
    const ByteSpan body = in.take(size);
    if (in.failed() || awaits_trust()) return std::optional<LinkFrame>();
    LinkFrame frame{kind, Bytes(body.begin(), body.end())};
    unread_.erase(unread_.begin(), unread_.end() - static_cast<std::ptrdiff_t>(in.rest().size()));
    if (!tls_.started() || dtls_.ready()) return std::optional(std::move(frame));

    if (kind != FrameKind::dtls || !dtls_.put_input(frame.body)) return broken_link();
    if (Result<void> flushed = flush_dtls(); !flushed) return flushed.error();
    dtls_answered_ = true;
  }
}

ByteSpan PeerLink::open_unreliable(ByteSpan bytes, std::span<std::byte> buffer) {
  if (!tls_.started()) return bytes;
  if (!dtls_.ready() || bytes.size() > buffer.size() || !is_dtls_data(bytes) || !dtls_.put_input(bytes)) return {};
  return dtls_.read(buffer).value_or(ByteSpan());
}

Bytes encode_answer(const Result<void>& verdict) {
  if (verdict) return {std::byte{0}};
  Bytes answer{static_cast<std::byte>(verdict.error().code())};
  put_bytes(answer, as_byte_span(std::string_view(verdict.error().message()).substr(0, max_reason_size)));
  return answer;
}

Result<void> decode_answer(ByteSpan answer) {
  if (answer.empty()) return Error(ErrorCode::corrupt, "sent an empty answer");
  if (answer[0] == std::byte{0}) return {};
  std::string reason(as_chars(answer.subspan(1)).substr(0, max_reason_size));
  std::ranges::replace_if(reason, [](char letter) { return static_cast<unsigned char>(letter) < 0x20; }, ' ');
  return Error(static_cast<ErrorCode>(answer[0]), text("refused the join: ", reason));
}

}  // namespace quire::detail::replication
