// Replicas coming, changing and going.
#include "net/client/replicas.hpp"

#include <algorithm>
#include "core/access/change_feed.hpp"

namespace quire::detail::replication {

Replicas::Replicas(WorldRef world, const KindCatalog& catalog, ValueCodec& codec,
                   const std::vector<std::shared_ptr<const ValuePlan>>& plans)
    : world_(std::move(world)),
      catalog_(catalog),
      codec_(codec),
      plans_(plans),
      restores_(restore_count(world_.core())) {
  replicas_[resource_index];
  notice_load_ = world_->on_remove<NetworkIdentity>(
      [this](World& in, Entity /*entity*/, const NetworkIdentity&) { loaded_ = loaded_ || in.cause() == Cause::load; });
  notice_attach_ = world_->on_add<NetworkIdentity>([this](World& in, Entity /*entity*/, const NetworkIdentity&) {
    loaded_ = loaded_ || in.cause() == Cause::attach;
  });
}

bool Replicas::is_at(Entity local, NetworkId id) const {
  const auto* identity = world_->get<NetworkIdentity>(local);
  return identity != nullptr && identity->id == id;
}

Entity Replicas::local_of(const Replica& replica) const {
  const bool is_there = replica.fresh ? world_->alive(replica.local) : is_at(replica.local, replica.identity.id);
  return is_there ? replica.local : Entity{};
}

const Replica* Replicas::find(NetworkId id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? &replicas_.at(found->second) : nullptr;
}

const Replica* Replicas::find_local(Entity local) const {
  const auto* identity = world_->get<NetworkIdentity>(local);
  const Replica* replica = identity != nullptr ? find(identity->id) : nullptr;
  return replica != nullptr && replica->local == local ? replica : nullptr;
}

Entity Replicas::to_local(Entity remote) const {
  const auto found = replicas_.find(remote.index());
  return found != replicas_.end() && found->second.remote == remote ? local_of(found->second) : Entity{};
}

Entity Replicas::to_remote(Entity local) const {
  const Replica* replica = find_local(local);
  return replica != nullptr ? replica->remote : Entity{};
}

void Replicas::spawn(Entity remote, std::span<const ValueEntry> entries, TickStamp stamp) {
  const std::uint32_t index = remote.index();
  if (index != resource_index) {
    const auto id = ByteReader(entries.front().bytes).fixed<NetworkId>();
    const auto old = replicas_.find(index);
    const bool is_begun = old != replicas_.end() && old->second.tick == 0 && old->second.identity.id == id;
    if (!is_begun) despawn(index, net::Departure::despawned);
    Replica& replica = replicas_[index];
    replica.remote = remote;
    replica.identity.id = id;
    by_id_[replica.identity.id] = index;
  }
  update(index, entries, stamp);
}

void Replicas::update(std::uint32_t index, std::span<const ValueEntry> entries, TickStamp stamp) {
  const auto found = replicas_.find(index);
  if (found == replicas_.end() || stamp.tick <= found->second.tick) return;
  Replica& replica = found->second;
  const bool was_owned = owned_.contains(index);
  if (was_owned) notice_writes(replica);

  Receipt receipt;
  for (const ValueEntry& entry : entries) {
    if (entry.number == receipt_kind) {
      receipt = ByteReader(entry.bytes).fixed<Receipt>();
      continue;
    }
    if (entry.number == identity_kind) {
      replica.identity.authority = ByteReader(entry.bytes.subspan(sizeof(NetworkId))).fixed<ClientId>();
    }
    const auto value = std::ranges::lower_bound(replica.values, entry.number, {}, &ReplicaValue::number);
    if (value == replica.values.end() || value->number != entry.number) {
      if (entry.removed) continue;
      replica.values.insert(value, {entry.kind, entry.number, true, std::string(as_chars(entry.bytes))});
    } else if (entry.removed) {
      value->gone = true;
    } else if (value->gone || value->confirmed != as_chars(entry.bytes)) {
      value->shrunk = value->shrunk || value->confirmed.size() / 4 > entry.bytes.size() + trim_period;
      assign_to_fit(value->confirmed, as_chars(entry.bytes));
      value->stale = true;
      value->gone = false;
    }
  }

  const bool overruled = receipt.client == client && replica.epoch != receipt.epoch;
  if (owns(replica) == was_owned) {
    if (receipt.client == client) settle_writes(replica, overruled ? UINT64_MAX : receipt.write);
  } else if (was_owned) {
    settle_writes(replica, UINT64_MAX);
    owned_.erase(index);
    recheck_owned_partners(replica);
  } else {
    owned_.insert(index);
    for (ReplicaValue& value : replica.values) value.stale = true;  // so that all are `seen`
  }
  if (overruled) replica.epoch = receipt.epoch;
  refresh(replica);
  replica.tick = stamp.tick;
  replica.input = stamp.input;
}

void Replicas::despawn(std::uint32_t index, net::Departure why) {
  const auto found = replicas_.find(index);
  if (found == replicas_.end()) return;
  Replica& replica = found->second;
  if (const auto callback = on_departure; callback && local_of(replica) && !std::exchange(replica.departed, true)) {
    callback(replica.local, why);
  }
  remember(replica);
  invalidate_referrers(replica.remote);
  despawn_local(local_of(replica));

  for (ReplicaValue& value : replica.values) drop_references(replica, value);
  if (find(replica.identity.id) == &replica) by_id_.erase(replica.identity.id);
  owned_.erase(index);
  replicas_.erase(found);
}

void Replicas::remember(const Replica& replica) {
  constexpr std::size_t most = 16384;
  if (former_.size() == most) former_.pop_front();
  if (replica.local) former_.emplace_back(replica.local, replica.identity.id);
}

void Replicas::follow_restore() {
  const std::uint64_t restores = restore_count(world_.core());
  if (restores == restores_ && !loaded_) return;
  for (const auto& [local, id] : former_) {
    if (!is_at(local, id)) continue;
    const auto index = by_id_.find(id);
    Replica* replica = index != by_id_.end() ? &replicas_.at(index->second) : nullptr;
    if (replica != nullptr && !local_of(*replica)) replica->local = local;
    if (replica == nullptr || replica->local != local) despawn_local(local);
  }
  // An owner's restore counts as its write, and what is predicted waits for a rewind.
  for (auto& [index, replica] : replicas_) {
    if (owns(replica) && local_of(replica)) notice_writes(replica);
    for (ReplicaValue& value : replica.values) {
      if (value.kind->predicted && value.references.empty()) continue;
      if (!value.references.empty() || !matches_world(replica, value)) unresolved_.emplace(index, value.number);
    }
  }
  restores_ = restores;
  loaded_ = false;
  resolve(false);
}

void Replicas::despawn_local(Entity local) {
  // Only the server says which replicas die. A child may have left this parent in an update that is still to come.
  for (const Kind* kind : catalog_.kinds()) {
    if (!kind->is_links() || !kind->component->relation->attributes.cascade) continue;
    const ComponentId relation = kind->component->relation->id();
    for (const Entity source : world_->sources(relation, local)) {
      if (find_local(source) != nullptr) world_->unrelate(relation, source, local);
    }
  }
  world_->despawn(local);
}

void Replicas::clear() {
  std::vector<std::uint32_t> indices;
  for (const auto& [index, replica] : replicas_) {
    if (index != resource_index) indices.push_back(index);
  }
  std::ranges::sort(indices);
  for (const std::uint32_t index : indices) despawn(index, net::Departure::reset);
  const Replica resources = std::exchange(replicas_[resource_index], {});
  for (const ReplicaValue& value : resources.values) remove(resources, *value.kind);
  referrers_.clear();
  unresolved_.clear();
  invalidated_.clear();
  unordered_.clear();
  unsorted_.clear();
  surplus_.clear();
  client = 0;
}

}  // namespace quire::detail::replication
