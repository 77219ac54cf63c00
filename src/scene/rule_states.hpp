#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/core.hpp"

namespace quire::detail {

/// What one rule remembers about one entity. Its times count from now, so they mean the same in any world.
struct RuleState {
  /// What is left of the dwell time.
  double rest_seconds = 0;
  std::uint32_t rest_ticks = 0;
  /// For how many ticks in a row the budget has put off a change.
  std::uint32_t waited = 0;
  /// A bit for each of the rule's additions that is the rule's to remove.
  std::uint32_t added = 0;
  bool held = false;

  [[nodiscard]] bool resting() const noexcept { return rest_ticks != 0 || rest_seconds > 0; }
  /// It says no more than having no state does.
  [[nodiscard]] bool idle() const noexcept { return !held && waited == 0 && !resting(); }
};

/// One rule's states, which are a pooled component that is declared under the rule's name.
class RuleStates {
 public:
  RuleStates(Core& core, std::string_view rule);

  /// The default state if the entity has none.
  [[nodiscard]] RuleState get(Entity entity) const noexcept {
    const void* state = core_->find(entity, *component_);
    return state != nullptr ? *static_cast<const RuleState*>(state) : RuleState{};
  }
  /// Gives a live entity a state if it has none. The world must be busy. Good until the next write or erase.
  [[nodiscard]] RuleState& write(Entity entity);
  /// Erases the states that are idle. The world must be busy.
  void erase_idle();
  [[nodiscard]] std::span<const Entity> entities() const noexcept;

 private:
  Core* core_;
  const Component* component_;
};

}  // namespace quire::detail
