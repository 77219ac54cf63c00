// What a client sees, in a form that can be compared between processes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "game/components.hpp"

namespace arena {

/// A copy of what is replicated of the world's resources and of the components that pass `sees`. It owes nothing to the
/// packets: it is read from the world. Ids follow from the network ids, so two views that agree are equal worlds.
quire::World view_of(const quire::World& world, const std::function<bool(Entity, quire::ComponentId)>& sees);

/// Takes over from a client's view the numbers that are within half a step of the server's, in fields with a precision.
void forgive_rounding(quire::World& due, const quire::World& seen);

/// From the server: the world has stopped, so report once this tick has arrived.
struct Audit {
  std::uint64_t tick = 0;
};
QUIRE_FIELDS(Audit, (tick));

/// The answer.
struct Report {
  /// As a save.
  std::vector<std::byte> view;
  std::uint64_t predictions = 0;
  std::uint64_t right_predictions = 0;
};
QUIRE_FIELDS(Report, (view, predictions, right_predictions));

}  // namespace arena
