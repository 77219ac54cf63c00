#include "net/capture.hpp"

#include <cstring>

namespace quire::detail::replication {
namespace {

bool is_parent_link(const Kind& kind) { return kind.component->relation == ComponentId::of<ChildOf>().component(); }

void fetch_early([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

}  // namespace

Capture::Capture(WorldLink world, const Catalog& catalog, ValueCodec& codec, Shadow& shadow)
    : world_(std::move(world)),
      catalog_(catalog),
      codec_(codec),
      shadow_(shadow),
      identities_(make_reader(*catalog.kinds()[identity_kind])),
      owners_(world_, codec) {}

Capture::Reader Capture::make_reader(const Kind& kind) const {
  const ComponentId id = kind.component->id();
  AccessDescriptor holders;
  holders.read(id);
  if (id != ComponentId::of<Disabled>()) holders.read_optional(ComponentId::of<Disabled>());
  // Interest passes through entities that have no identity, so every change of parent matters.
  if (kind.number != identity_kind && !is_parent_link(kind)) holders.with(ComponentId::of<NetworkIdentity>());
  return {&kind, world_->query(AccessDescriptor(holders).changed(id)), world_->watch(holders)};
}

void Capture::run(IsClient is_client) {
  for (; kinds_read_ < catalog_.kinds().size(); ++kinds_read_) {
    const Kind& kind = *catalog_.kinds()[kinds_read_];
    if (!kind.component->attributes.resource_only) readers_.push_back(make_reader(kind));
  }
  read_identities(is_client);
  for (Reader& reader : readers_) read_values(reader);
  read_resources();
  owners_.issue_receipts(shadow_, *catalog_.kinds()[receipt_kind]);
}

void Capture::read_identities(IsClient is_client) {
  identities_.holders.left([&](Entity gone) {
    if (ShadowEntity* entity = shadow_.find(gone)) release(*entity);
  });
  std::vector<std::pair<Entity, NetworkId>> touched;
  identities_.changed.each_run([&](const Run& run) {
    const auto* identities = static_cast<const NetworkIdentity*>(run.column(0));
    for (std::size_t i = 0; i < run.size(); ++i) touched.emplace_back(run.entities()[i], identities[i].id);
  });

  // A load may put another entity under the same Entity. All that go must free their ids before any is claimed, and
  // new ids must be above all that are claimed.
  constexpr NetworkId highest_claim = UINT64_MAX / 2;
  for (auto& [entity, id] : touched) {
    if (id > highest_claim) id = 0;
    last_id_ = std::max(last_id_, id);
    ShadowEntity* known = shadow_.at(entity.index());
    if (known != nullptr && (known->entity != entity || (id != 0 && id != known->identity.id))) release(*known);
  }
  for (const auto& [entity, id] : touched) {
    if (shadow_.find(entity) == nullptr) admit(entity, id);
    settle_identity(*shadow_.find(entity), is_client);
  }

  if (!std::exchange(client_left_, false)) return;
  for (std::uint32_t index = 1; index < shadow_.limit(); ++index) {
    ShadowEntity* entity = shadow_.at(index);
    if (entity != nullptr && entity->identity.authority != net::server_authority) settle_identity(*entity, is_client);
  }
}

void Capture::admit(Entity entity, NetworkId id) {
  if (id == 0 || ids_.contains(id)) id = ++last_id_;
  ids_.insert(id);
  ShadowEntity& added = shadow_.add(entity);
  added.identity.id = id;
  const Core& core = world_.core();
  core.for_each_component(entity, [&](const Component& component) {
    if (const Kind* kind = catalog_.find(component)) store(added, *kind, core.find(entity, component));
  });
}

void Capture::release(ShadowEntity& entity) {
  ids_.erase(entity.identity.id);
  owners_.hand_over(entity.entity, net::server_authority);
  shadow_.erase(entity);
}

void Capture::settle_identity(ShadowEntity& entity, IsClient is_client) {
  const NetworkIdentity current = *world_->get<NetworkIdentity>(entity.entity);
  const ClientId authority = is_client(current.authority) ? current.authority : net::server_authority;
  if (std::exchange(entity.identity.authority, authority) != authority) owners_.hand_over(entity.entity, authority);
  if (current != entity.identity) *world_->get_mut<NetworkIdentity>(entity.entity) = entity.identity;
  store(entity, *identities_.kind, &entity.identity);
}

void Capture::store(ShadowEntity& entity, const Kind& kind, const void* value) {
  if (!kind.is_links()) {
    shadow_.store(entity, kind, codec_.encode(*kind.component, value));
    return;
  }
  const Relation& relation = *world_.core().relations.find(*kind.component->relation);
  links_.clear();
  put_varint(links_, relation.list(entity.entity, LinkEnd::source).count);
  relation.for_each(entity.entity, LinkEnd::source, [&](Entity target) { put_fixed(links_, target.bits()); });
  shadow_.store(entity, kind, links_);
}

void Capture::read_values(Reader& reader) {
  const Kind& kind = *reader.kind;
  const bool moves = is_parent_link(kind);
  reader.holders.left([&](Entity holder) {
    if (ShadowEntity* entity = shadow_.find(holder)) shadow_.remove(*entity, kind);
    if (moves) shadow_.news().moved.push_back(holder);
  });
  const std::size_t size = kind.component->size;
  batch_.clear();
  reader.changed.each_run([&](const Run& run) {
    const auto* value = static_cast<const std::byte*>(run.column(0));
    for (const Entity entity : run.entities()) batch_.emplace_back(entity, std::exchange(value, value + size));
  });
  if (batch_.empty()) return;

  // Scattered changes miss the cache at each step from an id to its old bytes, so each step is fetched ahead.
  constexpr std::size_t lead = 8;
  const bool plain = !kind.is_links() && codec_.is_plain(*kind.component);
  for (std::size_t i = 0; i < batch_.size(); ++i) {
    if (i + (2 * lead) < batch_.size()) {
      fetch_early(shadow_.place(batch_[i + (2 * lead)].first.index()));
      fetch_early(batch_[i + lead].second);
      if (const ShadowEntity* soon = shadow_.place(batch_[i + lead].first.index())) {
        for (const ShadowValue& value : soon->values) fetch_early(&value.kind);
      }
    }
    const auto [holder, value] = batch_[i];
    if (moves) shadow_.news().moved.push_back(holder);
    ShadowEntity* entity = shadow_.find(holder);
    if (entity == nullptr) continue;
    if (plain) {
      shadow_.store(*entity, kind, {static_cast<const std::byte*>(value), size});
    } else {
      store(*entity, kind, value);
    }
  }
}

void Capture::read_resources() {
  Core& core = world_.core();
  ShadowEntity& resources = *shadow_.at(resource_index);
  for (const ShadowValue& value : resources.values) {
    const Kind& kind = *catalog_.kinds()[value.kind];
    if (core.resources.find(*kind.component) == nullptr) shadow_.remove(resources, kind);
  }
  for (const Component* component : core.resources.all()) {
    const Kind* kind = catalog_.find(*component);
    if (kind == nullptr || kind->number == identity_kind || kind->is_links()) continue;
    store(resources, *kind, core.resources.find(*component));
  }
}

}  // namespace quire::detail::replication
