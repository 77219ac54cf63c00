// Running ticks, frames and steps.
#include "schedule/runner.hpp"

#include <algorithm>
#include <cmath>

#include "core/access/blocks.hpp"
#include "core/access/changes.hpp"
#include "core/access/events.hpp"
#include "core/access/system_state.hpp"
#include "core/base/support.hpp"

namespace quire::detail {

Time& Runner::time() const {
  // A system, a load or a restore may have taken it away.
  Time* kept = world().resource_mut<Time>();
  return kept != nullptr ? *kept : *world().set_resource(Time{});
}

void Runner::write_time() const {
  Time& shown = time();
  shown.delta = frame_time_.delta;
  shown.alpha = frame_time_.alpha;
  shown.remainder = frame_time_.remainder;
}

float Runner::exchange_delta(float delta) noexcept {
  void* shown = has_world() ? find_resource(world_.core(), *ComponentId::of<Time>().component()) : nullptr;
  if (shown != nullptr) static_cast<Time*>(shown)->delta = delta;
  return std::exchange(frame_time_.delta, delta);
}

Core& Runner::begin_run(const char* call) {
  Core& core = world().core();
  if (catch_up(core)) {
    fail(text(call, " was called inside a loop, a hook or a system that shares the world. Call it from outside"));
  }
  if (const Result<void> built = prepare(); !built) fail(built.error().message());
  default_executor(core) = executor_;
  if (!running()) limit_listeners();
  return core;
}

inline void Runner::record(Timing& timing, const Trace::Span& span) noexcept {
  timing.duration_ms = static_cast<double>(std::chrono::nanoseconds(span.ended - span.started).count()) * 1e-6;
  timing.mean_ms += (timing.duration_ms - timing.mean_ms) / static_cast<double>(++timing.runs);
  timing.worst_ms = std::max(timing.worst_ms, timing.duration_ms);
  trace.add(span);
  if (probe) probe->trace.add(span);
}

void Runner::limit_backlogs(std::size_t first, std::size_t end, bool spares_waiting) noexcept {
  for (std::size_t index = first; index < end; ++index) {
    for (const StageGraph::Node& node : graphs_[index].nodes()) {
      if (spares_waiting && node.due != nullptr && !*node.due) continue;
      for (const EventCursor& reader : node.system->readers) {
        diagnostics_.dropped_events_ += reader.channel->limit(reader.reader, options.event_backlog);
      }
    }
  }
}

void Runner::limit_listeners() noexcept {
  for (const std::weak_ptr<Listener>& held : listeners_) {
    if (const std::shared_ptr<Listener> listener = held.lock()) {
      diagnostics_.dropped_events_ += listener->cursor.channel->limit(listener->cursor.reader, options.event_backlog);
    }
  }
}

void Runner::run_stage(std::size_t index) {
  StageGraph& graph = graphs_[index];
  if (graph.nodes().empty()) return;
  QUIRE_ZONE(stage_names_[index]->c_str());
  const Clock::time_point started = now_ != Clock::time_point{} ? now_ : Clock::now();
  Clock::time_point now = started;
  graph.run(world().core(), *executor_, now, [this] { write_time(); }, turn_observer);

  FirstException thrown;
  // Events go first, so that those which hooks send follow those of the systems.
  for (const StageGraph::Node& node : graph.nodes()) {
    System& system = *node.system;
    if (system.thrown) thrown.run([&] { system.thrown.rethrow(); });
    if (!system.writers.empty()) thrown.run([&] { system.flush_events(); });
    if (!system.ran) continue;
    record(diagnostics_.systems_[system.number], {&system.name, "system", system.started, system.ended, system.thread});
  }
  limit_backlogs(index, index + 1, phase_ == Phase::physics || (!paused && frame_time_.delta != 0));
  for (const StageGraph::Node& node : graph.nodes()) {
    System& system = *node.system;
    const bool applies_its_own = system.ran && system.apply_commands;
    for (Commands* commands : system.commands) {
      if (commands->empty() && !applies_its_own) continue;
      const std::size_t skipped = commands->skipped();
      const auto apply = [&] { applies_its_own ? system.apply_commands(*commands) : void(commands->apply(world())); };
      thrown.run([&] { apply_commands_of(world().core(), system, apply); });
      diagnostics_.skipped_commands_ += commands->skipped() - skipped;
      thrown.run([&] { write_time(); });
    }
    if (turn_observer != nullptr && !system.commands.empty()) thrown.run([&] { (*turn_observer)(system, true); });
  }
  now_ = Clock::now();
  record(diagnostics_.stages_[index], {stage_names_[index], "stage", started, now_, std::this_thread::get_id()});
  thrown.rethrow();
}

void Runner::run_stages(std::size_t first, std::size_t end) {
  for (std::size_t index = first; index < end; ++index) {
    run_stage(index);
    if (phase_ != Phase::outside_physics || graphs_[index].nodes().empty()) continue;
    // A system may end a driver.
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (std::size_t i = 0; i < drivers.size(); ++i) drivers[i]->stage_has_run(graphs_[index]);
  }
}

void Runner::run_physics() {
  const OnExit leave([this, before = std::exchange(phase_, Phase::physics)] { phase_ = before; });
  stop_waiting_for_systems(world().core());
  for (const StateMachine* machine : added_machines_) {
    if (machine->usable()) machine->release(world());
  }
  limit_backlogs(tick_stages_, graphs_.size());
  periods_.count(world(), ++time().tick, frame_time_.delta);
  run_stages(physics_first_, physics_end_);
  for (const StageGraph::Node& node : graphs_[physics_first_].nodes()) {
    if (node.system->repeats_after_physics) node.system->body->call();
  }
}

// Each step is maintained, because packing changes the order of rows, which must not depend on how steps fall in
// frames.
void Runner::run_step() {
  now_ = {};
  const OnExit leave([this, before = std::exchange(frame_time_.delta, options.fixed_step)] {
    frame_time_.delta = before;
    now_ = {};
  });
  write_time();
  publish_events(world().core());
  change_states(false, options.fixed_step);
  run_physics();
  world().maintain(options.maintain_rows);
}

std::size_t Runner::steps_due(float dt) {
  // The tolerance lets a frame of exactly n steps run n, however its length was rounded.
  constexpr double tolerance = 1e-4;
  const double step = options.fixed_step;
  const double seconds = frame_time_.remainder + (paused ? 0 : dt);
  const double due = paused ? 0 : std::floor((seconds / step) + tolerance);
  frame_time_.remainder = seconds - (due * step);
  if (frame_time_.remainder < 0 || frame_time_.remainder > step) frame_time_.remainder = 0;
  frame_time_.alpha = static_cast<float>(frame_time_.remainder / step);
  const double steps = std::min(due, static_cast<double>(options.max_steps));
  diagnostics_.dropped_steps_ += static_cast<std::uint64_t>(std::min(due - steps, 1e15));
  return static_cast<std::size_t>(steps);
}

void Runner::follow_driven_steps(float dt) {
  const double step = options.fixed_step;
  const std::uint64_t last = std::exchange(driven_tick_, time().tick);
  const auto steps = static_cast<double>(driven_tick_ - std::min(last, driven_tick_));
  frame_time_.remainder = std::clamp(frame_time_.remainder + dt - (steps * step), 0.0, step);
  frame_time_.alpha = static_cast<float>(frame_time_.remainder / step);
}

std::size_t Runner::run_frame(float real_dt, bool fixed) {
  const bool is_driven = !drivers.empty();
  const char* call = fixed ? "frame()" : "tick()";
  if (phase_ != Phase::idle) fail(text(call, " was called during a tick of the same schedule. Let that one end first"));
  Core& core = begin_run(call);
  if (!std::isfinite(real_dt) || real_dt < 0) {
    fail(text(call, " was given ", real_dt, " seconds. The time must be finite and not negative"));
  }
  // The scale may have come from a file, so a senseless one is no failure.
  const float scale = std::isfinite(time().scale) ? std::max(time().scale, 0.0f) : 0;
  const float dt = std::min(real_dt * scale, std::numeric_limits<float>::max());
  for (StepDriver* driver : drivers) driver->frame_starts();
  phase_ = Phase::outside_physics;
  const OnExit leave([this] { phase_ = Phase::idle; });
  const Clock::time_point started = now_ = Clock::now();
  frame_time_ = {dt, fixed ? time().alpha : 1, time().remainder};
  write_time();
  publish_events(core);
  const float tick_seconds = fixed ? options.fixed_step : dt;
  if (!is_driven) change_states(paused || (fixed && dt == 0), tick_seconds);

  periods_.take(world(), TickPart::early, time().tick, tick_seconds);
  run_stages(0, physics_first_);
  const std::size_t steps = fixed && !is_driven ? steps_due(dt) : 0;
  for (std::size_t step = 0; step < steps; ++step) run_step();
  if (fixed && is_driven) follow_driven_steps(dt);
  if (fixed) write_time();
  if (!fixed && !paused && !is_driven) run_physics();
  // Their readers lag only if no step is on its way.
  if (!is_driven && (paused || dt == 0)) {
    limit_backlogs(physics_first_, physics_end_);
    limit_backlogs(tick_stages_, graphs_.size());
  }
  periods_.take(world(), TickPart::late, time().tick, tick_seconds);
  run_stages(physics_end_, tick_stages_);
  // Only steps move rows, since a replay may have other frames.
  fixed || is_driven ? maintain_in_place(core) : void(world().maintain(options.maintain_rows));

  record(diagnostics_.frames_,
         {&diagnostics_.frames_.name, "frame", started, Clock::now(), std::this_thread::get_id()});
  if (options.frame_budget_ms > 0 && diagnostics_.frames_.duration_ms > options.frame_budget_ms)
    ++diagnostics_.overruns_;
  QUIRE_FRAME_MARK();
  phase_ = Phase::idle;
  if (const std::shared_ptr<Probe> kept = probe) kept->between_ticks();
  return steps;
}

void Runner::step() {
  if (phase_ == Phase::physics)
    fail("step() was called from a physics stage, which it would run again. Call it from another");
  if (phase_ == Phase::changing_states)
    fail("step() was called from an on_enter or on_exit system. Call it from a stage outside the physics");
  begin_run("step()");
  run_step();
  if (phase_ != Phase::idle) {
    write_time();
    return;
  }
  limit_backlogs(0, physics_first_);
  limit_backlogs(physics_end_, tick_stages_);
}

}  // namespace quire::detail
