#pragma once

#include <vector>

#include "quire/scene/rule.hpp"
#include "scene/rule_book.hpp"

namespace quire::detail {

[[nodiscard]] ActionList list_actions(const RuleSpec& spec);

/// What one rule does to an entity, and undoes. The calls that change one need the world to be busy.
class RuleActions {
 public:
  /// It refers to all four.
  RuleActions(Core& core, RuleBook& book, const RuleSpec& spec, RuleStates& states) noexcept
      : core_(core), book_(book), spec_(spec), states_(states), actions_(*states.actions().shared) {}

  /// False if something to park is there, or something to add is not.
  [[nodiscard]] bool in_force(Entity entity) const noexcept;
  void apply(Entity entity);
  /// Leaves in force what another rule that holds the entity wants too.
  void undo(Entity entity);

 private:
  Core& core_;
  RuleBook& book_;
  const RuleSpec& spec_;
  RuleStates& states_;
  const Actions& actions_;
};

}  // namespace quire::detail
