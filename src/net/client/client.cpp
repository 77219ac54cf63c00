#include "quire/net/client.hpp"

#include <algorithm>
#include <cmath>

#include "core/types/registry/plugin_callback.hpp"
#include "net/client/state.hpp"

namespace quire::net {

using detail::replication::ClientState;
using detail::replication::Replica;

Client::Client(World& world, const ClientOptions& options) : state_(std::make_shared<ClientState>(world, options)) {}
Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

ClientState& Client::state() const {
  if (!state_) detail::fail("a net::Client was used after it was moved from");
  return *state_;
}

Result<void> Client::receive(std::span<const std::byte> packet) { return state().receive(packet); }
void Client::send(Sink sink) { state().send(sink); }
void Client::flush_messages(Sink sink) { state().flush_messages(sink); }

std::vector<std::byte> Client::schema() const { return state().catalog.schema(); }

void Client::close() { state().session.messages.close(); }
bool Client::closed() const { return state().session.messages.closed(); }

void Client::reset() {
  state().run_alone("Client::reset", [&] {
    state().replicas.clear();
    state().traffic.messages_dropped += state().session.messages.dropped();
    state().start_session();
  });
}

Traffic Client::traffic() const {
  Traffic all = state().traffic;
  all.messages_dropped += state().session.messages.dropped();
  return all;
}

ClientId Client::id() const { return state().replicas.client; }

Entity Client::find(NetworkId id) const {
  const Replica* replica = state().replicas.find(id);
  return replica != nullptr ? state().replicas.local_of(*replica) : Entity{};
}

bool Client::synced() const { return state().session.synced; }
std::uint64_t Client::confirmed_tick() const { return state().session.confirmed.tick; }

void Client::on_departure(detail::Function<void(Entity, Departure)> callback) {
  state().replicas.on_departure = detail::until_unload(std::move(callback), "a Client's on_departure");
}

std::uint64_t Client::send_message(ComponentId type, const void* message, Channel channel) {
  const detail::Component& component = detail::component_of(type);
  const std::uint32_t key = state().keys.of(component);
  const auto remote = [&](Entity local) { return state().replicas.to_remote(local); };
  const auto encoded = state().codec.if_within_budget(component, state().codec.encode(component, message, remote));
  return state().session.messages.post(key, encoded, channel, state().moment());
}

void Client::messages(ComponentId type, detail::FunctionRef<void(void*)> take) {
  const detail::Component& component = detail::component_of(type);
  const auto local = [&](Entity remote) { return state().replicas.to_local(remote); };
  state().session.messages.read(state().keys.of(component), component, state().codec, local, take);
}

double Client::render_tick() const { return state().session.clock.tick(); }

void Client::pass_time(double seconds) {
  if (!std::isfinite(seconds) || seconds < 0) detail::fail(detail::text("pass_time was given ", seconds, " seconds"));
  if (!std::exchange(state().is_told_time, true)) state().session.clock.forget_pace();
  state().session.clock.pass(seconds);
}

void Client::sample(Entity replica, ComponentId component, detail::FunctionRef<void(void*)> take) const {
  ClientState& self = state();
  const Replica* found = self.replicas.find_local(replica);
  const auto kind = std::ranges::find(self.session.kinds, self.catalog.find(detail::component_of(component)));
  if (found == nullptr || kind == self.session.kinds.end() || !(*kind)->plan) return;
  const auto number = static_cast<std::uint32_t>(kind - self.session.kinds.begin());
  auto values = self.session.history.between(found->remote.index(), number, render_tick());
  if (!values) return;
  if (!component.attributes().interpolated) values->share = 0;
  const std::scoped_lock lock(self.sampling);
  self.codec.sample(
      *component.component(), *(*kind)->plan, *values, [&](Entity remote) { return self.replicas.to_local(remote); },
      take);
}

void Client::rewind() {
  state().run_alone("Client::rewind", [&] {
    state().catalog.refresh_relations(state().world.core());
    state().replicas.rewind();
  });
}

std::uint64_t Client::acknowledged_input() const { return state().session.confirmed.input; }

std::uint64_t Client::acknowledged_input(Entity replica) const {
  const Replica* found = state().replicas.find_local(replica);
  return std::max(acknowledged_input(), found != nullptr ? found->input : 0);
}

}  // namespace quire::net
