#include "net/server/stored_settings.hpp"

#include <algorithm>
#include <random>

#include "core/access/change_feed.hpp"
#include "core/access/world_ref.hpp"
#include "net/wire/scratch.hpp"

namespace quire::detail::replication {
namespace {

using Visibility = Interest::Visibility;

std::uint64_t random_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>(1)(device);
}

bool makes_copies(Cause cause) { return cause == Cause::merge || cause == Cause::instantiate; }

Visibility visibility_of(const Audience& audience, ClientId client) {
  if (std::ranges::count(audience.hidden, client) != 0) return Visibility::hidden;
  return std::ranges::count(audience.shown, client) != 0 ? Visibility::shown : Visibility::nothing;
}

}  // namespace

StoredSettings::StoredSettings(WorldRef world)
    : world_(std::move(world)), id_(random_id()), restores_(restore_count(world_.core())) {
  take_back_authority();  // there are no clients yet, so it is another Server's
  check_issuer();
  follow_identities();
  follow_audiences();
}

void StoredSettings::take_back_authority() {
  for (const Entity entity : world_->entities()) {
    const auto* identity = world_->get<NetworkIdentity>(entity);
    if (identity == nullptr || identity->authority == net::server_authority) continue;
    world_->get_mut<NetworkIdentity>(entity)->authority = net::server_authority;
  }
}

void StoredSettings::check_issuer() {
  const auto* issuer = world_->resource<AuthorityIssuer>();
  if (issuer == nullptr || issuer->server != id_) {
    if (restore_count(world_.core()) != restores_) take_back_authority();
    world_->set_resource(AuthorityIssuer{id_});
  }
  restores_ = restore_count(world_.core());
}

void StoredSettings::sweep_ended() {
  if (ended_.size() <= (2 * world_->size()) + 64) return;
  for (const auto& [client, interest] : interests_) interest->forget_dead(*world_);
  ended_.clear();
}

void StoredSettings::sweep_owned_away() {
  if (owned_away_.size() <= (2 * owned_away_after_sweep_) + 64) return;
  std::erase_if(owned_away_, [&](const auto& entry) { return !world_->detached(entry.first); });
  owned_away_after_sweep_ = owned_away_.size();
}

void StoredSettings::forget_predecessor(Entity entity) {
  if (ended_.erase(entity) == 0 || is_replacing() || world_->has<Audience>(entity)) return;
  for (const auto& [client, interest] : interests_) interest->set(*world_, entity, Visibility::nothing);
}

void StoredSettings::follow_identities() {
  hooks_.push_back(world_->on_remove<NetworkIdentity>([this](World& world, Entity entity, const NetworkIdentity& old) {
    if (world.cause() == Cause::load && old.authority != net::server_authority) owned_[entity] = old;
    if (world.cause() == Cause::detach && old.authority != net::server_authority) owned_away_[entity] = old.authority;
    if (world.has<Audience>(entity)) ended_.insert(entity);
  }));
  hooks_.push_back(world_->on_add<NetworkIdentity>([this](World& world, Entity entity, const NetworkIdentity& now) {
    forget_predecessor(entity);
    // A setting may have outlived it, and the stored entity have had none.
    if (is_replacing() && !interests_.empty()) returned_.push_back(entity);
    if (makes_copies(world.cause()) && now.authority != net::server_authority) {
      world.get_mut<NetworkIdentity>(entity)->authority = net::server_authority;
    }
    if (world.cause() == Cause::attach) {
      // A region may have left under another Server, whose clients had the same numbers.
      const auto left = owned_away_.extract(entity);
      if (now.authority != net::server_authority && (!left || left.mapped() != now.authority))
        world.get_mut<NetworkIdentity>(entity)->authority = net::server_authority;
    }
    const auto old = world.cause() == Cause::load ? owned_.extract(entity) : decltype(owned_)::node_type();
    if (old && (old.mapped().id == now.id || old.mapped().id == 0 || now.id == 0)) {
      world.get_mut<NetworkIdentity>(entity)->authority = old.mapped().authority;
    }
  }));
}

void StoredSettings::follow_audiences() {
  const auto note = [this](World& /*world*/, Entity entity, const Audience& /*audience*/) {
    if (is_replacing()) returned_.push_back(entity);
  };
  hooks_.push_back(world_->on_remove<Audience>(note));
  hooks_.push_back(world_->on_set<Audience>(note));
  hooks_.push_back(world_->on_add<Audience>([](World& world, Entity entity, const Audience& /*audience*/) {
    if (makes_copies(world.cause())) world.remove<Audience>(entity);
  }));
}

void StoredSettings::set_visible(ClientId client, Entity entity, bool visible) {
  if (is_replacing()) {
    late_calls_.push_back({client, entity, visible});
    return;
  }
  catch_up();
  apply({client, entity, visible});
}

std::span<const ClientId> StoredSettings::hidden_from(Entity entity) const {
  const auto* audience = world_->get<Audience>(entity);
  return audience != nullptr && audience->server == id_ ? audience->hidden : std::span<const ClientId>();
}

void StoredSettings::apply(const VisibilityCall& call) {
  forget_predecessor(call.entity);  // inside a loop, a new entity has yet to get its identity
  const auto interest = interests_.find(call.client);
  const Visibility visibility = call.visible ? Visibility::shown : Visibility::hidden;
  if (interest == interests_.end() || interest->second->setting(call.entity) == visibility) return;
  if (auto* audience = world_->ensure<Audience>(call.entity)) {
    if (audience->server != id_) *audience = {id_};
    for (std::vector<ClientId>* clients : {&audience->hidden, &audience->shown}) {
      std::erase_if(*clients, [&](ClientId other) { return other == call.client || !interests_.contains(other); });
    }
    (call.visible ? audience->shown : audience->hidden).push_back(call.client);
    interest->second->set(*world_, call.entity, visibility);
  }
}

void StoredSettings::merge(Entity entity) {
  const Audience none{id_};
  const auto* found = world_->get<Audience>(entity);
  const Audience& stored = found != nullptr && found->server == id_ ? *found : none;
  Audience merged = none;
  for (const auto& [client, interest] : interests_) {
    const Visibility visibility =
        interest->setting(entity) == Visibility::hidden ? Visibility::hidden : visibility_of(stored, client);
    interest->set(*world_, entity, visibility);
    if (visibility != Visibility::nothing)
      (visibility == Visibility::shown ? merged.shown : merged.hidden).push_back(client);
  }
  if (merged == none) {
    world_->remove<Audience>(entity);
  } else if (merged != stored) {
    world_->set(entity, std::move(merged));
  }
}

void StoredSettings::catch_up() {
  if (is_replacing()) return;
  check_issuer();
  sweep_ended();
  sweep_owned_away();
  if (returned_.empty() && late_calls_.empty() && owned_.empty()) return;
  for (const Entity entity : returned_) merge(entity);
  for (const VisibilityCall& call : late_calls_) apply(call);
  free_buffers(returned_, late_calls_, owned_);
}

}  // namespace quire::detail::replication
