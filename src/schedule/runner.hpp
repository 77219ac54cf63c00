#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/access/world_ref.hpp"
#include "core/types/registry/unload.hpp"
#include "schedule/periods.hpp"
#include "schedule/probe.hpp"
#include "schedule/stage_graph.hpp"
#include "schedule/state_machine.hpp"
#include "schedule/trace.hpp"

namespace quire::detail {

/// Runs a schedule's steps in place of its frames.
class StepDriver {
 public:
  virtual void frame_starts() = 0;
  /// A stage of a frame has run. It has systems.
  virtual void stage_has_run(const StageGraph& graph) = 0;

 protected:
  ~StepDriver() = default;
};

/// The state behind a Schedule, and the running of its stages.
class Runner {
 public:
  Runner(World& world, const ScheduleOptions& chosen);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  /// A failure during a tick.
  void begin_edit();
  /// A system that is not in the schedule until `add` is called.
  [[nodiscard]] std::unique_ptr<System> make_system(Stage stage, std::string_view name);
  System& add(std::unique_ptr<System> system);
  /// False if no system has that serial.
  bool remove(std::uint64_t serial);
  /// Returns how many had that name.
  std::size_t remove(std::string_view name);
  /// Removes a system whose plugin is going, if it is there. Those that are ordered against it do without it. With
  /// `resumes`, the next system of its name goes on from where its readers are, if it simulates.
  /// With `rebuilds`, its change readers and watches start afresh.
  void remove_with_plugin(std::uint64_t serial, bool resumes, bool rebuilds = false);
  [[nodiscard]] std::shared_ptr<Listener> listen(const Component& type, std::string_view name);
  /// A failure for a stage that this schedule does not have.
  [[nodiscard]] std::size_t index_of(Stage stage) const;
  [[nodiscard]] std::optional<Stage> find_stage(std::string_view name) const;
  Stage insert_stage(std::string_view name, std::size_t index);
  Result<void> build();
  /// Builds, and gives the systems that were added after a restore or a load what that brought for them.
  Result<void> prepare();
  /// The stage holds on_enter or on_exit systems.
  [[nodiscard]] bool changes_state(Stage stage) const { return index_of(stage) >= tick_stages_; }
  /// Whether step() runs the stage.
  [[nodiscard]] bool steps_run(Stage stage) const;
  [[nodiscard]] bool is_changing_states() const noexcept { return phase_ == Phase::changing_states; }
  /// The system that was added last.
  [[nodiscard]] System& newest() const noexcept { return *systems_.rbegin()->second; }
  /// The systems in the order added, and then the sets.
  [[nodiscard]] std::vector<System*> systems_in_order() const;
  /// Null if no system has that serial.
  [[nodiscard]] System* find(std::uint64_t serial) const noexcept;
  /// As order_systems.
  [[nodiscard]] Result<std::vector<std::vector<OrderedSystem>>> order(bool ignore_missing) const;

  /// Finds or makes a set, which lasts as long as the schedule.
  System& set(std::string_view name);
  /// Brings System::has_simulating_member up to date. It changes nothing in a schedule that is built.
  void mark_simulating_sets();

  /// Finds or makes the machine of an enum, which lasts as long as the schedule.
  StateMachine& machine_of(const StateType& type);
  void add_state(const StateValue& initial);
  /// Finds or makes the stage of a state's on_enter systems, or of its on_exit systems.
  Stage stage_of_change(const StateValue& state, bool enters);
  /// In the order of add_state, which is that in which they change.
  [[nodiscard]] const std::vector<const StateMachine*>& machines() const noexcept { return added_machines_; }

  /// With `fixed`, the physics stages run in steps. Returns how many.
  std::size_t run_frame(float dt, bool fixed);
  void step();
  /// Sets Time::delta, and returns what it was. No other system may be reading Time.
  float exchange_delta(float delta) noexcept;

  [[nodiscard]] bool running() const noexcept { return phase_ != Phase::idle; }
  [[nodiscard]] World& world() const { return *world_; }
  [[nodiscard]] bool has_world() const noexcept { return static_cast<bool>(world_); }
  [[nodiscard]] Executor& executor() const noexcept { return *executor_; }
  [[nodiscard]] const Diagnostics& diagnostics() const noexcept { return diagnostics_; }
  [[nodiscard]] const std::vector<StageGraph>& graphs() const noexcept { return graphs_; }
  [[nodiscard]] bool idle() const noexcept { return phase_ == Phase::idle; }
  void reset_diagnostics() noexcept;

