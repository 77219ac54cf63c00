#include "scene/rule_states.hpp"

#include "core/changes_now.hpp"
#include "quire/core/runtime_component.hpp"

namespace quire::detail {
namespace {

const Component* declare_rule_state(std::string_view rule) {
  // In the order of RuleState's members.
  const ComponentId id = *declare_component({.name = text("quire::rule(", rule, ")"),
                                             .fields = {{"rest_seconds", &type_of<double>()},
                                                        {"rest_ticks", &type_of<std::uint32_t>()},
                                                        {"waited", &type_of<std::uint32_t>()},
                                                        {"added", &type_of<std::uint32_t>()},
                                                        {"held", &type_of<bool>()}},
                                             .attributes = {.pooled = true, .debuggable = true}});
  return id.component();
}

}  // namespace

RuleStates::RuleStates(Core& core, std::string_view rule) : core_(&core), component_(declare_rule_state(rule)) {}

RuleState& RuleStates::write(Entity entity) {
  if (core_->find(entity, *component_) == nullptr) {
    const ComponentValue fresh = ComponentValue::default_of(component_->id());
    insert_now(*core_, entity, *component_->bundle, &fresh, Insertion::add);
  }
  return *static_cast<RuleState*>(core_->write(entity, *component_));
}

void RuleStates::erase_idle() {
  // From the back, because the pool fills a gap with its last entry.
  for (std::size_t position = entities().size(); position-- > 0;) {
    const Entity entity = entities()[position];
    if (get(entity).idle()) remove_now(*core_, entity, *component_->bundle);
  }
}

std::span<const Entity> RuleStates::entities() const noexcept {
  const SparseSet* pool = core_->pools.find(*component_);
  return pool != nullptr ? std::span<const Entity>(pool->ids(), pool->size()) : std::span<const Entity>();
}

}  // namespace quire::detail
