// Putting a schedule together.
#include <algorithm>
#include <cmath>

#include "schedule/runner.hpp"

namespace quire::detail {

Runner::Runner(World& world, const ScheduleOptions& chosen)
    : options(chosen), anchor_(world.core().anchor), executor_(chosen.executor) {
  if (!std::isfinite(options.fixed_step) || options.fixed_step <= 0 || options.max_steps == 0) {
    fail("ScheduleOptions needs a fixed_step and a max_steps above zero");
  }
  if (executor_ == nullptr && options.threads != 0) own_pool_ = std::make_unique<ThreadPool>(options.threads);
  if (executor_ == nullptr) executor_ = own_pool_ ? own_pool_.get() : &ThreadPool::shared();
  for (const char* name :
       {"input", "pre_physics", "physics", "post_physics", "animation", "pre_render", "render", "network_sync"}) {
    insert_stage(name, stage_names_.size());
  }
  static_cast<void>(time());
  world.core().executor = executor_;
}

Runner::~Runner() {
  if (phase_ != Phase::idle) fail("a schedule was destroyed by one of its own systems. Let the tick end first");
  if (anchor_->core != nullptr && anchor_->core->executor == executor_) anchor_->core->executor = nullptr;
  if (probe) probe->runner = nullptr;
}

void Runner::begin_edit() {
  if (phase_ != Phase::idle) fail("a schedule's systems or stages were changed during a tick. Do it between ticks");
  built_ = false;
}

std::unique_ptr<System> Runner::make_system(Stage stage, std::string_view name) {
  begin_edit();
  static_cast<void>(place_of(stage));
  return std::make_unique<System>(*this, world().core().anchor, stage, keep(name));
}

System& Runner::add(std::unique_ptr<System> system) {
  make_room(systems_);
  diagnostics_.systems_.push_back({.name = system->name, .stage = system->stage});
  system->number = systems_.size();
  return *systems_.emplace_back(std::move(system));
}

std::size_t Runner::remove(FunctionRef<bool(const System&)> doomed) {
  begin_edit();
  const std::size_t removed = std::erase_if(systems_, [&](const auto& system) { return doomed(*system); });
  std::vector<Timing>& timings = diagnostics_.systems_;
  for (std::size_t number = 0; number < systems_.size(); ++number) {
    std::swap(timings[number], timings[std::exchange(systems_[number]->number, number)]);
  }
  timings.resize(systems_.size());
  return removed;
}

std::shared_ptr<Listener> Runner::listen(const Component& type, std::string_view name) {
  if (running()) fail("Schedule::listen was called during a tick. Call it between ticks");
  if (listeners_.size() == listeners_.capacity()) {
    std::erase_if(listeners_, [](const auto& listener) { return listener.expired(); });
    make_room(listeners_, listeners_.size() + 1);  // so that the next sweep is as far off as this one was long
  }
  auto listener = std::make_shared<Listener>(world().core().anchor, type, name);
  listeners_.push_back(listener);
  return listener;
}

std::size_t Runner::place_of(Stage stage) const {
  const std::vector<Timing>& stages = diagnostics_.stages_;
  const auto found = std::ranges::find(stages, stage, &Timing::stage);
  if (found == stages.end()) {
    fail(text("this schedule has no stage number ", static_cast<std::uint32_t>(stage),
              ". Use a built-in Stage, or one that its own add_stage returned"));
  }
  return static_cast<std::size_t>(found - stages.begin());
}

Stage Runner::insert_stage(std::string_view name, std::size_t place) {
  begin_edit();
  std::vector<Timing>& stages = diagnostics_.stages_;
  if (std::ranges::find(stages, name, &Timing::name) != stages.end()) {
    fail(text("this schedule already has a stage called \"", name, "\". Choose another name"));
  }
  const auto stage = static_cast<Stage>(stages.size());
  const std::string& kept = keep(name);
  make_room(stage_names_);
  stages.insert(stages.begin() + static_cast<std::ptrdiff_t>(place), {.name = kept, .stage = stage});
  stage_names_.insert(stage_names_.begin() + static_cast<std::ptrdiff_t>(place), &kept);
  return stage;
}

Result<void> Runner::build() {
  if (built_) return {};
  Result<std::vector<std::vector<OrderedSystem>>> orders = order_systems(systems_, diagnostics_.stages_);
  if (!orders) return orders.error();
  graphs_.clear();
  for (std::vector<OrderedSystem>& order : *orders) graphs_.emplace_back(std::move(order));
  physics_first_ = place_of(Stage::pre_physics);
  physics_end_ = place_of(Stage::post_physics) + 1;
  built_ = true;
  return {};
}

Result<void> Runner::prepare() {
  const Result<void> built = build();
  return built ? world().core().systems.give_to_newcomers() : built;
}

bool Runner::steps_run(Stage stage) const {
  if (stage <= Stage::network_sync) return stage >= Stage::pre_physics && stage <= Stage::post_physics;
  return place_of(stage) > place_of(Stage::pre_physics) && place_of(stage) < place_of(Stage::post_physics);
}

void Runner::reset_diagnostics() noexcept {
  const auto reset = [](Timing& timing) { timing = {.name = std::move(timing.name), .stage = timing.stage}; };
  std::ranges::for_each(diagnostics_.stages_, reset);
  std::ranges::for_each(diagnostics_.systems_, reset);
  reset(diagnostics_.frames_);
  diagnostics_.overruns_ = diagnostics_.skipped_commands_ = 0;
  diagnostics_.dropped_events_ = diagnostics_.dropped_steps_ = 0;
}

}  // namespace quire::detail
