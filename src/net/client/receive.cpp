// Each body is read and checked to its end before any of it is applied.
#include <algorithm>
#include <map>

#include "core/access/ids.hpp"
#include "core/access/world_ref.hpp"
#include "net/client/state.hpp"

namespace quire::detail::replication {
namespace {

/// A body is longer than a packet only for the sake of one entity, which bounds the lists that it is read into.
bool is_overfull(ByteSpan body, std::size_t items) { return body.size() > max_body_size && items > 1; }

}  // namespace

Result<void> ClientState::receive(ByteSpan packet) {
  if (working_ || is_busy(world.core())) return busy_error("Client::receive");
  ++traffic.packets_received;
  traffic.bytes_received += packet.size();
  Result<void> taken;
  run_alone("Client::receive", [&] {
    const std::uint64_t reliable = session.incoming.packets();
    taken = dispatch(packet);
    if (session.incoming.packets() != reliable) take_early(false);
    confirm_pending();
    if (traffic.packets_received % trim_period == 0) {
      free_buffers(items_, entries_, values_, ends_);
      codec.trim();
      replicas.trim();
    }
  });
  if (!taken) ++traffic.packets_refused;
  return taken;
}

Result<void> ClientState::dispatch(ByteSpan packet) {
  const Result<Header> header = read_header(packet);
  if (!header) return header.error();
  if (header->topic >= Topic::client_messages) return malformed("it is one that only a client may send");
  session.messages.discard_read();
  const auto use = [&](const Header& head, ByteSpan body) { return use_body(head, body); };
  const ByteSpan body = packet.subspan(header_size);
  if (header->reliable) {
    session.acknowledgement_due = true;
    return session.incoming.take(*header, body, use);
  }
  if (Result<void> resumed = session.incoming.resume(use); !resumed) return resumed;
  return header->topic == Topic::updates ? take_packet_of_updates(*header, packet, false) : use(*header, body);
}

Result<void> ClientState::use_body(const Header& header, ByteSpan body) {
  if (header.topic == Topic::server_messages) return session.messages.deliver(body, header.reliable);
  if (header.topic == Topic::control) return take_control(header, body);
  const Result<bool> whole = take_updates(header, body);
  if (!whole) return whole.error();
  return *whole ? Result<void>() : malformed("it is a difference from a value that never came");
}

TickStamp ClientState::stamp_of(const Header& header) const noexcept {
  const std::uint64_t posted = session.messages.last_posted();
  const std::uint64_t unread = (posted - header.input) & 0xFFFF;
  return {widen(header.tick, 24, session.newest_tick), unread <= posted ? posted - unread : 0};
}

Result<void> ClientState::read_item(ByteReader& in, Control control, std::span<const Kind* const> kinds) {
  BodyItem item{control, {}, entries_.size(), entries_.size()};
  if (control != Control::synced) {
    const auto index = static_cast<std::uint32_t>(in.varint(Entity::max_index));
    const bool spawns = control == Control::spawn;
    const std::uint64_t generation = spawns ? in.varint(index != resource_index ? Entity::max_generation : 0) : 0;
    if (in.failed() || (!spawns && index == resource_index)) return malformed("an entity's id is out of range");
    item.remote = Entity::from_parts(index, static_cast<std::uint32_t>(generation));
    if (spawns) {
      if (Result<void> read = read_entries(in, index, kinds, codec, entries_); !read) return read;
      if (item.remote && entries_[item.first].number != identity_kind) return malformed("a spawn has no identity");
      item.end = entries_.size();
    }
  }
  items_.push_back(item);
  return {};
}

// A tick's departures come before its arrivals, so no packet leaves more replicas than its whole tick does.
Result<void> ClientState::check_room(std::span<const BodyItem> items) const {
  std::map<std::uint32_t, bool> exists;
  std::ptrdiff_t growth = 0;
  std::ptrdiff_t peak = 0;
  for (const BodyItem& item : items) {
    if (!item.remote) continue;
    const bool spawns = item.control == Control::spawn;
    bool& existed = exists.try_emplace(item.remote.index(), replicas.has(item.remote.index())).first->second;
    growth += (spawns ? 1 : 0) - (std::exchange(existed, spawns) ? 1 : 0);
    peak = std::max(peak, growth);
  }
  if (growth > 0 && replicas.size() + static_cast<std::size_t>(growth) > limit_) {
    return Error(ErrorCode::limit_exceeded, text("the server sends more than max_entities, which is ", limit_));
  }
  if (!IdTable(world.core()).has_room(static_cast<std::size_t>(peak))) {
    return Error(ErrorCode::limit_exceeded, "the server sends more entities than this world's range of indices holds");
  }
  return {};
}

Result<void> ClientState::take_control(const Header& header, ByteSpan body) {
  items_.clear();
  entries_.clear();
  codec.expect(body.size());
  ByteReader in(body);
  std::vector<const Kind*> kinds = session.kinds;
  std::vector<std::shared_ptr<const ValuePlan>> new_plans;
  ClientId client = replicas.client;
  TickStamp stamp = stamp_of(header);
  if (kinds.empty()) {
    const auto first = static_cast<Control>(in.fixed<std::uint8_t>());
    client = static_cast<ClientId>(in.varint(UINT32_MAX));
    stamp.tick = in.varint(UINT64_MAX / 2);
    if (in.failed() || first != Control::welcome || client == 0) return malformed("it does not start with a welcome");
    kinds.assign(catalog.kinds().begin(), catalog.kinds().begin() + first_defined_kind);
    new_plans.resize(first_defined_kind);
  }
  if (stamp.tick == 0) return malformed("its tick is 0");
  while (!in.at_end()) {
    const auto control = static_cast<Control>(in.fixed<std::uint8_t>());
    if (control == Control::welcome || control > Control::synced) return malformed("a control item is out of place");
    if (control == Control::define) {
      catalog.refresh();
      const Result<const Kind*> kind = catalog.read_definition(in);
      if (!kind) return kind.error();
      if (std::ranges::find(kinds, *kind) != kinds.end()) return malformed("a component is defined twice");
      kinds.push_back(*kind);
      const auto plan = (*kind)->plan ? std::make_shared<ValuePlan>(*(*kind)->plan) : nullptr;
      if (plan && !plan->read_precision(in)) return malformed("a precision is cut short or out of range");
      new_plans.push_back(plan);
    } else if (Result<void> read = read_item(in, control, kinds); !read) {
      return read;
    }
    if (is_overfull(body, items_.size())) return malformed("a long body holds several entities");
  }
  const std::span<const BodyItem> items = std::span(items_).subspan(std::min(session.items_done, items_.size()));
  if (Result<void> room = check_room(items); !room) {
    session.items_done = 0;
    return room;
  }

  session.newest_tick = std::max(session.newest_tick, stamp.tick);
  replicas.client = client;
  make_room(session.plans, new_plans.size());
  if (session.kinds.empty()) session.clock.observe(stamp.tick);
  for (const BodyItem& item : items) {
    if (item.control == Control::spawn) {
      session.history.spawn(item.remote.index(), entries_of(item), stamp.tick);
      replicas.spawn(item.remote, entries_of(item), stamp);
    } else if (item.control == Control::synced) {
      replicas.resolve(true);
      session.synced = true;
    } else {
      replicas.despawn(item.remote.index(),
                       item.control == Control::hide ? net::Departure::hidden : net::Departure::despawned);
      session.history.erase(item.remote.index());
    }
    ++session.items_done;
  }
  replicas.resolve(false);
  session.kinds = std::move(kinds);
  session.plans.insert(session.plans.end(), new_plans.begin(), new_plans.end());
  session.items_done = 0;
  return {};
}

}  // namespace quire::detail::replication
