// A client's writes to the entities under its authority. Until the server has dealt with one, the server's older
// values of that component are kept out of the world, so that an echo does not pull it back.
#include "net/client/replicas.hpp"

namespace quire::detail::replication {

void Replicas::notice_writes(Replica& replica) {
  for (ReplicaValue& value : replica.values) {
    // What is stale and not written is on its way into the world, and an exception has cut that short.
    if (value.number == identity_kind || value.kind->is_links() || (value.stale && value.write == 0)) continue;
    const void* now = current(replica, *value.kind);
    if (now == nullptr) continue;
    const std::string_view bytes = as_key(codec_.encode(*value.kind->component, now));
    if (bytes == value.seen) continue;
    assign_to_fit(value.seen, bytes);
    value.write = replica.last_write = ++writes_;
    replica.write_assured = false;
  }
}

void Replicas::settle_writes(Replica& replica, std::uint64_t up_to) {
  for (ReplicaValue& value : replica.values) {
    if (value.write == 0 || value.write > up_to) continue;
    // An echo that is only rounded must not take away an owner's steps that are finer than the precision.
    const bool is_exact = plans_[value.number]->is_exact();
    value.stale = (is_exact && value.kind->component->holds_entities) || !matches_world(replica, value, !is_exact);
    value.write = 0;
  }
}

void Replicas::repeat_writes() noexcept {
  for (const std::uint32_t index : owned_) replicas_.find(index)->second.write_assured = false;
}

void Replicas::collect_writes(FunctionRef<void(ByteSpan)> send) {
  Bytes body;
  for (const std::uint32_t index : owned_) {
    Replica& replica = replicas_.at(index);
    notice_writes(replica);
    if (replica.write_assured) continue;
    body.clear();
    put_varint(body, replica.remote.bits());
    put_varint(body, replica.last_write);
    put_varint(body, replica.epoch);
    const std::size_t prefix = body.size();
    EntryWriter entries(body);
    bool too_deep = false;
    for (ReplicaValue& value : replica.values) {
      const void* now = value.write != 0 ? current(replica, *value.kind) : nullptr;
      if (now == nullptr) {
        value.write = 0;
        continue;
      }
      const auto encoded = codec_.encode(*value.kind->component, now, [&](Entity local) { return to_remote(local); });
      too_deep = too_deep || !encoded;
      if (encoded) entries.put(value.number, false, *encoded);
    }
    if (too_deep || body.size() > net::max_client_payload) {
      settle_writes(replica, UINT64_MAX);
      refresh(replica);
    } else if (body.size() != prefix) {
      replica.write_assured = body.size() > max_body_size;
      send(body);
    }
  }
}

}  // namespace quire::detail::replication
