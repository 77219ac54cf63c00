#pragma once

#include <string>
#include <vector>

#include "scene/rule_actions.hpp"
#include "scene/rule_query.hpp"
#include "scene/rule_states.hpp"

namespace quire::detail {

/// Decides which entities enter and leave one rule, and when.
class RuleRunner {
 public:
  RuleRunner(Core& core, const RuleSpec& spec);

  [[nodiscard]] const std::string& name() const noexcept { return spec_.name; }
  [[nodiscard]] bool holds(Entity entity) const noexcept { return states_.get(entity).held; }
  [[nodiscard]] RuleActions& actions() noexcept { return actions_; }

  /// One tick. Returns how many entities it changed.
  std::size_t run(double seconds);

 private:
  enum class Change : std::uint8_t { none, enter, leave, reapply };

  struct Request {
    Entity entity;
    std::uint32_t waited;
    Change change;
  };

  void count_down(double seconds);
  [[nodiscard]] Change wanted_by(const Cell* run, std::size_t row, const RuleState& state) const;
  void request(Entity entity, const RuleState& state, Change change);
  void collect_requests();
  void keep_within_budget();
  void carry_out(const Request& request);

  Core* core_;
  RuleSpec spec_;
  RuleQuery query_;
  RuleStates states_;
  RuleActions actions_;
  std::vector<Request> requests_;
};

}  // namespace quire::detail
