#pragma once

#include <cstddef>
#include <cstdint>

#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "quire/core/parked.hpp"
#include "quire/core/world.hpp"

namespace quire {
namespace detail {

/// A Rule without its types.
struct RuleSpec {
  /// `run` has the columns of `terms`.
  using Condition = Function<bool(const World& world, RunRef run, std::size_t row)>;

  struct Addition {
    ComponentId component;
    Function<ComponentValue()> value;
  };

  struct Parking {
    ComponentId component;
    ComponentId parked;
  };

  std::string name;
  std::span<const Term> terms;
  Condition enter{};
  Condition leave{};
  std::uint32_t dwell_ticks = 0;
  double dwell_seconds = 0;
  std::size_t budget = SIZE_MAX;
  std::vector<Addition> additions{};
  std::vector<Parking> parkings{};
};

}  // namespace detail

/// Says how the entities that match some terms adapt to their context. Give it to Rules::add or GameWorld::add_rule.
///
///     quire::Rule<const quire::Transform>("far_physics").enter_when(beyond_50).leave_when(within_30).park<RigidBody>()
///
/// The rule holds an entity from when it enters until it leaves. The terms are a query's and only read. They do not see
/// the rule's own actions: a component that it parks still matches, and is passed with its parked value.
template <class... Terms>
class Rule {
  static_assert((!detail::TermOf<Terms>::writes && ...), "quire: a rule's terms only read. Make each term const");
  static_assert((!detail::TermOf<Terms>::reads_changes && ...),
                "quire: a rule looks at every match on each tick. Leave out Changed and Added");

 public:
  /// The name lasts: files keep each entity's state under it.
  explicit Rule(std::string name) : spec_{std::move(name), detail::terms_of<Terms...>()} {}

  /// A condition is `bool([const World&,] [Entity,] values...)`, with a value for each term that is not a filter.
  template <class F>
  Rule& enter_when(F condition) {
    spec_.enter = erase(std::move(condition));
    return *this;
  }
  /// Where both conditions hold, this one wins. Without it, an entity leaves as soon as it would not enter.
  template <class F>
  Rule& leave_when(F condition) {
    spec_.leave = erase(std::move(condition));
    return *this;
  }

  /// After an entity enters or leaves, it stays so for at least this long. If both are given, both must pass.
  Rule& dwell_ticks(std::uint32_t ticks) {
    spec_.dwell_ticks = ticks;
    return *this;
  }
  Rule& dwell_seconds(double seconds) {
    spec_.dwell_seconds = seconds;
    return *this;
  }

  /// At most this many entities change in one tick: those that have waited longest, and among equals by index.
  Rule& budget(std::size_t changes) {
    spec_.budget = changes;
    return *this;
  }

  /// While the rule holds an entity, that has these components: copies of `values`, or the defaults of Ts. A component
  /// that the entity had already is neither overwritten nor removed.
  template <detail::TypedValue T, detail::TypedValue... Ts>
  Rule& add(T value, Ts... values) {
    spec_.additions.push_back({ComponentId::of<T>(), [held = std::move(value)] { return detail::value_of(held); }});
    if constexpr (sizeof...(Ts) != 0) add(std::move(values)...);
    return *this;
  }
  template <class... Ts>
  Rule& add() {
    (spec_.additions.push_back({ComponentId::of<Ts>(), [] { return detail::defaults_of<Ts>()[0]; }}), ...);
    return *this;
  }

  /// While the rule holds an entity, each of Ts is moved into a Parked<T>. It moves back when no rule wants it parked.
  template <class... Ts>
  Rule& park() {
    (spec_.parkings.push_back({ComponentId::of<Ts>(), ComponentId::of<Parked<std::remove_const_t<Ts>>>()}), ...);
    return *this;
  }

  /// For the library's own use.
  [[nodiscard]] const detail::RuleSpec& spec() const noexcept { return spec_; }

 private:
  template <class F>
  static detail::RuleSpec::Condition erase(F condition) {
    return [condition = std::move(condition)](const World& world, detail::RunRef run, std::size_t row) {
      return std::apply([&](auto&&... values) { return test(condition, world, run.ids()[row], values...); },
                        detail::Rows<Terms...>::template tuple<false>(run, row, {}));
    };
  }

  template <class F, class... Values>
  static bool test(const F& condition, const World& world, Entity entity, const Values&... values) {
    if constexpr (std::is_invocable_v<const F&, const Values&...>) {
      return condition(values...);
    } else if constexpr (std::is_invocable_v<const F&, Entity, const Values&...>) {
      return condition(entity, values...);
    } else if constexpr (std::is_invocable_v<const F&, const World&, const Values&...>) {
      return condition(world, values...);
    } else {
      static_assert(std::is_invocable_v<const F&, const World&, Entity, const Values&...>,
                    "quire: a rule's condition takes ([const World&,] [Entity,] values...), with a value for each term "
                    "that is not a filter, and is not mutable");
      return condition(world, entity, values...);
    }
  }

  detail::RuleSpec spec_;
};

}  // namespace quire
