#pragma once

#include <cstddef>
#include <cstdint>

#include "quire/rollback/inputs.hpp"
#include "quire/schedule/schedule.hpp"

namespace quire {
namespace detail {

/// `set_inputs(world, tick)` runs before each step.
Result<void> run_sync_test(Schedule& schedule, std::uint64_t ticks,
                           FunctionRef<void(World&, std::uint64_t)> set_inputs);

}  // namespace detail

namespace rollback {

/// Runs that many steps, and after each rolls back up to 8 and runs them again. An error names the first tick and
/// system that come out differently, with the entity, the component and the field, or the type of event. It leaves the
/// world at the last tick that it reached. An Inputs resource that the world lacks has default inputs.
Result<void> sync_test(Schedule& schedule, std::uint64_t ticks);

/// With the inputs that `input_for(player, tick)` returns, which must be the same each time that it is asked.
template <class Input, class F>
Result<void> sync_test(Schedule& schedule, std::uint64_t ticks, int players, F input_for) {
  return detail::run_sync_test(schedule, ticks, [&](World& world, std::uint64_t tick) {
    Inputs<Input> inputs;
    for (int player = 0; player < players; ++player) inputs[player] = input_for(player, tick);
    inputs.set_players(static_cast<std::size_t>(players), (1U << players) - 1);
    world.set_resource(std::move(inputs));
  });
}

}  // namespace rollback
}  // namespace quire
