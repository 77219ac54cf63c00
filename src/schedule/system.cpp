// A system, and the compiled halves of its parameters and its builder.
#include "schedule/system.hpp"

#include <algorithm>

#include "core/access/blocks.hpp"
#include "core/access/events.hpp"
#include "core/access/system_state.hpp"
#include "core/access/world_ref.hpp"
#include "core/base/support.hpp"
#include "core/types/values.hpp"
#include "schedule/runner.hpp"

namespace quire {
namespace detail {

System::~System() {
  if (!world_ref) return;
  for (const EventCursor& cursor : readers) cursor.channel->remove_reader(cursor.reader);
}

bool System::run(Core& core, Clock::time_point& now, std::optional<float> delta) noexcept {
  started = now != Clock::time_point{} ? now : Clock::now();
  // One that runs alone may remove or replace a resource, and so looks it up at each use.
  for (ResourceSlot* slot : resources) slot->value = runs_alone ? nullptr : find_resource(core, *slot->id.component());
  ran = false;
  bool result = false;
  std::optional<float> ordinary_delta;
  const RunningSystem running(core, *state);
  thrown.run([&] {
    if (delta && reaches_real_time()) {
      ordinary_delta = runner.exchange_delta(*delta);
    } else if (delta) {
      show_copy_of_time(*delta);
    }
    for (const auto& condition : conditions) {
      if (!condition->call()) return;
    }
    ran = true;
    result = body->call();
  });
  if (ordinary_delta) runner.exchange_delta(*ordinary_delta);
  now = ended = Clock::now();
  thread = std::this_thread::get_id();
  return result;
}

void System::show_copy_of_time(float delta) {
  for (ResourceSlot* slot : resources) {
    if (slot->id != ComponentId::of<Time>() || slot->value == nullptr) continue;
    own_time_ = *static_cast<const Time*>(slot->value);
    own_time_.delta = delta;
    slot->value = &own_time_;
  }
}

bool System::reaches_real_time() const {
  const ComponentId time = ComponentId::of<Time>();
  // Unlike a Res, the builder's reads covers entities too.
  return runs_alone || access.allows(time, Access::Domain::resource, true) ||
         access.allows(time, Access::Domain::entities, false);
}

bool System::is_in_state(const Core& core) const noexcept {
  return std::ranges::all_of(states, [&](const StateTest& named) {
    return std::ranges::any_of(states, [&](const StateTest& test) {
      return test.machine == named.machine && test.machine->is_in(core, test.bits);
    });
  });
}

void System::flush_events(const EventChannel* only) const {
  for (const auto& writer : writers) {
    const bool due = writer->outbox.events.size() != 0 && (only == nullptr || writer->channel == only);
    if (due) writer->channel->sent.take_all(writer->outbox.events);
  }
}

EventOutbox* System::outbox_of(ComponentId event) const noexcept {
  for (const auto& writer : writers) {
    if (writer->untyped && writer->channel->type->id() == event) return &writer->outbox;
  }
  return nullptr;
}

const EventCursor* System::inbox_of(ComponentId event) const noexcept {
  for (const EventCursor& reader : readers) {
    if (reader.untyped && reader.channel->type->id() == event) return &reader;
  }
  return nullptr;
}

bool System::names_only_captured_state(const Component& type) const noexcept {
  return std::ranges::count(captured, &type) != 0 && !type.described && !has_used(world_ref.core(), type);
}

bool System::runs_code_of(const Module& module) const noexcept {
  const auto is_there = [&](const std::unique_ptr<SystemFunction>& part) {
    return module.holds(part->function()) || module.holds(part->binder());
  };
  return is_there(body) || std::ranges::any_of(conditions, is_there);
}

bool System::uses(const Component& type) const {
  return access.allows(type.id(), Access::Domain::entities, false) ||
         access.allows(type.id(), Access::Domain::resource, false) ||
         access.allows(type.id(), Access::Domain::events, false) ||
         std::ranges::any_of(readers, [&](const EventCursor& cursor) { return cursor.channel->type == &type; });
}

bool System::simulates() const {
  if (told_to_simulate) return *told_to_simulate;
  if (condition_of != nullptr) {
    runner.mark_simulating_sets();
    return condition_of->told_to_simulate.value_or(condition_of->has_simulating_member);
  }
  if (runner.steps_run(stage)) return true;
  if (stage == Stage::pre_render || stage == Stage::render || stage == Stage::network_sync) return false;
  const auto sends_held = [](const auto& source) { return !source->channel->type->attributes.external; };
  if (runs_alone || !commands.empty() || std::ranges::any_of(writers, sends_held)) return true;
  return access.writes_any([&](const Component& type, Access::Domain domain) {
    const bool external = domain == Access::Domain::resource ? is_external_resource(type) : type.attributes.external;
    return !external && !names_only_captured_state(type);
  });
}

bool System::declares_write(FunctionRef<bool(const Component&)> of) const {
  return access.writes_any(
      [&](const Component& type, Access::Domain /*domain*/) { return !names_only_captured_state(type) && of(type); });
}

bool System::has_commands() const noexcept {
  return std::ranges::any_of(commands, [](const Commands* buffer) { return !buffer->empty() && !buffer->applying(); });
}

bool System::is_due_after(const SystemState& running) const noexcept {
  // Only a System runs as a RunningSystem.
  const auto* other = static_cast<const System*>(running.role);
  return runner.is_changing_states() && other != nullptr && &other->runner == &runner && other->stage == stage &&
         !is_set() && condition_of == nullptr && place > other->place;
}

void System::drop_commands() noexcept {
  for (Commands* buffer : commands) {
    if (!buffer->applying()) buffer->clear();
  }
}

void System::for_each_resource(FunctionRef<void(const Component&)> visit) const {
  for (const ResourceSlot* slot : resources) visit(*slot->id.component());
}

World& world_of(const WorldRef& world) { return *world; }

void* ResourceSlot::find() const { return find_resource(system->world_ref.core(), *id.component()); }

void* ResourceSlot::require() const {
  void* found = find();
  if (found == nullptr) {
    fail(text("the system \"", system->name, "\" uses the resource ", id.name(),
              ", which the world does not have. Call set_resource first, or test the Res before using it"));
  }
  return found;
}

UntypedEvents EventCursor::take_published() const {
  const std::size_t end = channel->published.size();
  const std::size_t stride = channel->type->type->size;
  if (channel->readers[reader].cursor >= end) return {nullptr, 0, stride};
  const std::size_t first = std::exchange(channel->readers[reader].cursor, end);
  return {channel->published.at(first), end - first, stride};
}

UntypedEvents EventCursor::take_sent() const {
  const std::size_t published = channel->published.size();
  const std::size_t first =
      std::exchange(channel->readers[reader].cursor, published + channel->sent.size()) - published;
  return {channel->sent.at(first), channel->sent.size() - first, channel->type->type->size};
}

std::size_t EventCursor::unread() const noexcept {
  const std::size_t end = channel->published.size() + (same_tick ? channel->sent.size() : 0);
  return end - std::min(channel->readers[reader].cursor, end);
}

World& SystemSetup::world() const { return *system_->world_ref; }
const WorldRef& SystemSetup::world_ref() const noexcept { return system_->world_ref; }
const char* SystemSetup::name() const noexcept { return system_->name.c_str(); }
void SystemSetup::use_query(std::span<const Term> terms) const { system_->access.add_query(terms); }
void SystemSetup::use_world() const { system_->runs_alone = true; }
void SystemSetup::attach(Commands& commands) const { system_->commands.push_back(&commands); }

void SystemSetup::attach(const LocalSlot& slot) const { system_->state->locals.push_back(slot); }
void SystemSetup::attach(const UntypedWatch& watch) const { system_->state->watches.push_back(watch.watcher()); }

void SystemSetup::attach(const QueryHandle& query) const {
  if (!query.reads_changes() || !system_->world_ref.is(query.core())) return;
  system_->state->readers.push_back(query.shared_state());
}

void SystemSetup::use_values(ComponentId id, bool writes, bool resource) const {
  system_->access.add(id, Access::Domain::entities, writes);
  if (resource) system_->access.add(id, Access::Domain::resource, writes);
}

void SystemSetup::attach(ResourceSlot& slot) const {
  slot.system = system_;
  system_->resources.push_back(&slot);
  system_->access.add(slot.id, Access::Domain::resource, slot.writes);
}

// A writer fills only its own outbox. A SameTick reader empties the outboxes of earlier systems into the channel, so it
// is the one that counts as writing.
EventOutbox& SystemSetup::add_outbox(ComponentId event) const {
  auto writer = std::make_unique<EventSource>(EventSource{&event_channel(world().core(), component_of(event))});
  system_->access.add(event, Access::Domain::events, false);
  return system_->writers.emplace_back(std::move(writer))->outbox;
}

void SystemSetup::attach(ComponentId event, EventCursor& cursor) const {
  cursor.channel = &(cursor.confirmed ? confirmed_channel : event_channel)(world().core(), component_of(event));
  make_room(system_->readers);
  cursor.reader = cursor.channel->add_reader(system_->name, system_);
  system_->readers.push_back(cursor);
  if (cursor.same_tick) system_->access.add(event, Access::Domain::events, true);
}

const AccessDescriptor& SystemSetup::descriptor() const {
  if (!system_->descriptor) {
    fail(text("the system \"", system_->name, "\" takes an UntypedQuery. Give Schedule::add its AccessDescriptor"));
  }
  return *system_->descriptor;
}

}  // namespace detail

SystemBuilder::SystemBuilder(detail::System& system) noexcept : system_(&system), serial_(system.state->serial) {}

detail::System& SystemBuilder::edit() const {
  system_->runner.begin_edit();
  return *system_;
}

SystemBuilder SystemBuilder::before(std::string_view name) const {
  edit().before.emplace_back(name);
  return *this;
}

SystemBuilder SystemBuilder::after(std::string_view name) const {
  edit().after.emplace_back(name);
  return *this;
}

SystemBuilder SystemBuilder::in_set(std::string_view name) const {
  detail::System& system = edit();
  detail::System* set = &system.runner.set(name);
  if (std::ranges::count(system.sets, set) == 0) system.sets.push_back(set);
  return *this;
}

SystemBuilder SystemBuilder::in_state_value(const detail::StateValue& state) const {
  detail::System& system = edit();
  system.states.push_back({&system.runner.machine_of(state.type), state.bits});
  return *this;
}

SystemBuilder SystemBuilder::every(std::int64_t ticks) const {
  detail::System& system = edit();
  if (ticks < 1) {
    detail::fail(detail::text(system.is_set() ? "the set \"" : "the system \"", system.name, "\" was given every(",
                              ticks, "). Give it a number of ticks that is 1 or more"));
  }
  if (system.runner.changes_state(system.stage)) {
    detail::fail(
        detail::text("the system \"", system.name,
                     "\" runs when a state changes, so it cannot run every n ticks. Add it to a stage instead"));
  }
  system.every = static_cast<std::uint64_t>(ticks);
  return *this;
}

SystemBuilder SystemBuilder::main_thread() const {
  edit().main_thread = true;
  return *this;
}

SystemBuilder SystemBuilder::ignore_missing() const {
  edit().ignores_missing = true;
  return *this;
}

SystemBuilder SystemBuilder::simulates() const {
  edit().told_to_simulate = true;
  return *this;
}

SystemBuilder SystemBuilder::presents() const {
  edit().told_to_simulate = false;
  return *this;
}

SystemBuilder SystemBuilder::alone() const {
  setup().use_world();
  return *this;
}

SystemBuilder SystemBuilder::sends(ComponentId event) const {
  if (edit().outbox_of(event) != nullptr) return *this;
  static_cast<void>(setup().add_outbox(event));
  system_->writers.back()->untyped = true;
  return *this;
}

SystemBuilder SystemBuilder::receives(ComponentId event) const {
  detail::EventCursor cursor{.untyped = true};
  if (edit().inbox_of(event) == nullptr) setup().attach(event, cursor);
  return *this;
}

SystemBuilder SystemBuilder::reads(ComponentId id) const {
  setup().use_values(id, false, true);
  return *this;
}

SystemBuilder SystemBuilder::writes(ComponentId id) const {
  edit().captured.push_back(&detail::component_of(id));
  setup().use_values(id, true, true);
  return *this;
}

SystemBuilder SystemBuilder::uses(const AccessDescriptor& access) const {
  setup().use_query(access.terms());
  return *this;
}

SystemBuilder SystemBuilder::add_condition(std::unique_ptr<detail::SystemFunction> condition) const {
  const auto hold = detail::process().registry.hold();
  edit().conditions.push_back(std::move(condition));
  return *this;
}

}  // namespace quire
