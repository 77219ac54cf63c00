// Putting confirmed lists of links into the world.
#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "net/client/link_order.hpp"
#include "net/client/replicas.hpp"
#include "net/wire/link_list.hpp"

namespace quire::detail::replication {
namespace {

/// `value` is null for a tag.
Result<void> relate(World& world, ComponentId relation, LinkEnds link, const OwnedValue& value) {
  if (!value) return world.relate(relation, link.source, link.target);
  return world.relate(link.source, link.target, ComponentValue::moved_from(relation, value->get()));
}

}  // namespace

// The two ends of a symmetric link may be at different ticks. The link is made only while both lists have it, so the
// result does not depend on which came last, and no stale list can take an exclusive partner from another.
bool Replicas::partner_agrees(const Replica& replica, const ReplicaValue& value, const Replica& partner) {
  const auto lists = [&](const Replica& source, const Replica& target) {
    return partners_.contains({{source.remote.index(), value.number}, target.remote});
  };
  if (!value.kind->owner_only || owns(partner)) return lists(partner, replica);

  // The partner's list is not sent, so of two that claim it, the second waits for the first to let go.
  const Component& relation = *value.kind->component->relation;
  const Replica* rival =
      relation.attributes.exclusive ? find_local(world_->target(relation.id(), partner.local)) : nullptr;
  if (rival == nullptr || rival == &replica || !lists(*rival, partner)) return true;
  unresolved_.emplace(replica.remote.index(), value.number);
  return false;
}

// An owner_only symmetric link stays for as long as the client owns either end.
void Replicas::recheck_owned_partners(const Replica& replica) {
  const auto referrers = referrers_.find(replica.remote);
  if (referrers == referrers_.end()) return;
  for (const ValueKey& key : referrers->second) {
    if (partners_.contains({key, replica.remote}) && locate(key).second->kind->owner_only) unresolved_.insert(key);
  }
}

std::vector<Replicas::WantedLink> Replicas::wanted_links(const Replica& replica, ReplicaValue& value) {
  const Kind& kind = *value.kind;
  const Component& relation = *kind.component->relation;
  std::vector<WantedLink> wanted;
  ByteReader in(as_byte_span(value.confirmed));
  read_links(in, kind, [&](const WireLink& link) {
    const Entity target = follow(replica, value, link.target);
    if (kind.is_symmetric()) partners_.emplace(ValueKey(replica.remote.index(), value.number), link.target);
    if (!world_->alive(target)) return;
    if (kind.is_symmetric() && !partner_agrees(replica, value, replicas_.at(link.target.index()))) return;
    const void* existing = world_->link(relation.id(), replica.local, target);
    if (!kind.has_link_values()) {
      wanted.push_back({target, nullptr, existing != nullptr});
      return;
    }
    // A Codec may refuse a reference whose entity is not here. The link is tried again when that arrives.
    Result<OwnedValue> decoded = decode(replica, value, link.value, existing);
    if (!decoded) return;
    const auto bytes_of = [&](const void* held) { return std::string(as_key(codec_.encode(relation, held))); };
    const bool is_right = existing != nullptr && bytes_of(existing) == bytes_of((*decoded)->get());
    wanted.push_back({target, *std::move(decoded), is_right});
  });
  return wanted;
}

void Replicas::refresh_links(const Replica& replica, ReplicaValue& value) {
  const ComponentId relation = value.kind->component->relation->id();
  drop_references(replica, value);
  std::vector<WantedLink> wanted = wanted_links(replica, value);

  // The links that are in order so far stay, and the rest are made again so that their order is the server's. That
  // would disturb the order at the other end of a symmetric link, so those are left to order_symmetric_links.
  const bool keeps_order = !value.kind->is_symmetric();
  std::vector<Entity> partners;
  if (!keeps_order) {
    for (const WantedLink& link : wanted) partners.push_back(link.target);
    std::ranges::sort(partners);
    std::set<std::uint32_t>& unordered = unordered_[value.kind->number];
    unordered.insert(replica.remote.index());
    for (const Entity partner : partners) {
      if (!world_->related(relation, replica.local, partner)) unordered.insert(to_remote(partner).index());
    }
  }
  std::size_t kept = 0;
  for (const Entity target : world_->targets(relation, replica.local)) {
    if (keeps_order ? kept < wanted.size() && target == wanted[kept].target
                    : std::ranges::binary_search(partners, target)) {
      ++kept;
    } else if (find_local(target) != nullptr) {
      world_->unrelate(relation, replica.local, target);
    }
  }
  for (const WantedLink& link : wanted) {
    if (value.kind->orders_sources()) note_source(replica, value, link.target);
    if (link.is_right && world_->related(relation, replica.local, link.target)) continue;
    // The link closes a cycle only until the update that opens it has arrived.
    if (!relate(*world_, relation, {replica.local, link.target}, link.value))
      unresolved_.emplace(replica.remote.index(), value.number);
  }
}

void Replicas::make_again(const Kind& kind, LinkEnds link) {
  const Component& relation = *kind.component->relation;
  const void* existing = world_->link(relation.id(), link.source, link.target);
  if (existing == nullptr) return;
  OwnedValue copy;
  if (kind.has_link_values()) {
    // By way of its bytes, since the value may be one that cannot be copied.
    const std::string bytes(as_key(codec_.encode(relation, existing)));
    ByteReader in(as_byte_span(bytes));
    codec_.expect(std::max(bytes.size(), 2 * net::max_server_payload));
    Result<OwnedValue> decoded = codec_.decode(relation, in, existing, [](Entity entity) { return entity; });
    if (!decoded) return;
    copy = *std::move(decoded);
  }
  // An exception between the two calls would lose the link, so its source is due until both are done.
  const Replica* source = find_local(link.source);
  if (source == nullptr) return;
  const auto list = std::ranges::find(source->values, &kind, &ReplicaValue::kind);
  const auto [due, is_new] = unresolved_.emplace(source->remote.index(), list->number);
  world_->unrelate(relation.id(), link.source, link.target);
  if (relate(*world_, relation.id(), link, copy) && is_new) unresolved_.erase(due);
}

bool Replicas::order_links(const Kind& kind, const std::set<std::uint32_t>& indices) {
  const ComponentId relation = kind.component->relation->id();
  const auto wanted = [&](Entity local) {
    std::vector<Entity> targets;
    const Replica* replica = find_local(local);
    if (replica == nullptr) return targets;
    const auto list = std::ranges::find(replica->values, &kind, &ReplicaValue::kind);
    if (list == replica->values.end()) return targets;
    ByteReader in(as_byte_span(list->confirmed));
    read_links(in, kind, [&](const WireLink& link) {
      if (const Entity target = to_local(link.target); world_->related(relation, local, target))
        targets.push_back(target);
    });
    return targets;
  };
  LinkOrder order(wanted);
  for (const std::uint32_t index : indices) {
    const auto found = replicas_.find(index);
    const Entity local = found != replicas_.end() ? local_of(found->second) : Entity{};
    if (const Links present = world_->targets(relation, local); present.size() > 1) order.mend(local, present);
  }
  const std::optional<std::vector<LinkEnds>> plan = order.plan();
  if (!plan) return false;
  for (const LinkEnds link : *plan) make_again(kind, link);
  return true;
}

void Replicas::order_symmetric_links() {
  std::erase_if(unordered_,
                [&](const auto& entry) { return order_links(*catalog_.kinds()[entry.first], entry.second); });
}

}  // namespace quire::detail::replication
