#include "quire/net/server.hpp"

#include <algorithm>

#include "core/base/support.hpp"
#include "core/types/registry/plugin_callback.hpp"
#include "net/server/state.hpp"

namespace quire::net {

using detail::replication::ServerState;

Server::Server(World& world, const ServerOptions& options) {
  if (options.history_ticks > 4096) detail::fail("ServerOptions::history_ticks may be at most 4096");
  state_ = std::make_shared<ServerState>(world, options);
}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

ServerState& Server::state() const {
  if (!state_) detail::fail("a net::Server was used after it was moved from");
  return *state_;
}

ClientId Server::add_client() {
  const ClientId id = ++state().last_client;
  if (id >= detail::replication::Audiences::first_id)
    detail::fail("a net::Server has run out of client ids. Make a new one");
  ServerState::Peer& peer = state().peers.try_emplace(id, id, state()).first->second;
  detail::OnExit undo([&] { state().peers.erase(id); });
  state().settings.add_client(id, peer.sender.interest);
  undo.dismiss();
  return id;
}

bool Server::remove_client(ClientId client) {
  ServerState::Peer* peer = state().find(client);
  if (peer == nullptr) return false;
  peer->flush_pending = true;
  state().remove(client, *peer);
  return true;
}

bool Server::has_client(ClientId client) const { return state().find(client) != nullptr; }

std::vector<ClientId> Server::clients() const {
  std::vector<ClientId> ids;
  for (const auto& [id, peer] : state().peers) {
    if (!peer.removed) ids.push_back(id);
  }
  return ids;
}

void Server::on_drop(detail::Function<void(ClientId, const Error&)> callback) {
  state().on_drop = detail::until_unload(std::move(callback), "a Server's on_drop");
}

std::vector<std::byte> Server::schema() const { return state().catalog.schema(); }

Result<void> Server::check_schema(std::span<const std::byte> schema) const {
  return state().catalog.check_schema(schema);
}

void Server::send(Sink sink) { state().send(sink); }
void Server::flush_messages(ClientId client, Sink sink) {
  const auto found = state().peers.find(client);
  if (found != state().peers.end() && !state().is_sending()) found->second.flush_messages(client, sink);
}

Result<void> Server::receive(ClientId client, std::span<const std::byte> packet) {
  return state().receive(client, packet);
}

std::uint64_t Server::tick() const { return state().shadow.tick(); }

Traffic Server::traffic(ClientId client) const {
  const ServerState::Peer* peer = state().find(client);
  return peer != nullptr ? peer->total() : Traffic{};
}

Traffic Server::traffic() const {
  Traffic sum = state().past;
  for (const auto& [id, peer] : state().peers) detail::replication::add_traffic(sum, peer.total());
  return sum;
}

detail::Function<Server::TrafficByClient()> Server::traffic_reader() const {
  return [watched = std::weak_ptr(state_)] {
    TrafficByClient all;
    const Server server(watched.lock());
    if (!server.state_) return all;
    for (const ClientId client : server.clients()) all.emplace_back(client, server.traffic(client));
    return all;
  };
}

std::optional<double> Server::rate_limit(ClientId client) const {
  const ServerState::Peer* peer = state().find(client);
  return peer != nullptr ? peer->sender.rate_limit() : std::nullopt;
}

bool Server::set_authority(Entity entity, ClientId client) {
  if (client != server_authority && !has_client(client)) return false;
  state().settings.catch_up();
  auto* identity = state().world->get_mut<NetworkIdentity>(entity);
  if (identity != nullptr) identity->authority = client;
  return identity != nullptr;
}

void Server::allow_writes(ComponentId component) { state().validators.try_emplace(&detail::component_of(component)); }

void Server::set_validator(ComponentId component, Validator check) {
  state().validators[&detail::component_of(component)] =
      detail::until_unload(std::move(check), detail::text("the validator of ", component.name()));
}

bool Server::send_message(ClientId client, ComponentId type, const void* message, Channel channel) {
  ServerState::Peer* peer = state().find(client);
  const detail::Component& component = detail::component_of(type);
  const std::uint32_t key = state().keys.of(component);
  if (peer == nullptr) return false;
  const auto encoded = state().codec.if_within_budget(component, state().codec.encode(component, message));
  return peer->sender.messages.post(key, encoded, channel) != 0;
}

void Server::messages(ClientId client, ComponentId type, detail::FunctionRef<void(void*)> take) {
  ServerState::Peer* peer = state().find(client);
  if (peer == nullptr) return;
  const detail::Component& component = detail::component_of(type);
  const std::uint32_t key = state().keys.of(component);
  const auto known = [&](Entity entity) { return state().if_known(*peer, entity); };
  const std::uint64_t highest = peer->sender.messages.read(key, component, state().codec, known, take);
  const ComponentId input = state().options.input_message;
  if (input && input != type) return;
  peer->highest_input = std::max(peer->highest_input, highest);
  state().inputs_asked_for[key] = tick();
}

}  // namespace quire::net
