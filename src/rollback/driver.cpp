#include "rollback/driver.hpp"

#include "core/access/events.hpp"

namespace quire::detail::rolling {

Driver::Driver(Schedule& schedule, std::string_view user)
    : schedule_(schedule.runner().front), world_(schedule.world(), user), user_(user) {
  ++schedule.runner().drivers;
  hold_events(world_.core(), true);
}

Driver::~Driver() {
  const bool has_others = *schedule_ != nullptr && --(*schedule_)->runner().drivers != 0;
  if (world_) hold_events(world_.core(), has_others);
}

Schedule& Driver::schedule() const {
  if (*schedule_ == nullptr) fail(text(user_, " was used after its schedule was destroyed"));
  return **schedule_;
}

Tick Driver::tick() const {
  const auto* time = world_->resource<Time>();
  return time != nullptr ? time->tick : 0;
}

void Driver::step(Tick tick) {
  schedule().step();
  end_events_of_tick(world_.core(), tick);
}

Result<void> Driver::go_back(const Snapshot& snapshot, Tick tick) {
  if (Result<void> restored = restore(*world_, snapshot); !restored) return restored;
  retract_after(tick);
  return {};
}

Result<void> Driver::jump(const Snapshot& snapshot, Tick tick) {
  if (Result<void> back = go_back(snapshot, 0); !back) return back;
  end_events_of_tick(world_.core(), tick + 1);
  retract_after(0);
  return {};
}

void Driver::retract_after(Tick tick) { retract_events_after(world_.core(), tick); }

void Driver::confirm(Tick tick) { confirm_events(world_.core(), tick); }

}  // namespace quire::detail::rolling
