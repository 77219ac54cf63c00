#include "net/server/audiences.hpp"

#include <algorithm>

namespace quire::detail::replication {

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
  ClientId wanted = 0;
  if (audience != net::everyone) {
    if (type.index >= restricted_.size()) restricted_.resize(type.index + 1);
    restricted_[type.index] = true;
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
  return !may_restrict(type) || std::ranges::all_of(settings_.hidden_from(entity), [&](ClientId id) {
    const auto restriction = restrictions_.find(id);
    if (restriction == restrictions_.end() || restriction->second.type != &type) return true;
    const auto audience = audiences_.find(restriction->second.audience);
    return audience != audiences_.end() && client.is_in(audience->second);
  });
}

void Audiences::regrant(Shadow& shadow) {
  make_room(shadow.changes().changed, regranted_.reset_count());
  for (const Entity entity : regranted_.take_reset()) {
    if (ShadowEntity* found = shadow.find(entity)) shadow.regrant(*found);
  }
}

}  // namespace quire::detail::replication
