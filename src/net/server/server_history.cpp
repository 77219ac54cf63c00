// The calls of a Server that say what a client was drawing.
#include <algorithm>

#include "net/server/state.hpp"

namespace quire::net {

using detail::replication::ServerState;

std::optional<double> Server::seen_tick(ClientId client) const {
  const ServerState::Peer* peer = state().find(client);
  const auto moment = peer != nullptr ? peer->sender.messages.last_moment() : detail::replication::ClientMoment{};
  if (moment.newest == 0) return std::nullopt;
  return static_cast<double>(moment.newest) - (moment.delay / 65536.0);
}

Server::Moment Server::moment(ClientId client) const {
  const detail::replication::ClientMoment last = state().find(client)->sender.messages.last_moment();
  return {last.newest, last.delay};
}

void Server::set_moment(ClientId client, Moment made_at) {
  if (ServerState::Peer* peer = state().find(client))
    peer->sender.messages.go_to_moment({made_at.first, made_at.second});
}

void Server::as_seen_by(ClientId client, Entity entity, ComponentId component,
                        detail::FunctionRef<void(void*)> take) const {
  const std::optional<double> seen = seen_tick(client);
  const detail::replication::ShadowEntity* found = state().shadow.find(entity);
  if (!seen || found == nullptr) return;
  const detail::replication::Sender& sender = state().find(client)->sender;
  const auto* kind = state().catalog.find(detail::component_of(component));
  const std::uint64_t newest = sender.messages.last_moment().newest;
  // Who had a value that is kept back is known only since that last changed.
  if (kind == nullptr || found->born > newest || !sender.knew(entity.index(), newest) ||
      (found->regranted > newest && (kind->owner_only || state().audiences.may_restrict(*kind->component))) ||
      (kind->owner_only && found->identity.authority != client) ||
      !state().audiences.admits(sender.interest, entity, *kind->component)) {
    return;
  }
  as_of(*seen, entity, component, take);
}

void Server::as_of(double at, Entity entity, ComponentId component, detail::FunctionRef<void(void*)> take) const {
  using namespace detail::replication;
  const Shadow& shadow = state().shadow;
  const ShadowEntity* found = shadow.find(entity);
  const Kind* kind = state().catalog.find(detail::component_of(component));
  const auto now = static_cast<double>(shadow.tick());
  if (found == nullptr || kind == nullptr || !kind->plan ||
      !(now - at <= static_cast<double>(state().options.history_ticks)))
    return;
  const auto value = std::ranges::find(found->values, kind->number, &ShadowValue::kind);
  if (value == found->values.end() || value->too_deep) return;

  at = std::clamp(at, static_cast<double>(found->born), now);
  const auto tick = static_cast<Tick>(at);
  ValueVersion after = value->version();
  if (!shadow.log().go_back(after, tick + 1)) return;
  ValueVersion before = after;
  if (!shadow.log().go_back(before, tick) || !before.present) return;
  const bool blends = after.present && component.attributes().interpolated;
  const std::scoped_lock lock(state().sampling);
  state().codec.sample(
      *kind->component, *kind->plan, {before.bytes, after.bytes, blends ? at - static_cast<double>(tick) : 0},
      [](Entity same) { return same; }, take);
}

}  // namespace quire::net
