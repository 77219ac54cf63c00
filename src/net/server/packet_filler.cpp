#include "net/server/packet_filler.hpp"

#include <algorithm>

#include "net/wire/scratch.hpp"

namespace quire::detail::replication {

void PacketFiller::start(const Header& header, const UpdatesStart& start) {
  header_ = header;
  start_ = start;
  clear();
}

void PacketFiller::trim() noexcept {
  clear();
  free_buffers(packets_);
  writer_.trim();
  lone_writer_.trim();
}

ByteSpan PacketFiller::body_of(Update& update) {
  lone_writer_.begin(header_, start_);
  lone_writer_.add(update);
  return lone_writer_.finish(lone_writer_.bits());
}

void PacketFiller::open() {
  const std::size_t usual = closed_ != 0 ? packets_[closed_ - 1].updates->size() : 0;
  UpdatePacket& next = closed_ < packets_.size() ? packets_[closed_] : packets_.emplace_back();
  if (next.updates.use_count() != 1) {
    const std::size_t last_time = next.updates ? next.updates->size() : usual;
    next.updates = std::make_shared<std::vector<SentUpdate>>();
    next.updates->reserve(last_time + (last_time / 8));
  }
  next.updates->clear();
  next.oldest = header_.tick;
  writer_.begin(header_, start_);
  whole_bytes_ = 0;
  is_open_ = true;
}

void PacketFiller::close_at(std::size_t bits) {
  Packet& packet = packets_[closed_].packet;
  packet.clear();
  put_bytes(packet.edit(), writer_.finish(bits));
  closed_bytes_ += packet.size();
  ++closed_;
  is_open_ = false;
}

void PacketFiller::close(bool even_if_empty) {
  if (!is_open_ && even_if_empty) open();
  if (is_open_) close_at(writer_.bits());
}

std::size_t PacketFiller::add(Update& update, std::size_t whole_size, Tick since, Tick known, std::size_t room) {
  if (is_open_ && whole_bytes_ + whole_size > most_whole_bytes) close();
  for (;;) {
    if (!is_open_) open();
    UpdatePacket& filling = packets_[closed_];
    const std::size_t before = writer_.bits();
    writer_.add(update);
    const bool is_in_room = bytes() <= room;
    if (is_in_room && (size_at(writer_.bits()) <= net::max_packet_size || filling.updates->empty())) {
      const auto age_of = [&](Tick tick) {
        return static_cast<std::uint16_t>(std::min<Tick>(header_.tick - tick, SentUpdate::long_ago));
      };
      filling.updates->push_back({update.index, age_of(since), age_of(known)});
      filling.oldest = std::min(filling.oldest, since);
      whole_bytes_ += whole_size;
      return writer_.bits() - before;
    }
    // The writer has learnt from what is now taken back, so nothing more can follow in this packet.
    if (!filling.updates->empty()) close_at(before);
    is_open_ = false;
    if (!is_in_room) return 0;
  }
}

}  // namespace quire::detail::replication
