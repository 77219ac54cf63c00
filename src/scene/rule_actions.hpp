#pragma once

#include <vector>

#include "quire/scene/rule.hpp"
#include "scene/rule_states.hpp"

namespace quire::detail {

/// What one rule does to an entity, and undoes. The calls that change one need the world to be busy.
class RuleActions {
 public:
  RuleActions(Core& core, const RuleSpec& spec, const RuleStates& states);

  /// Tells this rule of another, whose actions may concern the same components.
  void meet(const RuleActions& other);

  /// False if something to park is there, or something to add is not.
  [[nodiscard]] bool in_force(Entity entity) const noexcept;
  void apply(Entity entity);
  /// Leaves in force what another rule that holds the entity wants too.
  void undo(Entity entity);

 private:
  struct Sharer {
    RuleStates states;
    /// Its bit in RuleState::added.
    std::uint32_t bit = 0;
  };

  struct Addition {
    const Component* component;
    Function<ComponentValue()> value;
    std::uint32_t bit;
    /// Set if another rule parks the component. A parked one counts as being there.
    const Component* parked = nullptr;
    std::vector<Sharer> sharers{};
  };

  struct Parking {
    const Component* component;
    const Component* parked;
    std::vector<Sharer> sharers{};
  };

  [[nodiscard]] bool has(Entity entity, const Component* component) const noexcept {
    return component != nullptr && core_->find(entity, *component) != nullptr;
  }
  [[nodiscard]] bool has(Entity entity, const Addition& addition) const noexcept {
    return has(entity, addition.component) || has(entity, addition.parked);
  }

  Core* core_;
  RuleStates states_;
  std::vector<Addition> additions_;
  std::vector<Parking> parkings_;
};

}  // namespace quire::detail
