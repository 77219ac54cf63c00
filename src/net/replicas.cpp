// Replicas coming, changing and going.
#include "net/replicas.hpp"

#include <algorithm>

namespace quire::detail::replication {

Replicas::Replicas(WorldLink world, const Catalog& catalog, ValueCodec& codec)
    : world_(std::move(world)), catalog_(catalog), codec_(codec) {
  replicas_[resource_index];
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
  return found != replicas_.end() && found->second.remote == remote ? found->second.local : Entity{};
}

Entity Replicas::to_remote(Entity local) const {
  const Replica* replica = find_local(local);
  return replica != nullptr ? replica->remote : Entity{};
}

void Replicas::spawn(Entity remote, std::span<const Entry> entries, Moment moment) {
  const std::uint32_t index = remote.index();
  if (index != resource_index) {
    despawn(index, net::Departure::despawned);
    Replica& replica = replicas_[index];
    replica.remote = remote;
    replica.identity.id = ByteReader(entries.front().bytes).fixed<NetworkId>();
    by_id_[replica.identity.id] = index;
  }
  update(index, entries, moment);
}

void Replicas::update(std::uint32_t index, std::span<const Entry> entries, Moment moment) {
  const auto found = replicas_.find(index);
  if (found == replicas_.end() || moment.tick <= found->second.tick) return;
  Replica& replica = found->second;
  replica.tick = moment.tick;
  replica.input = moment.input;
  const bool was_owned = owns(replica);
  if (was_owned) notice_writes(replica);

  Receipt receipt;
  std::vector<const Kind*> removed;
  for (const Entry& entry : entries) {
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
      drop_references(replica, *value);
      replica.values.erase(value);
      removed.push_back(entry.kind);
    } else if (value->confirmed != as_chars(entry.bytes)) {
      value->confirmed = as_chars(entry.bytes);
      value->stale = true;
    }
  }

  const bool overruled = receipt.client == client && std::exchange(replica.epoch, receipt.epoch) != receipt.epoch;
  if (owns(replica) == was_owned) {
    if (receipt.client == client) settle_writes(replica, overruled ? UINT64_MAX : receipt.write);
  } else if (was_owned) {
    owned_.erase(index);
    settle_writes(replica, UINT64_MAX);
  } else {
    owned_.insert(index);
    for (ReplicaValue& value : replica.values) value.stale = true;  // so that all are `seen`
  }
  refresh(replica);
  for (const Kind* kind : removed) remove(replica, *kind);
}

void Replicas::despawn(std::uint32_t index, net::Departure why) {
  const auto found = replicas_.find(index);
  if (found == replicas_.end()) return;
  Replica& replica = found->second;
  const Entity local = replica.local;
  if (const auto callback = on_departure; callback && world_->alive(local)) callback(local, why);

  for (ReplicaValue& value : replica.values) drop_references(replica, value);
  disturb_referrers(replica.remote);
  if (find(replica.identity.id) == &replica) by_id_.erase(replica.identity.id);
  owned_.erase(index);
  replicas_.erase(found);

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
  client = 0;
}

}  // namespace quire::detail::replication
