#include "quire/scene/rules.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "quire/schedule/schedule.hpp"
#include "scene/rule_runner.hpp"

namespace quire {
namespace {

void check_rule(const detail::RuleSpec& spec) {
  const auto refuse = [&](const auto&... reason) {
    detail::fail(detail::text("the rule \"", spec.name, "\" ", reason...));
  };
  constexpr std::size_t max_additions = std::numeric_limits<decltype(detail::RuleState::added)>::digits;
  if (spec.name.empty()) refuse("has no name. Give it one, for files to keep its state under");
  if (!spec.enter) refuse("has no condition to enter. Call enter_when");
  if (spec.budget == 0) refuse("has a budget of 0, so it could change nothing. Give it at least 1");
  if (!std::isfinite(spec.dwell_seconds) || spec.dwell_seconds < 0) {
    refuse("has a dwell time of ", spec.dwell_seconds, " seconds. Give it a finite one, 0 or more");
  }
  if (spec.additions.size() > max_additions) refuse("adds more than ", max_additions, " components. Split it in two");

  std::vector<ComponentId> named;
  named.reserve(spec.additions.size() + spec.parkings.size());
  for (const auto& addition : spec.additions) named.push_back(addition.component);
  for (const auto& parking : spec.parkings) named.push_back(parking.component);
  for (const ComponentId id : named) {
    if (std::ranges::count(named, id) > 1) refuse("names ", id.name(), " in two actions. Add it or park it, once");
    if (id.component()->described_as_relation() || id.component()->relation != nullptr ||
        id.attributes().resource_only) {
      refuse("adds or parks ", id.name(), ", which is a relation or a resource. Name a component of entities");
    }
  }
}

}  // namespace

struct Rules::State {
  std::shared_ptr<detail::Anchor> anchor;
  std::vector<detail::RuleRunner> runners{};
  bool running = false;

  [[nodiscard]] const detail::RuleRunner* find(std::string_view name) const {
    const auto found = std::ranges::find(runners, name, &detail::RuleRunner::name);
    return found != runners.end() ? &*found : nullptr;
  }

  std::size_t run(double seconds) {
    if (running || anchor->core->queue.busy()) detail::fail("rules were run inside a loop or a hook. Let it end first");
    if (!std::isfinite(seconds) || seconds < 0) {
      detail::fail(detail::text("rules were run for ", seconds, " seconds. Pass a finite time, 0 or more"));
    }
    running = true;
    const detail::OnExit done([&] { running = false; });
    std::size_t changes = 0;
    for (detail::RuleRunner& runner : runners) changes += runner.run(seconds);
    return changes;
  }
};

Rules::Rules(World& world) : state_(std::make_shared<State>(State{world.core().anchor})) {}
Rules::Rules(Rules&& other) noexcept = default;
Rules& Rules::operator=(Rules&& other) noexcept = default;
Rules::~Rules() = default;

Rules::State& Rules::state() const {
  if (!state_) detail::fail("a Rules was used after it was moved from");
  if (state_->anchor->core == nullptr) detail::fail("a Rules was used after its world was destroyed");
  return *state_;
}

void Rules::add(const detail::RuleSpec& spec) {
  State& rules = state();
  check_rule(spec);
  if (rules.find(spec.name) != nullptr)
    detail::fail(detail::text("two rules are named \"", spec.name, "\". Rename one"));
  if (rules.running) {
    detail::fail(detail::text("the rule \"", spec.name, "\" was added while the rules ran. Add it between ticks"));
  }
  detail::RuleRunner& added = rules.runners.emplace_back(*rules.anchor->core, spec);
  for (detail::RuleRunner& other : std::span(rules.runners).first(rules.runners.size() - 1)) {
    other.actions().meet(added.actions());
    added.actions().meet(other.actions());
  }
}

std::size_t Rules::run(double seconds) { return state().run(seconds); }

void Rules::add_to(Schedule& schedule, Stage stage) {
  if (state().anchor->core != &schedule.world().core()) {
    detail::fail("a Rules was added to another world's schedule. Make one from schedule.world()");
  }
  schedule.add(stage, "quire::rules", [rules = state_](World& world) {
    const Time* time = world.resource<Time>();
    rules->run(time != nullptr ? time->delta : 0);
  });
}

bool Rules::holds(std::string_view rule, Entity entity) const {
  const detail::RuleRunner* runner = state().find(rule);
  if (runner == nullptr) detail::fail(detail::text("no rule is named \"", rule, "\". Add it first"));
  return runner->holds(entity);
}

std::size_t Rules::size() const { return state().runners.size(); }

}  // namespace quire
