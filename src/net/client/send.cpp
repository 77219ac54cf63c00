#include <algorithm>
#include <iterator>

#include "core/access/world_ref.hpp"
#include "core/base/support.hpp"
#include "net/client/state.hpp"

namespace quire::detail::replication {

void ClientState::emit(net::Client::Sink sink, Channel channel, ByteSpan packet) {
  ++traffic.packets_sent;
  traffic.bytes_sent += packet.size();
  sink(channel, packet);
}

void ClientState::run_alone(std::string_view call, FunctionRef<void()> job) {
  if (working_ || is_busy(world.core())) fail(busy_error(call).message());
  const CauseScope cause(world.core(), Cause::replication);
  working_ = true;
  const OnExit done([&] { working_ = false; });
  replicas.follow_restore();
  job();
}

ClientMoment ClientState::moment() const noexcept {
  const double delay = (static_cast<double>(session.newest_tick) - session.clock.tick()) * 65536;
  return {session.newest_tick, static_cast<std::uint32_t>(std::clamp(delay + 0.5, 0.0, double{UINT32_MAX}))};
}

void ClientState::write_acknowledgements(Bytes& out) const {
  // A gap or a length takes at most 4 bytes, as the numbers lie within the reach of a header's 24 bits.
  constexpr std::size_t most = 128;
  const auto& ranges = session.arrived.ranges();
  const std::size_t count = std::min(ranges.size(), most);
  put_varint(out, session.newest_tick);
  put_varint(out, session.incoming.packets());
  put_varint(out, count);
  std::uint64_t bound = 0;
  for (auto range = std::prev(ranges.end(), static_cast<std::ptrdiff_t>(count)); range != ranges.end(); ++range) {
    put_varint(out, range->first - bound);
    put_varint(out, range->second - range->first);
    bound = range->second;
  }
}

void ClientState::send(net::Client::Sink sink) {
  const auto put = [&](Channel channel, ByteSpan packet) { emit(sink, channel, packet); };
  OnExit try_again([&] {
    session.acknowledgement_due = true;
    replicas.repeat_writes();
  });
  // Gathered first, so that a sink may hand the server's answer straight back.
  std::vector<Bytes> writes;
  run_alone("Client::send", [&] {
    take_early(true);
    replicas.resolve(session.synced);
    replicas.collect_writes([&](ByteSpan body) { put_bytes(writes.emplace_back(), body); });
  });
  session.messages.discard_read();
  if (std::exchange(session.acknowledgement_due, false)) {
    Packet packet;
    write_acknowledgements(packet.edit());
    put(Channel::unreliable, packet.seal({.topic = Topic::acknowledgements}));
  }
  const Header of_write = moment().put_in({.topic = Topic::write});
  for (Bytes& write : writes) {
    if (write.size() <= max_body_size) {
      put(Channel::unreliable, Packet(write).seal(of_write));
    } else {
      session.outgoing.send(of_write, write, put);
    }
  }
  try_again.dismiss();
  if (!is_told_time) session.clock.pass(1);
  flush_messages(sink);
}

void ClientState::flush_messages(net::Client::Sink sink) {
  session.messages.discard_read();
  session.messages.flush({.topic = Topic::client_messages}, session.outgoing, UINT64_MAX,
                         [&](Channel channel, ByteSpan packet) { emit(sink, channel, packet); });
}

}  // namespace quire::detail::replication
