#pragma once

#include <cstddef>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <cstdint>
#include "quire/schedule/detail/index_arguments.hpp"
#include "quire/schedule/diagnostics.hpp"
#include "quire/schedule/executor.hpp"
#include "quire/schedule/link_lookup.hpp"
#include "quire/schedule/set_builder.hpp"
#include "quire/schedule/stage.hpp"
#include "quire/schedule/state.hpp"
#include "quire/schedule/system_builder.hpp"
#include "quire/schedule/system_context.hpp"
#include "quire/schedule/time.hpp"

namespace quire {

struct ScheduleOptions {
  /// Starts a pool of this many threads, counting the caller. 0 uses ThreadPool::shared().
  std::size_t threads = 0;
  /// Used in place of `threads`. It must outlive the schedule.
  Executor* executor = nullptr;
  /// The seconds of one step of the physics stages, in frame and step.
  float fixed_step = 1.0f / 60;
  /// The most steps that one frame runs. Time beyond them is dropped, so that a slow frame cannot snowball.
  std::size_t max_steps = 8;
  /// A tick or frame that takes longer counts as an overrun. 0 counts none.
  double frame_budget_ms = 0;
  /// How many unread events a reader keeps after a turn in which it did not read.
  std::size_t event_backlog = 65536;
  /// What each call of World::maintain may move.
  std::size_t maintain_rows = SIZE_MAX;
};

/// Runs systems on a world, several at once where their access allows. The result is always that of running each
/// stage's systems one by one, in the order added, adjusted by before and after.
///
/// A schedule follows its world when that moves, and may be destroyed after it. One thread at a time may call it.
class Schedule {
 public:
  /// Gives the world a Time if it has none. Options out of range are a failure.
  explicit Schedule(World& world, const ScheduleOptions& options = {});
  Schedule(Schedule&& other) noexcept;
  Schedule& operator=(Schedule&& other) noexcept;
  ~Schedule();

  // Systems and stages. Changing these during a tick is a failure.

  /// Adds a function or lambda, whose parameters say what it uses. Systems may share a name.
  template <class F>
  SystemBuilder add(Stage stage, std::string_view name, F system) {
    return add_system(stage, name, nullptr, [&](const detail::SystemSetup& setup) {
      return detail::bind_function<false>(std::move(system), setup);
    });
  }
  /// Adds a system whose access is chosen at run time. A parameter `UntypedQuery&` is `world.query(access)`.
  template <class F>
  SystemBuilder add(Stage stage, std::string_view name, const AccessDescriptor& access, F system) {
    return add_system(stage, name, &access, [&](const detail::SystemSetup& setup) {
      return detail::bind_function<false>(std::move(system), setup);
    });
  }
  /// Removes the systems of that name, and returns how many there were.
  std::size_t remove(std::string_view name);
  /// Removes that one system, whatever shares its name. False if this schedule does not have it.
  bool remove(const SystemBuilder& system);
  /// True during a tick, a frame or a step.
  [[nodiscard]] bool running() const;

  /// The set of that name, which systems join with in_set, before this call or after it.
  SetBuilder set(std::string_view name);

  /// Gives the world the resource State<E>, unless it has one, as after a load. The first tick or step enters it.
  template <class E>
  void add_state(E initial) {
    add_state_value(detail::state_value(initial));
  }
  /// Adds a system that runs once each time that the state is entered, at the start of a tick or step.
  template <class E, class F>
  SystemBuilder on_enter(E state, std::string_view name, F system) {
    return add(stage_of_change(detail::state_value(state), true), name, std::move(system));
  }
  /// Adds a system that runs once each time that the state is left, before its During entities are despawned.
  template <class E, class F>
  SystemBuilder on_exit(E state, std::string_view name, F system) {
    return add(stage_of_change(detail::state_value(state), false), name, std::move(system));
  }

  /// Inserts a stage right after or before another. One that lies between two physics stages runs in the fixed steps.
  Stage add_stage(std::string_view name, Stage after);
  Stage add_stage_before(std::string_view name, Stage before);
  /// A built-in stage by the name of its enumerator, or an added one.
  [[nodiscard]] std::optional<Stage> find_stage(std::string_view name) const;

  /// Works out the order now. An error, with the names, if before or after names no system or set or makes a cycle, if
  /// a set and a system have one name, if a state is used and was never added, or if a system that was added after a
  /// load cannot take the Local values that the file has for it.
  /// The calls that run systems do this themselves first, and fail on such an error.
  Result<void> build();
  /// Only build's checks for a cycle and for a set named as a system, for a schedule that is still being put together.
  Result<void> check_cycles() const;

  // Running. If a system throws, the rest of its stage still runs and its commands are applied; then the exception of
  // the first such system passes through.

  /// Publishes events, changes states, runs each stage and applies its commands, and calls maintain(). `dt` is in
  /// seconds.
  void tick(float dt);
  /// A tick whose physics stages run in as many fixed steps as are due. Returns how many that was.
  std::size_t frame(float real_dt);
  /// One fixed step, paused or not: publishes events, changes states, runs the physics stages, and calls maintain().
  /// A system that takes a World& may call it too, from outside those stages.
  void step();

  /// While paused, tick and frame leave out the physics stages.
  void pause(bool paused = true);
  void resume() { pause(false); }
  [[nodiscard]] bool paused() const;

  /// Sends an event from outside the systems: between ticks, from a hook, or from a system that takes a World&.
  template <class T>
  void send(T event) {
    send(ComponentId::of<T>(), std::addressof(event));
  }
  /// Moves from `event`.
  void send(ComponentId type, void* event);
  /// Reads events from outside the systems. It lags, and keeps only `event_backlog`, when it lets a whole tick pass.
  /// A file keeps its place by `name`. Calling this during a tick is a failure.
  [[nodiscard]] EventListener listen(ComponentId type, std::string_view name = "listener");

  [[nodiscard]] World& world() const;
  [[nodiscard]] const ScheduleOptions& options() const;
  [[nodiscard]] Executor& executor() const;

  // Looking inside

  [[nodiscard]] const Diagnostics& diagnostics() const;
  void reset_diagnostics();

  /// Starts recording when each frame, stage and system runs, and on which thread. It keeps the last `spans` of them.
  void start_trace(std::size_t spans = 1 << 18);
  /// What was recorded stays.
  void stop_trace();
  /// The record, in the JSON trace format that Perfetto and Chrome open.
  [[nodiscard]] std::string trace() const;
  /// `path` is UTF-8.
  Result<void> write_trace(std::string_view path) const;

  /// Which systems wait for which, in Graphviz's language. Each edge names what is behind it. Errors are build's.
  [[nodiscard]] Result<std::string> graphviz();

  /// For the library's own use.
  [[nodiscard]] detail::Runner& runner() const;

 private:
  SystemBuilder add_system(Stage stage, std::string_view name, const AccessDescriptor* access,
                           detail::BindFunction bind);
  void add_state_value(const detail::StateValue& initial);
  Stage stage_of_change(const detail::StateValue& state, bool enters);

  std::unique_ptr<detail::Runner> runner_;
};

}  // namespace quire
