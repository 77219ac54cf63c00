// Putting confirmed values into the world, with the server's ids turned into this world's.
#include <algorithm>

#include "core/access/blocks.hpp"
#include "core/access/ids.hpp"
#include "core/base/support.hpp"
#include "net/client/replicas.hpp"

namespace quire::detail::replication {
namespace {

bool is_due(const ReplicaValue& value) { return value.stale && value.write == 0 && !value.gone; }

}  // namespace

const void* Replicas::current(const Replica& replica, const Kind& kind) const {
  const ComponentId id = kind.component->id();
  return replica.remote ? world_->get(local_of(replica), id) : world_->resource(id);
}

bool Replicas::matches_world(const Replica& replica, const ReplicaValue& value, bool rounded) {
  const Component& component = *value.kind->component;
  const void* now = current(replica, *value.kind);
  if (now == nullptr || value.kind->is_links()) return false;
  if (value.number == identity_kind) return *static_cast<const NetworkIdentity*>(now) == replica.identity;
  std::string bytes(as_key(codec_.encode(component, now, [&](Entity local) { return to_remote(local); })));
  if (const ValuePlan* plan = rounded ? plans_[value.number].get() : nullptr;
      plan != nullptr && bytes.size() == value.confirmed.size() && plan->can_split(as_byte_span(bytes))) {
    plan->round(std::as_writable_bytes(std::span(bytes)));
  }
  return bytes == value.confirmed;
}

void Replicas::remove(const Replica& replica, const Kind& kind) {
  if (replica.remote) {
    if (kind.owner_only && kind.is_symmetric()) recheck_owned_partners(replica);
    world_->remove(local_of(replica), kind.component->id());
  } else {
    world_->remove_resource(kind.component->id());
  }
}

Entity Replicas::follow(const Replica& replica, ReplicaValue& value, Entity remote) {
  make_room(value.references);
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
  if (value.kind->is_symmetric()) {
    const std::uint32_t index = replica.remote.index();
    partners_.erase(partners_.lower_bound({{index, value.number}, Entity{}}),
                    partners_.lower_bound({{index, value.number + 1}, Entity{}}));
  }
  constexpr std::size_t kept = 64;
  if (value.references.size() > kept) free_buffers(value.references);
  value.references.clear();
}

void Replicas::invalidate_referrers(Entity remote) {
  const auto found = referrers_.find(remote);
  if (found == referrers_.end()) return;
  constexpr std::size_t few = 64;
  for (const ValueKey& key : found->second) {
    const std::size_t references = locate(key).second->references.size();
    if (references > few && 8 * ++invalidated_[key] < references) continue;
    unresolved_.insert(key);
    invalidated_.erase(key);
  }
}

std::pair<Replica*, ReplicaValue*> Replicas::locate(ValueKey key) {
  const auto found = replicas_.find(key.first);
  if (found == replicas_.end()) return {};
  const auto value = std::ranges::find(found->second.values, key.second, &ReplicaValue::number);
  return {&found->second, value != found->second.values.end() ? &*value : nullptr};
}

// The replica is new, or the game has despawned it. Without a free index it waits for the server's next change.
bool Replicas::materialise(Replica& replica) {
  if (!IdTable(world_.core()).has_room(1)) return false;
  remember(replica);
  invalidate_referrers(replica.remote);
  replica.local = world_->spawn();
  replica.fresh = true;
  for (ReplicaValue& value : replica.values) {
    value.stale = true;
    value.write = 0;
  }
  return true;
}

Result<OwnedValue> Replicas::decode(const Replica& replica, ReplicaValue& value, ByteSpan bytes, const void* existing) {
  ByteReader in(bytes);
  codec_.expect(std::max(bytes.size(), 2 * net::max_server_payload));  // it has passed a stricter limit
  return codec_.decode(value.kind->component->link_type(), in, existing,
                       [&](Entity remote) { return follow(replica, value, remote); });
}

// Inserting a component brings the defaults of those that it needs, and of a replicated one only the server's will do.
void Replicas::prepare_for_needs(Replica& replica) {
  for (const ReplicaValue& value : replica.values) {
    const Component& component = *value.kind->component;
    if (!component.attributes.has_needs || !is_due(value) || value.kind->is_links()) continue;
    if (world_->has(replica.local, component.id())) continue;
    for (const Component* needed : needs_of(component).components) {
      const Kind* kind = catalog_.find(*needed);
      if (kind == nullptr || world_->has(replica.local, needed->id())) continue;
      if (const auto sent = std::ranges::find(replica.values, kind, &ReplicaValue::kind);
          sent != replica.values.end()) {
        sent->stale = true;
      } else {
        surplus_.emplace_back(replica.remote.index(), kind);
      }
    }
  }
}

void Replicas::remove_surplus() {
  for (; !surplus_.empty(); surplus_.pop_back()) {
    const auto [index, kind] = surplus_.back();
    const auto found = replicas_.find(index);
    if (found != replicas_.end() && std::ranges::count(found->second.values, kind, &ReplicaValue::kind) == 0)
      remove(found->second, *kind);
  }
}

void Replicas::refresh(Replica& replica) {
  if (replica.remote && !local_of(replica) && !materialise(replica)) return;
  if (replica.remote) prepare_for_needs(replica);
  NetworkIdentity identity = replica.identity;
  std::vector<OwnedValue> staged;
  std::vector<ComponentValue> values;
  for (ReplicaValue& value : replica.values) {
    if (!is_due(value) || value.kind->is_links()) continue;
    const Component& component = *value.kind->component;
    if (value.number == identity_kind) {
      values.push_back(ComponentValue::moved_from(component.id(), &identity));
      continue;
    }
    drop_references(replica, value);
    Result<OwnedValue> decoded = decode(replica, value, as_byte_span(value.confirmed), current(replica, *value.kind));
    // A Codec may refuse a reference whose entity is not here. The value is tried again when that arrives.
    if (!decoded) continue;
    // The value was decoded over a copy of the old value, whose containers keep their capacity.
    if (std::exchange(value.shrunk, false) && is_copyable(component)) *decoded = copy_of(component, (*decoded)->get());
    void* made = staged.emplace_back(*std::move(decoded))->get();
    if (owns(replica)) assign_to_fit(value.seen, as_key(codec_.encode(component, made)));
    values.push_back(ComponentValue::moved_from(component.id(), made));
  }
  if (!replica.remote) {
    for (const ComponentValue& value : values) world_->set_resource(value);
  } else if (!values.empty()) {
    world_->set(replica.local, ComponentValues(values));
  }
  replica.fresh = false;
  remove_surplus();
  for (ReplicaValue& value : replica.values) {
    if (!is_due(value)) continue;
    if (value.kind->is_links()) refresh_links(replica, value);
    value.stale = false;
  }
  for (ReplicaValue& value : replica.values) {
    if (!value.gone) continue;
    drop_references(replica, value);
    remove(replica, *value.kind);
  }
  std::erase_if(replica.values, [](const ReplicaValue& value) { return value.gone; });
}

void Replicas::resolve(bool all) {
  for (; all && !invalidated_.empty(); invalidated_.erase(invalidated_.begin()))
    unresolved_.insert(invalidated_.begin()->first);
  // A link that still closes a cycle is put back for the next call, and so is all that an exception cuts off.
  std::set<ValueKey> due = std::exchange(unresolved_, {});
  const OnExit keep([&] { unresolved_.merge(due); });
  for (; !due.empty(); due.erase(due.begin())) {
    const auto [replica, value] = locate(*due.begin());
    if (value == nullptr) continue;
    if (owns(*replica)) notice_writes(*replica);
    value->stale = true;
    refresh(*replica);
  }
  if (!all) return;
  order_symmetric_links();
  order_sources();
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
  resolve(false);
  order_symmetric_links();
  order_sources();
}

}  // namespace quire::detail::replication
