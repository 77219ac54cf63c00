#include "net/server/audiences.hpp"

#include <algorithm>

namespace quire::detail::replication {

Audiences::Audiences(WorldRef world, StoredSettings& settings) : world_(std::move(world)), settings_(settings) {
  for (const StorageRun& run : world_->storage(ComponentId::of<KeptBack>())) {
    for (const Entity entity : run.entities) take_in(entity, *world_->get<KeptBack>(entity));
  }
  on_set_ = world_->on_set<KeptBack>(
      [this](World& /*world*/, Entity entity, const KeptBack& kept) { take_in(entity, kept); });
}

void Audiences::mark_restricted(const Component& type) {
  if (type.index >= restricted_.size()) restricted_.resize(type.index + 1);
  restricted_[type.index] = true;
}

void Audiences::take_in(Entity entity, const KeptBack& kept) {
  for (const std::string& name : kept.types) {
    if (const ComponentId id = ComponentId::find(name)) mark_restricted(*id.component());
  }
  regranted_.review_later(entity);
}

ClientId Audiences::next_id() {
  if (last_id_ == UINT32_MAX) fail("a net::Server has run out of audiences. Make a new one");
  return ++last_id_;
}

net::AudienceId Audiences::add() {
  const ClientId id = next_id();
  const auto added = audiences_.try_emplace(net::AudienceId{id}).first;
  added->second.is_audience = true;
  OnExit undo([&] { audiences_.erase(added); });
  settings_.add_client(id, added->second);
  undo.dismiss();
  return added->first;
}

Interest* Audiences::find(net::AudienceId audience) noexcept {
  const auto found = audiences_.find(audience);
  return found != audiences_.end() ? &found->second : nullptr;
}

bool Audiences::remove(net::AudienceId audience) {
  Interest* found = find(audience);
  if (found == nullptr) return false;
  while (!found->members().empty()) set_member(audience, *found->members().back(), false);
  settings_.remove_client(static_cast<ClientId>(audience));
  audiences_.erase(audience);
  return true;
}

void Audiences::set_member(net::AudienceId audience, Interest& client, bool is_member) {
  Interest& group = audiences_.at(audience);
  if (client.is_in(group) == is_member) return;
  for (auto kept = by_audience_and_type_.lower_bound({audience, 0});
       kept != by_audience_and_type_.end() && kept->first.first == audience; ++kept) {
    regranted_.review_settings_of(restrictions_.at(kept->second).entities);
  }
  is_member ? client.join(group) : client.leave(group);
}

void Audiences::restrict_to(Entity entity, const Component& type, net::AudienceId audience) {
  const auto* old = world_->get<KeptBack>(entity);
  KeptBack kept = old != nullptr ? *old : KeptBack();
  if (audience != net::everyone ? kept.types.insert(type.name).second : kept.types.erase(type.name) != 0)
    world_->set(entity, std::move(kept));
  ClientId wanted = 0;
  if (audience != net::everyone) {
    mark_restricted(type);
    ClientId& id = by_audience_and_type_[{audience, type.index}];
    if (id == 0) id = next_id();
    Interest& entities = restrictions_.try_emplace(id, type, audience).first->second.entities;
    entities.is_audience = true;
    regranted_.join(entities);
    settings_.add_client(id, entities);
    settings_.set_visible(wanted = id, entity, false);
  }
  for (const auto& [id, other] : restrictions_) {
    if (other.type == &type && id != wanted && other.entities.setting(entity) == Interest::Visibility::hidden)
      settings_.set_visible(id, entity, true);
  }
}

bool Audiences::admits(const Interest& client, Entity entity, const Component& type) const {
  if (!may_restrict(type)) return true;
  const auto* kept = world_->get<KeptBack>(entity);
  bool is_admitted = kept == nullptr || !kept->types.contains(type.name);
  for (const ClientId id : settings_.hidden_from(entity)) {
    const auto restriction = restrictions_.find(id);
    if (restriction == restrictions_.end() || restriction->second.type != &type) continue;
    const auto audience = audiences_.find(restriction->second.audience);
    if (audience == audiences_.end() || !client.is_in(audience->second)) return false;
    is_admitted = true;
  }
  return is_admitted;
}

void Audiences::regrant(Shadow& shadow) {
  make_room(shadow.changes().changed, regranted_.reset_count());
  for (const Entity entity : regranted_.take_reset()) {
    if (ShadowEntity* found = shadow.find(entity)) shadow.regrant(*found);
  }
}

}  // namespace quire::detail::replication
