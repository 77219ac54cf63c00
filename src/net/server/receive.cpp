#include <algorithm>

#include "core/access/world_ref.hpp"
#include "core/base/support.hpp"
#include "net/server/state.hpp"

namespace quire::detail::replication {
namespace {

template <class... Parts>
Error write_refused(Entity entity, const Parts&... reason) {
  return {ErrorCode::invalid_argument, text("its write to ", entity, " is refused: ", reason...)};
}

}  // namespace

Result<void> ServerState::receive(ClientId client, ByteSpan packet) {
  if (receiving_ || is_busy(world.core())) return busy_error("Server::receive");
  const CauseScope cause(world.core(), Cause::replication);
  receiving_ = true;
  const OnExit done([&] { receiving_ = false; });
  Peer* peer = find(client);
  net::Traffic& traffic = peer != nullptr ? peer->traffic : past;
  ++traffic.packets_received;
  traffic.bytes_received += packet.size();
  const Result<void> taken =
      peer != nullptr ? dispatch(client, *peer, packet) : Error(ErrorCode::not_found, "there is no such client");
  if (taken) return {};
  ++traffic.packets_refused;
  return located(text("client ", client), taken.error());
}

Result<void> ServerState::dispatch(ClientId client, Peer& peer, ByteSpan packet) {
  const Result<Header> header = read_header(packet);
  if (!header) return header.error();
  if (header->topic < Topic::client_messages) return malformed("it is one that only a server may send");
  const auto use = [&](const Header& head, ByteSpan body) { return use_body(client, peer, head, body); };
  const ByteSpan body = packet.subspan(header_size);
  any_stream_read_ = any_stream_read_ || header->reliable;
  return header->reliable ? peer.stream.take(*header, body, use) : use(*header, body);
}

Result<void> ServerState::use_body(ClientId client, Peer& peer, const Header& header, ByteSpan body) {
  if (header.topic == Topic::acknowledgements) return peer.sender.acknowledge(body);
  ClientMoment moment = ClientMoment::of(header);
  if (moment.newest != 0) moment.newest = std::min(widen(moment.newest, 24, shadow.tick()), shadow.tick());
  if (header.topic == Topic::write) {
    peer.sender.messages.set_last_moment(moment);
    return take_write(client, peer, body);
  }
  peer.sender.messages.discard_read();
  return peer.sender.messages.deliver(body, header.reliable, moment);
}

Result<void> ServerState::take_write(ClientId client, const Peer& peer, ByteSpan body) {
  ByteReader in(body);
  const Entity entity = Entity::from_bits(in.varint());
  const std::uint64_t number = in.varint();
  const std::uint64_t epoch = in.varint();
  if (in.failed()) return malformed("it ends before the values of a write");
  const auto* identity = world->get<NetworkIdentity>(if_known(peer, entity));
  if (identity == nullptr || identity->authority != client || identity->id != shadow.find(entity)->identity.id) {
    return write_refused(entity, "it has no authority over that entity");
  }
  std::vector<ValueEntry> entries;
  codec.expect(body.size());
  const Receipt write{client, number, epoch};
  if (Result<void> read = read_entries(in, entity.index(), catalog.kinds(), codec, entries); !read) {
    // A Codec or the budget may refuse an honest owner, which would otherwise keep its own value for ever.
    if (updater.owners().admit(entity, write)) updater.owners().refused(entity, write);
    return read;
  }
  if (!in.at_end()) return malformed("bytes follow the values of a write");
  for (const ValueEntry& entry : entries) {
    if (entry.removed || entry.number < first_defined_kind || entry.kind->is_links()) {
      return write_refused(entity, "a client cannot remove components, or change identities or links");
    }
  }
  if (!updater.owners().admit(entity, write)) return {};
  // The rest still counts, since an owner changes what it predicts too.
  const auto is_closed = [&](const ValueEntry& entry) { return !validators.contains(entry.kind->component); };
  const auto first_closed = std::ranges::find_if(entries, is_closed);
  const Component* closed = first_closed != entries.end() ? first_closed->kind->component : nullptr;
  std::erase_if(entries, is_closed);
  if (Result<void> applied = entries.empty() ? Result<void>() : apply_write(client, peer, entity, entries); !applied) {
    updater.owners().refused(entity, write);
    return applied;
  }
  updater.owners().taken(entity, write, entries);
  if (closed == nullptr) return {};
  return write_refused(entity, "clients may not write ", closed->name, ". Open it with allow_writes or set_validator");
}

// An owner has null where the server has a reference that is hidden from it, and writes that null back unawares.
Result<OwnedValue> ServerState::decode_write(const Peer& peer, const ValueEntry& entry, const void* existing) {
  const Component& component = *entry.kind->component;
  const auto decode = [&](MapEntity map) {
    ByteReader in(entry.bytes);
    codec.expect(entry.bytes.size());
    return codec.decode(component, in, existing, map);
  };
  std::size_t references = 0;
  std::size_t nulls = 0;
  Result<OwnedValue> value = decode([&](Entity written) {
    ++references;
    nulls += written ? 0 : 1;
    return if_known(peer, written);
  });
  if (!value) return value;

  // For each reference that is there now, and for each of those that the owner sees as null: it, if it is hidden.
  std::vector<Entity> by_position;
  std::vector<Entity> by_null;
  static_cast<void>(codec.encode(component, existing, [&](Entity held) {
    const bool seen = static_cast<bool>(if_known(peer, held));
    by_position.push_back(!seen && world->alive(held) ? held : Entity{});
    if (!seen) by_null.push_back(by_position.back());
    return held;
  }));
  if (std::ranges::all_of(by_null, [](Entity hidden) { return !hidden; })) return value;
  const bool same_positions = by_position.size() == references;
  if (!same_positions && by_null.size() != nulls) {
    return Error(ErrorCode::would_lose_data,
                 text("its write of ", component.name, " is refused, as it could lose a reference to an entity that ",
                      "the client cannot see. A write that adds or removes references must keep the null ones"));
  }
  const std::vector<Entity>& hidden = same_positions ? by_position : by_null;
  auto next = hidden.begin();
  return decode([&](Entity written) {
    const Entity kept = (same_positions || !written) && next != hidden.end() ? *next++ : Entity{};
    return written ? if_known(peer, written) : kept;
  });
}

Result<void> ServerState::apply_write(ClientId client, const Peer& peer, Entity entity,
                                      std::span<const ValueEntry> entries) {
  std::vector<OwnedValue> staged;
  std::vector<ComponentValue> values;
  for (const ValueEntry& entry : entries) {
    const Component& component = *entry.kind->component;
    const void* existing = world->get(entity, component.id());
    if (existing == nullptr) return write_refused(entity, "the entity has no ", component.name);
    // A write holds a whole value, with the numbers that the owner has only had rounded.
    ValueEntry merged = entry;
    Bytes bytes;
    const ValuePlan& plan = *entry.kind->plan;
    if (const auto exact = plan.is_exact() ? std::nullopt : codec.encode(component, existing);
        exact && plan.can_split(*exact)) {
      bytes.assign(entry.bytes.begin(), entry.bytes.end());
      plan.keep_exact(bytes, *exact, updater.owners().last_proposed(entity, component));
      merged.bytes = bytes;
    }
    Result<OwnedValue> value = decode_write(peer, merged, existing);
    if (!value) return value.error();
    void* proposed = staged.emplace_back(*std::move(value))->get();
    const net::Server::Validator check = validators.at(&component);  // it may replace itself
    if (check && !check(client, entity, proposed)) return write_refused(entity, component.name, " is not valid");
    values.push_back(ComponentValue::moved_from(component.id(), proposed));
  }
  world->set(entity, ComponentValues(values));
  return {};
}

}  // namespace quire::detail::replication
