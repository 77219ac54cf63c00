#include "net/server/interest.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/base/support.hpp"
#include "net/wire/scratch.hpp"
#include "quire/core/builtin_components.hpp"

namespace quire::detail::replication {

void Interest::set(const World& world, Entity entity, Visibility visibility) {
  if (setting(entity) == visibility) return;
  if (!is_audience) review_later(entity);
  for (Interest* member : members_) member->review_later(entity);
  settings_[entity] = visibility;
  forget();
  sweep(world);
}

void Interest::sweep(const World& world) {
  if (settings_.size() >= (2 * world.size()) + 64) forget_dead(world);
}

void Interest::forget_dead(const World& world) {
  std::erase_if(settings_, [&](const auto& setting) { return !world.alive(setting.first); });
  trim_tables(settings_);
}

void Interest::join(Interest& audience) {
  if (is_in(audience)) return;
  review_settings_of(audience);
  make_room(audiences_);
  audience.members_.push_back(this);
  audiences_.push_back(&audience);
}

void Interest::leave(Interest& audience) {
  if (!is_in(audience)) return;
  review_settings_of(audience);
  std::erase(audience.members_, this);
  std::erase(audiences_, &audience);
}

void Interest::leave_all() noexcept {
  for (Interest* audience : audiences_) std::erase(audience->members_, this);
  audiences_.clear();
}

bool Interest::is_in(const Interest& audience) const noexcept { return std::ranges::count(audiences_, &audience) != 0; }

void Interest::review_settings_of(const Interest& other) {
  const auto first = static_cast<std::ptrdiff_t>(reset_.size());
  for (const auto& [entity, visibility] : other.settings_) review_later(entity);
  std::sort(reset_.begin() + first, reset_.end());  // so that the packets do not depend on a hash table
}

void Interest::set_place(ComponentId place, Function<bool(Entity)> is_at_origin) {
  is_at_origin_ = std::move(is_at_origin);
  if (std::exchange(place_, place) == place) return;
  near_.clear();
  reviews_all_ = true;
}

// A descendant's place may be relative to its parent, so only the topmost place counts, unless that is the origin.
Interest::Visibility Interest::under(const World& world, Visibility above, Entity entity, bool as_ancestor) const {
  Visibility visibility = std::max(above, settings_.empty() ? above : setting(entity));
  for (const Interest* audience : audiences_) visibility = std::max(visibility, audience->setting(entity));
  if (visibility != Visibility::nothing || !place_ || !world.has(entity, place_) ||
      (as_ancestor && is_at_origin_(entity)))
    return visibility;
  const auto found = std::ranges::lower_bound(near_, entity.index(), {}, [](Entity one) { return one.index(); });
  return found != near_.end() && *found == entity ? Visibility::near : Visibility::far;
}

bool Interest::shows(const World& world, Entity entity) {
  if (is_blank()) return by_default_;
  Visibility visibility = Visibility::nothing;
  chain_.clear();
  for (Entity at = entity; at; at = world.target<ChildOf>(at)) {
    if (const auto known = at != entity ? answers_.find(at) : answers_.end(); known != answers_.end()) {
      visibility = known->second;
      break;
    }
    chain_.push_back(at);
  }
  for (; !chain_.empty(); chain_.pop_back()) {
    visibility = under(world, visibility, chain_.back(), chain_.size() > 1);
    if (chain_.size() > 1) answers_.emplace(chain_.back(), visibility);
  }
  return visibility == Visibility::nothing ? by_default_
                                           : visibility == Visibility::shown || visibility == Visibility::near;
}

void Interest::review(const World& world, std::span<const Entity> moved, FunctionRef<void(Entity)> visit) {
  forget();
  sweep(world);
  if (reviews_all_) {
    for (const Entity entity : world.entities()) visit(entity);
    reviews_all_ = false;
    reset_.clear();
    return;
  }
  if (reset_.empty() && (is_blank() || moved.empty())) return;
  std::vector<Entity> waiting = std::exchange(reset_, {});
  waiting.insert(waiting.end(), moved.begin(), moved.end());
  std::unordered_set<Entity> seen;
  for (std::size_t next = 0; next < waiting.size(); ++next) {
    const Entity entity = waiting[next];
    if (!world.alive(entity) || !seen.insert(entity).second) continue;
    visit(entity);
    for (const Entity child : world.sources<ChildOf>(entity)) waiting.push_back(child);
  }
}

}  // namespace quire::detail::replication
