#include "rollback/session_packet.hpp"

#include <algorithm>

#include "net/wire/bits.hpp"
#include "quire/rollback/session.hpp"

namespace quire::detail::rolling {

namespace {

constexpr std::uint8_t session_version = 1;
constexpr std::size_t check_size = 4;
/// What an item may take, beside the longest start of a packet.
constexpr std::size_t longest_item = rollback::max_packet_size - 32;
enum class Item : std::uint8_t { status = 1, inputs, checksums, piece, receipt };

std::uint32_t check_of_packet(ByteSpan packet) noexcept {
  return static_cast<std::uint32_t>(replication::hash_bytes(packet.subspan(check_size)));
}

/// The ticks of a status lie near each other, so they go as differences.
void put_near(Bytes& out, Tick tick, Tick near) { put_varint(out, replication::zigzag(tick - near)); }
Tick read_near(ByteReader& in, Tick near) noexcept {
  const Tick tick = near + replication::unzigzag(in.varint());
  if (tick > highest_tick) in.fail();
  return tick;
}

void put_name(Bytes& out, TransferName name) { put_varint(out, (2 * name.tick) + (name.is_keyframe ? 1 : 0)); }
TransferName read_name(ByteReader& in) noexcept {
  const std::uint64_t code = in.varint(highest_tick);
  return {code % 2 != 0, code / 2};
}

PeerStatus read_status(ByteReader& in, std::size_t players) {
  PeerStatus status{in.varint(highest_tick)};
  status.lead = static_cast<std::int64_t>(replication::unzigzag(in.varint(UINT16_MAX)));
  status.echo = in.varint(highest_tick);
  status.origin = in.fixed<std::uint32_t>();
  status.is_ready = in.flag();
  status.next_checksum = read_near(in, status.tick);
  status.next_to_verify = read_near(in, status.tick);
  while (status.places.size() < players) {
    const std::uint64_t code = in.varint(highest_tick);
    if (code % 4 > static_cast<std::uint64_t>(Standing::absent)) in.fail();
    status.places.push_back(
        {code / 4, static_cast<Standing>(code % 4), read_near(in, status.tick), in.varint(highest_tick)});
  }
  return status;
}

Result<void> read_run(ByteReader& in, InputCodec& codec, InputRun& run) {
  run.player = static_cast<std::size_t>(in.varint(codec.players() - 1));
  run.first = in.varint(highest_tick);
  for (std::size_t left = in.count(1); left != 0; --left) {
    Result<TickInput> input = codec.read(in, run.inputs.empty() ? nullptr : &run.inputs.back());
    if (!input) return input.error();
    run.inputs.push_back(*std::move(input));
  }
  return {};
}

Piece read_piece(ByteReader& in) noexcept {
  Piece piece{read_name(in), in.varint(highest_tick), in.varint(highest_tick / piece_size), {}};
  if (piece.number * piece_size >= piece.size) in.fail();
  piece.bytes = in.take(std::min<std::uint64_t>(piece.size - (piece.number * piece_size), piece_size));
  return piece;
}

PieceReceipt read_receipt(ByteReader& in) noexcept {
  PieceReceipt receipt{read_name(in), in.varint(highest_tick), {}};
  const ByteSpan bits = in.take(in.varint(piece_window / 8));
  for (std::size_t i = 0; i < 8 * bits.size(); ++i)
    receipt.arrived[i] = (static_cast<unsigned>(bits[i / 8]) >> (i % 8) & 1U) != 0;
  return receipt;
}

}  // namespace

void seal_session_packet(Bytes& packet) noexcept {
  const std::uint32_t check = check_of_packet(packet);
  std::memcpy(packet.data(), &check, check_size);
}

Result<SessionPacket> read_session_packet(ByteSpan packet, std::uint32_t game, InputCodec& codec) {
  if (packet.size() > rollback::max_packet_size) {
    return Error(ErrorCode::limit_exceeded,
                 text("a packet of ", packet.size(), " bytes is longer than the limit of ", rollback::max_packet_size));
  }
  ByteReader in(packet);
  if (packet.size() <= check_size || in.fixed<std::uint32_t>() != check_of_packet(packet))
    return malformed("its checksum is wrong. It is damaged, or of no rollback session");
  if (const unsigned version = in.fixed<std::uint8_t>(); version != session_version)
    return Error(ErrorCode::incompatible,
                 text("its session is of version ", version, ", and this one of ", unsigned{session_version}));
  SessionPacket read{{in.fixed<std::uint32_t>()}};
  if (read.start.game != game)
    return Error(ErrorCode::incompatible, "its session has another type of input, fixed_step or number of players");
  read.start.from = static_cast<std::size_t>(in.varint(codec.players()));
  read.start.sequence = in.varint(highest_tick);
  const std::uint64_t term = in.varint(highest_tick);
  read.start.follows = term % 2 != 0;
  read.start.term = term / 2;
  while (!in.at_end()) {
    const auto item = static_cast<Item>(in.fixed<std::uint8_t>());
    if (item == Item::status) {
      read.status = read_status(in, codec.players());
    } else if (item == Item::inputs) {
      if (Result<void> run = read_run(in, codec, read.runs.emplace_back()); !run) return run.error();
    } else if (item == Item::checksums) {
      read.first_checksum = in.varint(highest_tick);
      read.checksums.resize(in.count(sizeof(std::uint32_t)));
      for (std::uint32_t& checksum : read.checksums) checksum = in.fixed<std::uint32_t>();
    } else if (item == Item::piece) {
      read.piece = read_piece(in);
    } else if (item == Item::receipt) {
      read.receipt = read_receipt(in);
    } else {
      in.fail();
    }
  }
  if (in.failed()) return malformed("it is cut short, or has a number that is out of range");
  return read;
}

void SessionPacketWriter::put_item() {
  if (std::exchange(is_closed_, false) || packets_.back().size() + item_.size() > rollback::max_packet_size) {
    Bytes& packet = packets_.emplace_back(check_size);
    put_fixed(packet, session_version);
    put_fixed(packet, start_.game);
    put_varint(packet, start_.from);
    put_varint(packet, start_.sequence);
    put_varint(packet, (2 * start_.term) + (start_.follows ? 1 : 0));
  }
  put_bytes(packets_.back(), item_);
  seal_session_packet(packets_.back());
  item_.clear();
}

void SessionPacketWriter::add(const PeerStatus& status) {
  put_fixed(item_, Item::status);
  put_varint(item_, status.tick);
  put_varint(item_, replication::zigzag(static_cast<std::uint64_t>(status.lead)));
  put_varint(item_, status.echo);
  put_fixed(item_, status.origin);
  put_varint(item_, status.is_ready ? 1 : 0);
  put_near(item_, status.next_checksum, status.tick);
  put_near(item_, status.next_to_verify, status.tick);
  for (const PlaceReport& place : status.places) {
    put_varint(item_, (4 * place.life) + static_cast<std::uint64_t>(place.standing));
    put_near(item_, place.known, status.tick);
    put_varint(item_, place.vacated);
  }
  put_item();
}

void SessionPacketWriter::add(const Roster& roster, std::size_t player, Tick first, Tick last, std::size_t bytes) {
  constexpr std::size_t longest_run = longest_item - 16;
  Bytes inputs;
  for (std::size_t spent = 0; first <= last && spent < bytes; spent += inputs.size()) {
    inputs.clear();
    Tick end = first;
    for (; end <= last && spent + inputs.size() < bytes; ++end) {
      const std::size_t before = inputs.size();
      InputCodec::write(inputs, roster.at(player, end), end != first ? &roster.at(player, end - 1) : nullptr);
      if (inputs.size() <= longest_run) continue;
      inputs.resize(before);
      break;
    }
    put_fixed(item_, Item::inputs);
    put_varint(item_, player);
    put_varint(item_, first);
    put_varint(item_, end - first);
    put_bytes(item_, inputs);
    put_item();
    first = end;
  }
}

void SessionPacketWriter::add(Tick first, std::span<const std::uint32_t> checksums) {
  put_fixed(item_, Item::checksums);
  put_varint(item_, first);
  put_varint(item_, checksums.size());
  put_bytes(item_, std::as_bytes(checksums));
  put_item();
}

void SessionPacketWriter::add(const Piece& piece) {
  put_fixed(item_, Item::piece);
  put_name(item_, piece.name);
  put_varint(item_, piece.size);
  put_varint(item_, piece.number);
  put_bytes(item_, piece.bytes);
  put_item();
  // A packet holds one piece, so a short one closes its packet too.
  is_closed_ = true;
}

void SessionPacketWriter::add(const PieceReceipt& receipt) {
  Bytes bits;
  for (std::size_t i = 0; i < piece_window; ++i) {
    if (!receipt.arrived[i]) continue;
    bits.resize((i / 8) + 1);
    bits.back() |= std::byte{1} << (i % 8);
  }
  put_fixed(item_, Item::receipt);
  put_name(item_, receipt.name);
  put_varint(item_, receipt.first_missing);
  put_string(item_, as_chars(bits));
  put_item();
}

}  // namespace quire::detail::rolling
