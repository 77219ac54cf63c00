// The calls of a Server that say who gets what.
#include <algorithm>
#include <cmath>

#include "net/server/places.hpp"
#include "net/server/state.hpp"

namespace quire::net {

using detail::replication::ServerState;

bool Server::set_visible(ClientId client, Entity entity, bool visible) {
  if (!has_client(client) || !state().world->alive(entity)) return false;
  state().settings.set_visible(client, entity, visible);
  return true;
}

bool Server::visible(ClientId client, Entity entity) const {
  ServerState::Peer* peer = state().find(client);
  if (peer == nullptr || !state().world->alive(entity)) return false;
  state().settings.catch_up();
  peer->sender.interest.forget();
  return peer->sender.interest.shows(*state().world, entity);
}

bool Server::visible(ClientId client, Entity entity, ComponentId component) const {
  if (!visible(client, entity)) return false;
  const auto* identity = state().world->get<NetworkIdentity>(entity);
  if (component.attributes().owner_only && (identity == nullptr || identity->authority != client)) return false;
  return state().audiences.admits(state().find(client)->sender.interest, entity,
                                  detail::component_of(component).link_type());
}

AudienceId Server::add_audience() { return state().audiences.add(); }
bool Server::remove_audience(AudienceId audience) { return state().audiences.remove(audience); }

bool Server::set_member(AudienceId audience, ClientId client, bool is_member) {
  ServerState::Peer* peer = state().find(client);
  if (peer == nullptr || state().audiences.find(audience) == nullptr) return false;
  state().audiences.set_member(audience, peer->sender.interest, is_member);
  return true;
}

bool Server::set_visible(AudienceId audience, Entity entity, bool visible) {
  if (state().audiences.find(audience) == nullptr || !state().world->alive(entity)) return false;
  state().settings.set_visible(static_cast<ClientId>(audience), entity, visible);
  return true;
}

bool Server::set_audience(Entity entity, ComponentId component, AudienceId audience) {
  if (component == ComponentId::of<NetworkIdentity>())
    detail::fail("set_audience cannot keep back a NetworkIdentity. Hide the entity with set_visible");
  if ((audience != everyone && state().audiences.find(audience) == nullptr) || !state().world->alive(entity))
    return false;
  state().settings.catch_up();
  state().audiences.restrict_to(entity, detail::component_of(component).link_type(), audience);
  return true;
}

bool Server::set_view(ClientId client, Entity eye, double radius, ComponentId place, std::string_view field) {
  if (std::isnan(radius) || radius < 0) detail::fail(detail::text("set_view was given a radius of ", radius));
  ServerState::Peer* peer = state().find(client);
  const World& world = *state().world;
  if (peer == nullptr || !world.alive(eye)) return false;
  using detail::replication::index_of_place;
  state().views.set(client, peer->sender.interest,
                    place ? index_of_place(world, place, field) : index_of_place(world, eye), eye, radius);
  return true;
}

void Server::clear_view(ClientId client) {
  state().views.remove(client);
  if (ServerState::Peer* peer = state().find(client)) peer->sender.interest.set_place({});
}

bool Server::set_priority(ClientId client, Entity entity, double priority) {
  if (std::isnan(priority) || priority < 0)
    detail::fail(detail::text("set_priority was given ", priority, ". Give a number from 0 up"));
  ServerState::Peer* peer = state().find(client);
  if (peer == nullptr || !state().world->alive(entity)) return false;
  peer->sender.set_priority(*state().world, entity, static_cast<float>(std::clamp(priority, 1.0 / 64, 65536.0)));
  return true;
}

}  // namespace quire::net
