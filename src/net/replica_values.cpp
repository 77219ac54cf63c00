// Putting confirmed values into the world, with the server's ids turned into this world's.
#include <algorithm>

#include "net/replicas.hpp"

namespace quire::detail::replication {

const void* Replicas::current(const Replica& replica, const Kind& kind) const {
  const ComponentId id = kind.component->id();
  return replica.remote ? world_->get(replica.local, id) : world_->resource(id);
}

bool Replicas::matches_world(const Replica& replica, const ReplicaValue& value) {
  const Component& component = *value.kind->component;
  const void* now = current(replica, *value.kind);
  if (now == nullptr || value.kind->is_links()) return false;
  return as_chars(codec_.encode(component, now, [&](Entity local) { return to_remote(local); })) == value.confirmed;
}

void Replicas::remove(const Replica& replica, const Kind& kind) {
  if (replica.remote) {
    world_->remove(replica.local, kind.component->id());
  } else {
    world_->remove_resource(kind.component->id());
  }
}

Entity Replicas::follow(const Replica& replica, ReplicaValue& value, Entity remote) {
  if (remote && referrers_[remote].emplace(replica.remote.index(), value.number).second) {
    value.references.push_back(remote);
  }
  return to_local(remote);
}

void Replicas::drop_references(const Replica& replica, ReplicaValue& value) {
  for (const Entity remote : value.references) {
    const auto referrers = referrers_.find(remote);
    referrers->second.erase({replica.remote.index(), value.number});
    if (referrers->second.empty()) referrers_.erase(referrers);
  }
  value.references.clear();
}

void Replicas::disturb_referrers(Entity remote) {
  const auto found = referrers_.find(remote);
  if (found != referrers_.end()) unresolved_.insert(found->second.begin(), found->second.end());
}

void Replicas::refresh(Replica& replica) {
  if (replica.remote && !world_->alive(replica.local)) {  // new, or despawned by the game
    replica.local = world_->spawn();
    disturb_referrers(replica.remote);
    for (ReplicaValue& value : replica.values) {
      value.stale = true;
      value.write = 0;
    }
  }
  std::vector<OwnedValue> staged;
  std::vector<ComponentValue> values;
  for (ReplicaValue& value : replica.values) {
    if (!value.stale || value.write != 0 || value.kind->is_links()) continue;
    const Component& component = *value.kind->component;
    value.stale = false;
    drop_references(replica, value);
    ByteReader in(as_byte_span(value.confirmed));
    codec_.expect(std::max(value.confirmed.size(), 2 * net::max_server_payload));  // it has passed a stricter limit
    Result<OwnedValue> decoded = codec_.decode(component, in, current(replica, *value.kind),
                                               [&](Entity remote) { return follow(replica, value, remote); });
    // A Codec may refuse a reference whose entity is not here. The value is tried again when that arrives.
    if (!decoded) continue;
    void* made = staged.emplace_back(*std::move(decoded))->get();
    if (owns(replica)) value.seen = as_chars(codec_.encode(component, made));
    values.push_back(ComponentValue::moved_from(component.id(), made));
  }
  if (!replica.remote) {
    for (const ComponentValue& value : values) world_->set_resource(value);
  } else if (!values.empty()) {
    world_->set(replica.local, ComponentValues(values));
  }
  for (ReplicaValue& value : replica.values) {
    if (value.kind->is_links() && std::exchange(value.stale, false)) refresh_links(replica, value);
  }
}

void Replicas::refresh_links(const Replica& replica, ReplicaValue& value) {
  const ComponentId relation = value.kind->component->relation->id();
  drop_references(replica, value);
  std::vector<Entity> wanted;
  ByteReader in(as_byte_span(value.confirmed));
  for (std::uint64_t left = in.varint(); left != 0; --left) {
    const Entity target = follow(replica, value, Entity::from_bits(in.fixed<std::uint64_t>()));
    if (world_->alive(target)) wanted.push_back(target);
  }
  // The links that are right so far stay, and the rest are made again so that their order is the server's.
  std::size_t kept = 0;
  for (const Entity target : world_->targets(relation, replica.local)) {
    if (kept < wanted.size() && target == wanted[kept]) {
      ++kept;
    } else if (find_local(target) != nullptr) {
      world_->unrelate(relation, replica.local, target);
    }
  }
  for (const Entity target : std::span(wanted).subspan(kept)) {
    // It closes a cycle only until the update that opens it has arrived.
    if (!world_->relate(relation, replica.local, target)) unresolved_.emplace(replica.remote.index(), value.number);
  }
}

void Replicas::resolve() {
  for (const auto& [index, number] : std::exchange(unresolved_, {})) {
    const auto found = replicas_.find(index);
    if (found == replicas_.end()) continue;
    Replica& replica = found->second;
    const auto value = std::ranges::find(replica.values, number, &ReplicaValue::number);
    if (value == replica.values.end()) continue;
    if (owns(replica)) notice_writes(replica);
    value->stale = true;
    refresh(replica);
  }
}

void Replicas::rewind() {
  std::vector<const Kind*> predicted;
  for (const Kind* kind : catalog_.kinds()) {
    if (kind->predicted) predicted.push_back(kind);
  }
  for (auto& [index, replica] : replicas_) {
    bool any = false;
    for (const Kind* kind : predicted) {
      const auto value = std::ranges::find(replica.values, kind, &ReplicaValue::kind);
      if (value == replica.values.end()) {
        if (replica.remote) remove(replica, *kind);
      } else if (value->write != 0 || !matches_world(replica, *value)) {
        value->write = 0;
        any = value->stale = true;
      }
    }
    if (any) refresh(replica);
  }
  resolve();
}

}  // namespace quire::detail::replication
