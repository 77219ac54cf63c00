#include "core/system_states.hpp"

#include <set>

#include "core/core.hpp"
#include "core/system_rewind.hpp"

namespace quire::detail {

ListedSystemState::ListedSystemState(std::shared_ptr<Anchor> world, SystemState state)
    : world_(std::move(world)),
      state_(std::make_shared<SystemState>(std::move(state))),
      place_(world_->core->systems.add(state_)) {}

ListedSystemState::~ListedSystemState() {
  if (world_->core != nullptr) world_->core->systems.remove(place_);
}

void SystemStates::remove(SystemList::iterator place) noexcept {
  (*place)->present = false;
  present_.erase(place);
}

std::vector<SystemState*> SystemStates::to_store() const {
  std::vector<SystemState*> states;
  std::multiset<std::string_view> stood_in_for;
  for (const auto& state : awaited.states) stood_in_for.insert(state->name);
  for (const auto& state : present_) {
    if (state->empty() || !state->simulates()) continue;
    const auto stand_in = state->serial > awaited.since ? stood_in_for.find(state->name) : stood_in_for.end();
    if (stand_in != stood_in_for.end()) {
      stood_in_for.erase(stand_in);
    } else {
      states.push_back(state.get());
    }
  }
  for (const auto& state : awaited.states) states.push_back(state.get());
  return states;
}

Result<void> SystemStates::check_no_commands() const {
  // Only a system that has the world to itself can look at the others.
  if (Task::sharing(core_) != nullptr) return {};
  for (const auto& state : present_) {
    if (state->role == nullptr || !state->role->has_commands() || !state->simulates()) continue;
    return Error(ErrorCode::busy,
                 text("the commands of the system \"", state->name,
                      "\" wait for the end of the stage. Call this before that system, or in a later stage"));
  }
  return {};
}

Result<void> SystemStates::hand_over() {
  std::vector<SystemImage> images;
  for (const auto& state : awaited.states) images.push_back(image_of(*state, Locals::borrowed));
  SystemRewind rewind(core_);
  if (Result<void> prepared = rewind.prepare_newcomers(images); !prepared) return prepared;
  rewind.commit();
  return {};
}

}  // namespace quire::detail