  const ScheduleOptions options;
  /// The Schedule that has it, for those who may outlive that. It points at null from then on.
  const std::shared_ptr<Schedule*> front = std::make_shared<Schedule*>();
  std::atomic<bool> paused{false};
  /// Rollback sessions, replays and sync tests. With any, ticks and frames run no steps, since each peer has its own
  /// number of them.
  std::vector<StepDriver*> drivers;
  /// The one that has last moved the world.
  const StepDriver* last_driver = nullptr;
  /// While it is set, the systems run one at a time.
  const TurnObserver* turn_observer = nullptr;
  Trace trace;
  std::shared_ptr<Probe> probe;
  /// Called before a cycle, or a set named as a system, becomes an error, so that the owners of systems that are not
  /// trusted can take back their before, after and in_set.
  std::vector<std::weak_ptr<Function<void()>>> cycle_breakers;

 private:
  enum class Phase : std::uint8_t { idle, outside_physics, physics, changing_states };

  /// Removes the systems that have code in the plugin.
  void release(const Unload& unload);
  [[nodiscard]] const std::string* user_of(const Core& core, const Component& type) const;
  Stage add_stage_at(const std::string& name, std::size_t index);
  [[nodiscard]] Result<void> check_states_added(std::span<System* const> systems) const;
  /// Runs the on_exit and on_enter systems that are due, with that Time::delta. Unless `time_stands_still`, what they
  /// ask for waits until the physics stages have run, so that steps do not depend on how they fall in frames.
  void change_states(bool time_stands_still, float delta);
  Core& begin_run(const char* call);
  [[nodiscard]] Time& time() const;
  /// Puts back what a restore or a load may have overwritten.
  void write_time() const;
  [[nodiscard]] std::size_t steps_due(float dt);
  void follow_driven_steps(float dt);
  void run_step();
  void run_physics();
  void run_stages(std::size_t first, std::size_t end);
  void run_stage(std::size_t index);
  /// With `spares_waiting`, a reader whose `every` was not due has not let a turn pass.
  void limit_backlogs(std::size_t first, std::size_t end, bool spares_waiting = false) noexcept;
  void limit_listeners() noexcept;
  void record(Timing& timing, const Trace::Span& span) noexcept;
  const std::string& keep(std::string_view name) { return *names_.emplace(name).first; }

  WorldRef world_;
  std::unique_ptr<ThreadPool> own_pool_;
  Executor* executor_;
  /// Every name that was ever used, for the trace and for profilers to point to.
  std::set<std::string, std::less<>> names_;
  /// By serial, which is the order added. It changes under Registry::hold(), since any thread may unload a plugin.
  std::map<std::uint64_t, std::unique_ptr<System>> systems_;
  std::set<std::pair<std::string_view, std::uint64_t>> serials_by_name_;
  std::map<std::string_view, std::unique_ptr<System>> sets_;
  bool sets_marked_ = false;
  /// Those that add_state has yet to name too.
  std::list<StateMachine> machines_;
  std::vector<const StateMachine*> added_machines_;
  Periods periods_;
  std::vector<std::weak_ptr<Listener>> listeners_;
  /// Code of the copy of the library that made the schedule, because that list outlives a plugin's.
  std::shared_ptr<Listener> (*make_listener_)(WorldRef, const Component&, std::string_view) =
      [](WorldRef world, const Component& type, std::string_view name) {
        return std::make_shared<Listener>(std::move(world), type, name);
      };
  /// Likewise, because a set outlives the plugin that first named it.
  std::unique_ptr<System> (*make_set_)(Runner&, const std::string&) = [](Runner& runner, const std::string& name) {
    return std::make_unique<System>(runner, runner.world_, Stage::input, name);
  };
  /// Holds the schedule's one list of stages, to which stage_names_ and graphs_ are parallel.
  Diagnostics diagnostics_;
  std::vector<const std::string*> stage_names_;
  std::vector<StageGraph> graphs_;
  /// By the number of a stage.
  std::vector<std::size_t> stage_indices_;
  std::map<std::string_view, Stage> stages_by_name_;
  /// How many stages a tick runs. Those of changes of state follow them.
  std::size_t tick_stages_ = 0;
  /// The stages that run in fixed steps.
  std::size_t physics_first_ = 0;
  std::size_t physics_end_ = 0;
  bool built_ = false;
  Phase phase_ = Phase::idle;
  /// The part of Time that follows the wall clock, which a rollback must not rewind.
  struct FrameTime {
    float delta = 0;
    float alpha = 1;
    double remainder = 0;
  } frame_time_;
  /// The Time::tick that the last driven frame saw.
  std::uint64_t driven_tick_ = 0;
  /// When the last stage ended, or zero.
  Clock::time_point now_;
  UnloadListener unload_listener_{
      {.release = [this](const Unload& unload) { release(unload); },
       .user_of = [this](const Core& core, const Component& type) { return user_of(core, type); }}};
};

}  // namespace quire::detail
