#include "lua/bindings/mod.hpp"

#include <algorithm>

#include "guest/named_states.hpp"
#include "schedule/runner.hpp"

namespace quire::detail::scripting {
namespace {

/// Every Lua system writes this, so that no two run at once.
struct LuaStates {};

}  // namespace

Mod::Scheduled Mod::add_system(Script& script, std::size_t number) {
  const SystemDeclaration& declared = script.systems[number].declaration;
  const auto current = std::make_shared<Script*>(&script);
  const SystemBuilder system = host_.schedule.add(declared.stage, declared.name,
                                                  [current, number](SystemContext& context, Res<const Time>& time) {
                                                    (*current)->run_system(number, context, time ? *time : Time{});
                                                  });
  system.writes<LuaStates>().ignore_missing();
  for (const ComponentId id : declared.reads) {
    system.reads(id);
    if (const ComponentId links = link_access_for(id)) system.reads(links);
  }
  for (const ComponentId id : declared.writes) {
    system.writes(id);
    if (const ComponentId links = link_access_for(id)) system.writes(links);
  }
  for (const ComponentId id : declared.sends) system.sends(id);
  for (const ComponentId id : declared.receives) system.receives(id);
  for (const std::string& other : declared.before) system.before(other);
  for (const std::string& other : declared.after) system.after(other);
  for (const std::string& set : declared.sets) system.in_set(set);
  for (const std::string& name : declared.states) {
    // The plugin that has the enum may have gone since the script named it.
    const Result<StateValue> state = find_state(host_.schedule, View::of_guest(), name);
    state ? system.in_state_value(*state) : system.run_if([] { return false; });
  }
  if (declared.every != 1) system.every(declared.every);
  if (declared.exclusive) system.alone();
  if (declared.main_thread) system.main_thread();
  System& added = host_.schedule.runner().newest();
  added.apply_commands = [current, number](Commands& commands) { (*current)->apply_commands(number, commands); };
  return {declared, system, &added, current};
}

void Mod::set_ordered(bool ordered) {
  host_.schedule.runner().begin_edit();
  for (const Scheduled& own : scheduled_) {
    if (own.script.expired()) continue;
    own.system->before = ordered ? own.declaration.before : std::vector<std::string>();
    own.system->after = ordered ? own.declaration.after : std::vector<std::string>();
    own.system->sets.clear();
    if (!ordered) continue;
    for (const std::string& set : own.declaration.sets) own.builder.in_set(set);
  }
}

Result<void> Mod::check_not_needed(const Script* next) const {
  std::unordered_set<std::string_view> going;
  for (const Scheduled& own : scheduled_) going.insert(own.declaration.name);
  for (std::size_t number = 0; next != nullptr && number < next->systems.size(); ++number)
    going.erase(next->systems[number].declaration.name);
  const std::vector<System*> systems = host_.schedule.runner().systems_in_order();
  for (const System* system : systems) {
    if (!system->apply_commands) going.erase(system->name);  // the host may have one of the same name
  }
  for (const System* system : systems) {
    for (const std::vector<std::string>* names : {&system->before, &system->after}) {
      const auto needed = std::ranges::find_if(*names, [&](const std::string& name) { return going.contains(name); });
      if (system->ignores_missing || needed == names->end()) continue;
      return Error(ErrorCode::busy, text("the system \"", system->name, "\" is ordered against \"", *needed,
                                         "\", which would go. Give it ignore_missing(), or remove it first"));
    }
  }
  return {};
}

// The systems that a reload declares as before keep their places in the order, and their unread events.
void Mod::schedule_systems(Script* script) {
  const std::size_t wanted = script != nullptr ? script->systems.size() : 0;
  std::size_t kept = 0;
  for (; kept < wanted && kept < scheduled_.size(); ++kept) {
    const std::shared_ptr<Script*> current = scheduled_[kept].script.lock();
    const SystemDeclaration& declared = script->systems[kept].declaration;
    if (!current || scheduled_[kept].declaration != declared) break;
    // set_ordered may have taken its order back.
    if (scheduled_[kept].system->before != declared.before || scheduled_[kept].system->after != declared.after) break;
    if (scheduled_[kept].system->sets.size() != declared.sets.size()) break;
    *current = script;
  }
  host_.queued_spawns.clear();
  for (; scheduled_.size() > kept; scheduled_.pop_back()) {
    if (!scheduled_.back().script.expired()) host_.schedule.remove(scheduled_.back().builder);
  }
  while (scheduled_.size() < wanted) scheduled_.push_back(add_system(*script, scheduled_.size()));
}

Result<void> Mod::load(ModSource source) {
  auto script = std::make_unique<Script>(host_, name_, source.budget);
  const std::string chunk_name = source.path.empty() ? name_ : shown_path(source.path);
  if (script_) script_->observers.hooks_paused = true;
  const OnExit resume([this] {
    if (script_) script_->observers.hooks_paused = false;
  });
  Result<void> loaded = script->load(source.text, chunk_name, script_ != nullptr);
  if (loaded) loaded = check_not_needed(script.get());
  if (loaded) {
    // The host may still add a system whose name is missing, or mend a cycle of its own.
    const auto check = [&] {
      const Result<void> sorted = host_.schedule.check_cycles();
      const Result<void> built = sorted ? host_.schedule.build() : sorted;
      return !built && built.error().code() != ErrorCode::not_found ? built : Result<void>();
    };
    const bool was_sound = static_cast<bool>(host_.schedule.check_cycles());
    schedule_systems(script.get());
    if (const Result<void> checked = check(); !checked && was_sound) {
      schedule_systems(script_.get());
      if (script_ && script_->failure) set_ordered(false);
      loaded = Error(checked.error().code(), text(chunk_name, ": ", checked.error().message()));
    }
  }
  if (!loaded) {
    script->take_back_load();
    return loaded;
  }
  script->made_by_load = {};
  script_ = std::move(script);
  source_ = std::move(source);
  return {};
}

}  // namespace quire::detail::scripting
