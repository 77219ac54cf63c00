#include "rollback/driver.hpp"

#include <algorithm>
#include "core/access/events.hpp"
#include "quire/codec/checksum.hpp"

namespace quire::detail::rolling {

Driver::Driver(Schedule& schedule, std::string_view user)
    : schedule_(schedule.runner().front), world_(schedule.world(), user), user_(user) {
  schedule.runner().drivers.push_back(this);
  hold_events(world_.core(), true);
}

Driver::~Driver() {
  if (*schedule_ != nullptr) std::erase((*schedule_)->runner().drivers, static_cast<StepDriver*>(this));
  const bool has_others = *schedule_ != nullptr && !(*schedule_)->runner().drivers.empty();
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

void Driver::check_confirmed_readers() const {
  const Runner& runner = schedule().runner();
  for (const System* system : runner.systems_in_order()) {
    if (system->is_set() || !runner.steps_run(system->stage) ||
        std::ranges::none_of(system->readers, &EventCursor::confirmed))
      continue;
    if (!system->declares_write([](const Component& type) { return is_in_checksums(type); })) continue;
    fail(text("the system \"", system->name,
              "\" changes the world by Confirmed events, which each peer gets in another step. ",
              "Give it an ordinary EventReader, or move it to Stage::render and let it write only external types"));
  }
}

std::uint64_t Driver::note_world() {
  schedule().runner().last_driver = this;
  return *(sum_ = checksum(*world_));
}

void Driver::frame_starts() { guards_frame_ = sum_ && !is_displaced() && checksum(*world_) == sum_; }

void Driver::stage_has_run(const StageGraph& graph) {
  if (!guards_frame_ || is_displaced() || checksum(*world_) == sum_) return;
  std::string suspects;
  for (const StageGraph::Node& node : graph.nodes()) {
    const System& system = *node.system;
    const bool may_write = system.runs_alone || !system.commands.empty() ||
                           system.declares_write([](const Component& type) { return is_in_checksums(type); });
    if (system.ran && may_write && !system.name.starts_with("quire::"))
      suspects += text(suspects.empty() ? "\"" : " or \"", system.name, "\"");
  }
  fail(text(
      suspects.empty() ? "a hook" : "the system ", suspects, " has changed the world outside the steps of ", user_,
      ", where no other peer would. Move it to a physics stage, or let it write only external types of entities that "
      "the steps have made"));
}

std::uint64_t Driver::step(Tick tick) {
  if (!sum_) check_confirmed_readers();
  schedule().step();
  end_events_of_tick(world_.core(), tick);
  return note_world();
}

Result<void> Driver::go_back(const Snapshot& snapshot, Tick tick) {
  if (Result<void> restored = restore(*world_, snapshot); !restored) return restored;
  retract_after(tick);
  note_world();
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
