#include "net/server/shadow_updater.hpp"

#include <algorithm>

#include <cstring>
#include "core/access/blocks.hpp"
#include "core/access/change_feed.hpp"
#include "core/access/links.hpp"
#include "core/types/registry/process.hpp"
#include "core/types/values.hpp"
#include "net/wire/link_list.hpp"
#include "quire/core/detail/row_loop.hpp"

namespace quire::detail::replication {
namespace {

bool is_parent_link(const Kind& kind) { return kind.component->relation == ComponentId::of<ChildOf>().component(); }

}  // namespace

ShadowUpdater::ShadowUpdater(WorldRef world, const KindCatalog& catalog, ValueCodec& codec, Shadow& shadow)
    : world_(std::move(world)),
      catalog_(catalog),
      codec_(codec),
      shadow_(shadow),
      identities_(make_reader(*catalog.kinds()[identity_kind])),
      owners_(world_, codec) {}

ShadowUpdater::KindReader ShadowUpdater::make_reader(const Kind& kind) const {
  const ComponentId id = kind.component->id();
  AccessDescriptor holders;
  holders.read(id);
  if (id != ComponentId::of<Disabled>()) holders = even_if_disabled(holders);
  AccessDescriptor sent(holders);
  // Interest passes through entities that have no identity, so every change of parent matters.
  if (kind.number != identity_kind && !is_parent_link(kind)) sent.with(ComponentId::of<NetworkIdentity>());
  // With that term, the watch of every kind would keep a slot for every identity.
  return {&kind, world_->query(sent.changed(id)), world_->watch(holders)};
}

void ShadowUpdater::add_readers() {
  for (; kinds_read_ < catalog_.kinds().size(); ++kinds_read_) {
    const Kind* kind = catalog_.kinds()[kinds_read_];
    if (!kind->component->attributes.resource_only) without_reader_.push_back(kind);
  }
  for (auto kind = without_reader_.begin(); kind != without_reader_.end();) {
    if (why_stale(*(*kind)->component, this_copy()).empty()) {
      readers_.push_back(make_reader(**kind));
      kind = without_reader_.erase(kind);
    } else {
      ++kind;
    }
  }
}

void ShadowUpdater::run(IsClient is_client) {
  add_readers();
  const bool all = std::exchange(interrupted_, true);
  read_identities(is_client, all);
  for (KindReader& reader : readers_) read_values(reader);
  follow_targets();
  if (all) read_every_value();
  read_resources();
  owners_.issue_receipts(shadow_, *catalog_.kinds()[receipt_kind]);
  if (shadow_.tick() % trim_period == 0) {
    free_buffers(batch_, bytes_, withdrawn_);
    if (away_.size() > 2 * away_after_sweep_) {
      std::erase_if(away_, [&](const auto& entry) { return !world_->detached(entry.second); });
      away_after_sweep_ = away_.size();
    }
    trim_tables(ids_, away_);
    codec_.trim();
  }
  interrupted_ = false;
}

ShadowUpdater::Claims ShadowUpdater::read_claims(bool all) {
  identities_.holders.left([&](Entity gone) {
    if (ShadowEntity* entity = shadow_.find(gone)) release(*entity);
  });
  Claims claims;
  identities_.changed.each_run([&](const Run& run) {
    const auto* identities = static_cast<const NetworkIdentity*>(run.column(0));
    for (std::size_t i = 0; i < run.size(); ++i) claims.emplace_back(run.entities()[i], identities[i].id);
  });
  if (all) {
    claims.clear();
    for (const Entity entity : world_->entities()) {
      if (const auto* identity = world_->get<NetworkIdentity>(entity)) claims.emplace_back(entity, identity->id);
    }
    ids_.clear();
    for (std::uint32_t index = 1; index < shadow_.limit(); ++index) {
      ShadowEntity* entity = shadow_.at(index);
      if (entity != nullptr) ids_.insert(entity->identity.id);
      if (entity != nullptr && !world_->has<NetworkIdentity>(entity->entity)) release(*entity);
    }
  }
  // A reader reports the changes of a replay in another order.
  std::ranges::sort(claims, {}, [](const auto& claim) { return claim.first.index(); });
  return claims;
}

// A load may put another entity under the same Entity, and a restore may take an id back. All that go must free their
// ids before any is claimed, and new ids must be above all that are claimed.
void ShadowUpdater::settle_claims(Claims& claims, IsClient is_client) {
  constexpr NetworkId highest_claim = UINT64_MAX / 2;
  if (world_->resource<LastNetworkId>() == nullptr) world_->set_resource(LastNetworkId{});
  NetworkId& last = world_->resource_mut<LastNetworkId>()->id;
  const NetworkId issued = last;
  for (auto& [entity, id] : claims) {
    if (id > highest_claim) id = 0;
    last = std::max(last, id);
  }
  for (auto& [entity, id] : claims) {
    ShadowEntity* known = shadow_.at(entity.index());
    const bool is_same = known != nullptr && known->entity == entity;
    if (id == 0) id = is_same && known->identity.id <= issued ? known->identity.id : ++last;
    if (known != nullptr && (!is_same || id != known->identity.id)) release(*known);
  }
  for (auto [entity, id] : claims) {
    if (shadow_.find(entity) == nullptr) {
      while (is_taken(id, entity)) id = ++last;
      admit(entity, id);
    }
    settle_identity(*shadow_.find(entity), is_client);
  }
}

void ShadowUpdater::read_identities(IsClient is_client, bool all) {
  Claims claims = read_claims(all);
  if (!claims.empty()) settle_claims(claims, is_client);
  if (!std::exchange(client_left_, false)) return;
  for (std::uint32_t index = 1; index < shadow_.limit(); ++index) {
    ShadowEntity* entity = shadow_.at(index);
    if (entity != nullptr && entity->identity.authority != net::server_authority) settle_identity(*entity, is_client);
  }
}

bool ShadowUpdater::is_taken(NetworkId id, Entity claimant) const {
  if (ids_.contains(id)) return true;
  const auto away = away_.find(id);
  if (away == away_.end() || away->second == claimant) return false;
  const auto* back = world_->get<NetworkIdentity>(away->second);
  return back != nullptr ? back->id == id : world_->detached(away->second);
}

void ShadowUpdater::admit(Entity entity, NetworkId id) {
  ids_.insert(id);
  away_.erase(id);
  ShadowEntity& added = shadow_.add(entity);
  added.identity.id = id;
  store_all(added);
}

void ShadowUpdater::store_all(ShadowEntity& entity) {
  const Core& core = world_.core();
  for_each_component(core, entity.entity, [&](const Component& component) {
    if (const Kind* kind = catalog_.find(component)) store(entity, *kind, find_value(core, entity.entity, component));
  });
}

void ShadowUpdater::read_every_value() {
  for (std::uint32_t index = 1; index < shadow_.limit(); ++index) {
    ShadowEntity* entity = shadow_.at(index);
    if (entity == nullptr) continue;
    for (const ShadowValue& value : entity->values) {
      const Kind& kind = *catalog_.kinds()[value.kind];
      const bool gone =
          kind.component != nullptr && find_value(world_.core(), entity->entity, *kind.component) == nullptr;
      if (gone) shadow_.remove(*entity, kind);
    }
    store_all(*entity);
    shadow_.changes().moved.push_back(entity->entity);
  }
}

void ShadowUpdater::release(ShadowEntity& entity) {
  if (world_->alive(entity.entity)) {
    withdrawn_.push_back(entity.entity);
  } else if (world_->detached(entity.entity)) {
    away_[entity.identity.id] = entity.entity;
  }
  ids_.erase(entity.identity.id);
  owners_.hand_over(entity.entity, net::server_authority);
  shadow_.erase(entity);
}

void ShadowUpdater::settle_identity(ShadowEntity& entity, IsClient is_client) {
  const NetworkIdentity current = *world_->get<NetworkIdentity>(entity.entity);
  const ClientId authority = is_client(current.authority) ? current.authority : net::server_authority;
  if (entity.identity.authority != authority) owners_.hand_over(entity.entity, authority);
  entity.identity.authority = authority;
  if (current != entity.identity) {
    // get_mut would have the world keep track of each pointer.
    *static_cast<NetworkIdentity*>(write_value(world_.core(), entity.entity, *identities_.kind->component)) =
        entity.identity;
  }
  store(entity, *identities_.kind, nullptr);
}

void ShadowUpdater::store(ShadowEntity& entity, const Kind& kind, const void* value) {
  if (kind.number == identity_kind) {
    const auto [id, authority] = std::pair(entity.identity.id, entity.identity.authority);
    bytes_.resize(sizeof id + sizeof authority);
    std::memcpy(bytes_.data(), &id, sizeof id);
    std::memcpy(bytes_.data() + sizeof id, &authority, sizeof authority);
    shadow_.store(entity, kind, bytes_);
    return;
  }
  if (kind.is_links()) {
    store_links(entity, kind);
  } else {
    const std::optional<ByteSpan> encoded = codec_.encode(*kind.component, value);
    encoded&& kind.plan->can_split(*encoded) ? store_rounded(entity, kind, *encoded)
                                             : shadow_.store(entity, kind, std::nullopt);
  }
}

void ShadowUpdater::store_rounded(ShadowEntity& entity, const Kind& kind, ByteSpan value) {
  if (kind.plan->is_exact()) return shadow_.store(entity, kind, value);
  bytes_.resize(value.size());
  copy_small(bytes_.data(), value.data(), value.size());
  kind.plan->round(bytes_);
  shadow_.store(entity, kind, bytes_);
}

void ShadowUpdater::store_links(ShadowEntity& entity, const Kind& kind) {
  const Component& relation = *kind.component->relation;
  const LinkView links(world_.core(), relation);
  LinkListWriter list(kind, bytes_);
  bool too_deep = false;
  links.for_each(entity.entity, LinkEnd::source, [&](Entity target) {
    if (!world_->has<NetworkIdentity>(target)) return;
    const std::optional<ByteSpan> value =
        kind.has_link_values() ? codec_.encode(relation, links.value(entity.entity, target)) : ByteSpan();
    too_deep = too_deep || !value;
    list.put({target, value.value_or(ByteSpan()), kind.orders_sources() ? links.sequence({entity.entity, target}) : 0});
  });
  list.finish();
  if (bytes_.empty()) {
    shadow_.remove(entity, kind);
  } else {
    shadow_.store(entity, kind, too_deep ? std::nullopt : std::optional<ByteSpan>(bytes_));
  }
}

// A list holds only the targets that have an identity, so it changes when one of them gains or loses that.
void ShadowUpdater::follow_targets() {
  std::vector<std::uint32_t> sources;
  for (const Kind* kind : catalog_.relations()) {
    const LinkView links(world_.core(), *kind->component->relation);
    const auto add_sources = [&](Entity target) {
      links.for_each(target, LinkEnd::target, [&](Entity source) {
        const ShadowEntity* known = shadow_.find(source);
        if (known != nullptr && known->born != shadow_.tick()) sources.push_back(source.index());
      });
    };
    for (const std::uint32_t index : shadow_.changes().born) {
      if (const ShadowEntity* born = shadow_.at(index); born != nullptr && born->entity) add_sources(born->entity);
    }
    for (const Entity entity : withdrawn_) {
      if (world_->alive(entity)) add_sources(entity);
    }
    std::ranges::sort(sources);
    sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
    for (const std::uint32_t index : sources) store_links(*shadow_.at(index), *kind);
    sources.clear();
  }
  withdrawn_.clear();
}

void ShadowUpdater::read_values(KindReader& reader) {
  const Kind& kind = *reader.kind;
  const bool moves = is_parent_link(kind);
  reader.holders.left([&](Entity holder) {
    if (ShadowEntity* entity = shadow_.find(holder)) shadow_.remove(*entity, kind);
    if (moves) shadow_.changes().moved.push_back(holder);
  });
  const std::size_t size = kind.component->size;
  batch_.clear();
  reader.changed.each_run([&](const Run& run) {
    const auto* value = static_cast<const std::byte*>(run.column(0));
    for (const Entity& entity : run.entities()) batch_.emplace_back(&entity, std::exchange(value, value + size));
  });
  if (batch_.empty()) return;

  const bool plain = !kind.is_links() && codec_.is_plain(*kind.component);
  for (std::size_t i = 0; i < batch_.size(); ++i) {
    if (i + (3 * Shadow::lead) < batch_.size()) QUIRE_DETAIL_PREFETCH(batch_[i + (3 * Shadow::lead)].first);
    if (const std::size_t later = i + (2 * Shadow::lead); later < batch_.size()) {
      shadow_.fetch_ahead(batch_[i + Shadow::lead].first->index(), batch_[later].first->index());
      QUIRE_DETAIL_PREFETCH(batch_[later].second);
    }
    const Entity holder = *batch_[i].first;
    const void* value = batch_[i].second;
    if (moves) shadow_.changes().moved.push_back(holder);
    ShadowEntity* entity = shadow_.find(holder);
    if (entity == nullptr) continue;
    if (plain) {
      store_rounded(*entity, kind, ByteSpan(static_cast<const std::byte*>(value), size));
    } else {
      store(*entity, kind, value);
    }
  }
}

void ShadowUpdater::read_resources() {
  Core& core = world_.core();
  ShadowEntity& resources = *shadow_.at(resource_index);
  for (const ShadowValue& value : resources.values) {
    const Kind& kind = *catalog_.kinds()[value.kind];
    if (find_resource(core, *kind.component) == nullptr) shadow_.remove(resources, kind);
  }
  for (const Component* component : resource_types(core)) {
    const Kind* kind = catalog_.find(*component);
    if (kind == nullptr || kind->number == identity_kind || kind->is_links()) continue;
    store(resources, *kind, find_resource(core, *component));
  }
}

}  // namespace quire::detail::replication
