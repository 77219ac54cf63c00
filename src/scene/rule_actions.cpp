#include "scene/rule_actions.hpp"

#include <algorithm>

#include "core/changes_now.hpp"
#include "core/values.hpp"

namespace quire::detail {
namespace {

void remove_unannounced(Core& core, Entity entity, const Component& component) {
  if (component.pooled) {
    erase_from_pool(core, *core.pools.find(component), entity);
    return;
  }
  void* value = const_cast<void*>(core.find(entity, component));
  const Edge& edge = core.archetypes.edge(core.archetype_of(entity), *component.bundle, true);
  const std::uint32_t page = core.pages.open_page(*edge.target);
  move_row(core, entity, location_of(page, core.pages[page].first_free_row()));
  destroy(component, value);
}

/// Moves a value between T and Parked<T>, which have one layout. A set and then a remove would show on_remove a value
/// that was moved from.
void transfer(Core& core, Entity entity, const Component& from, const Component& to) {
  remove_now(core, entity, *to.bundle);
  core.observers.run_hooks(HookKind::remove, entity, from.bundle->components);
  const ComponentValue value = ComponentValue::moved_from(to.id(), core.write(entity, from));
  insert_now(core, entity, *to.bundle, &value, Insertion::unannounced);
  remove_unannounced(core, entity, from);
  announce_spawn(core, entity, to.bundle->components);
}

template <class Action>
auto* sharer_that_holds(Action& action, Entity entity) {
  const auto found =
      std::ranges::find_if(action.sharers, [&](const auto& rule) { return rule.states.get(entity).held; });
  return found != action.sharers.end() ? &*found : nullptr;
}

}  // namespace

RuleActions::RuleActions(Core& core, const RuleSpec& spec, const RuleStates& states) : core_(&core), states_(states) {
  for (const RuleSpec::Addition& addition : spec.additions) {
    additions_.push_back({addition.component.component(), addition.value, std::uint32_t{1} << additions_.size()});
  }
  for (const RuleSpec::Parking& parking : spec.parkings) {
    parkings_.push_back({parking.component.component(), parking.parked.component()});
  }
}

void RuleActions::meet(const RuleActions& other) {
  for (Addition& mine : additions_) {
    for (const Addition& theirs : other.additions_) {
      if (theirs.component == mine.component) mine.sharers.push_back({other.states_, theirs.bit});
    }
    for (const Parking& theirs : other.parkings_) {
      if (theirs.component == mine.component) mine.parked = theirs.parked;
    }
  }
  for (Parking& mine : parkings_) {
    for (const Parking& theirs : other.parkings_) {
      if (theirs.component == mine.component) mine.sharers.push_back({other.states_});
    }
  }
}

bool RuleActions::in_force(Entity entity) const noexcept {
  return std::ranges::none_of(parkings_, [&](const Parking& parking) { return has(entity, parking.component); }) &&
         std::ranges::all_of(additions_, [&](const Addition& addition) { return has(entity, addition); });
}

void RuleActions::apply(Entity entity) {
  for (const Parking& parking : parkings_) {
    if (has(entity, parking.component)) transfer(*core_, entity, *parking.component, *parking.parked);
  }
  for (const Addition& addition : additions_) {
    if (has(entity, addition)) continue;
    states_.write(entity).added |= addition.bit;
    const ComponentValue value = addition.value();
    insert_now(*core_, entity, *addition.component->bundle, &value, Insertion::set);
  }
}

void RuleActions::undo(Entity entity) {
  for (Addition& addition : additions_) {
    if ((states_.get(entity).added & addition.bit) == 0) continue;
    if (Sharer* heir = sharer_that_holds(addition, entity)) {
      heir->states.write(entity).added |= heir->bit;
    } else {
      remove_now(*core_, entity, *addition.component->bundle);
      if (addition.parked != nullptr) remove_now(*core_, entity, *addition.parked->bundle);
    }
    states_.write(entity).added &= ~addition.bit;
  }
  for (Parking& parking : parkings_) {
    if (!has(entity, parking.parked) || sharer_that_holds(parking, entity) != nullptr) continue;
    if (has(entity, parking.component)) {
      remove_now(*core_, entity, *parking.parked->bundle);  // a newer value was set meanwhile
    } else {
      transfer(*core_, entity, *parking.parked, *parking.component);
    }
  }
}

}  // namespace quire::detail
