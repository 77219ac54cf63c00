#include "net/server/views.hpp"

#include <algorithm>
#include <cmath>

#include "core/access/change_feed.hpp"
#include "core/access/indexes.hpp"
#include "quire/core/builtin_components.hpp"

namespace quire::detail::replication {

namespace {

/// What is in view stays until it is this many radii away, so that one on the edge does not come and go.
constexpr double keeping_radius = 1.1;

std::optional<Coordinates> place_in(const World& world, const IndexKey& key, Entity entity) {
  const auto* value = static_cast<const std::byte*>(world.get(entity, key.component));
  return value != nullptr ? std::optional(place_of(key, value + key.offset)) : std::nullopt;
}

}  // namespace

void Views::set(ClientId client, Interest& interest, UntypedSpatialIndex index, Entity eye, double radius) {
  const ComponentId place = index.key().component;
  if (!watches_.contains(place.component()->index)) {
    UntypedWatch watch = world_->watch(even_if_disabled(AccessDescriptor().read(place)));
    watch.entered([](Entity /*entity*/) {});
    watches_.try_emplace(place.component()->index, place, std::move(watch));
  }
  View& view = views_.insert_or_assign(client, View{&interest, std::move(index), eye, radius}).first->second;
  interest.set_place(
      place, [this, key = view.index.key()](Entity entity) { return place_in(*world_, key, entity) == Coordinates{}; });
  update(view);
}

void Views::follow_places(const Shadow& shadow) {
  for (auto next = watches_.begin(); next != watches_.end();) {
    auto& [component, watch] = next->second;
    std::vector<Interest*> users;
    for (const auto& [client, view] : views_) {
      if (view.interest->place() == component) users.push_back(view.interest);
    }
    if (users.empty()) {
      next = watches_.erase(next);
      continue;
    }
    // Each sender looks at what is born in any case, but not at its descendants.
    const auto review = [&](Entity entity) {
      const ShadowEntity* known = shadow.find(entity);
      const bool is_new = known == nullptr || known->born == shadow.tick();
      if (!world_->alive(entity) || (is_new && world_->sources<ChildOf>(entity).empty())) return;
      for (Interest* user : users) user->review_later(entity);
    };
    watch.entered(review);
    watch.left(review);
    ++next;
  }
}

void Views::update(const Shadow& shadow) {
  // A plugin may have taken a place away.
  std::erase_if(views_, [&](const auto& entry) { return !has_index(world_.core(), entry.second.index); });
  follow_places(shadow);
  for (auto& [client, view] : views_) update(view);
}

void Views::update(View& view) {
  const World& world = *world_;
  const IndexKey& key = view.index.key();
  std::optional<Coordinates> eye;
  for (Entity at = view.eye; world.alive(at); at = world.target<ChildOf>(at)) {
    if (const auto place = place_in(world, key, at); place && (!eye || place != Coordinates{}))
      view.centre = eye = place;
  }
  std::vector<Entity> near =
      view.centre ? view.index.within(*view.centre, keeping_radius * view.radius) : std::vector<Entity>();
  Interest& interest = *view.interest;
  auto old = interest.near().begin();
  const auto old_end = interest.near().end();
  std::erase_if(near, [&](Entity entity) {
    for (; old != old_end && old->index() <= entity.index() && *old != entity; ++old) interest.review_later(*old);
    if (old != old_end && *old == entity) {
      ++old;
      return false;
    }
    const Coordinates at = *place_in(world, key, entity);
    const Coordinates& centre = *view.centre;
    if (std::hypot(at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]) > view.radius) return true;
    interest.review_later(entity);
    return false;
  });
  for (; old != old_end; ++old) interest.review_later(*old);
  interest.swap_near(near);
}

}  // namespace quire::detail::replication
