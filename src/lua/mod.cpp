#include "lua/mod.hpp"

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
  for (const ComponentId id : declared.reads) system.reads(id);
  for (const ComponentId id : declared.writes) system.writes(id);
  for (const ComponentId id : declared.sends) system.sends(id);
  for (const ComponentId id : declared.receives) system.receives(id);
  for (const std::string& other : declared.before) system.before(other);
  for (const std::string& other : declared.after) system.after(other);
  if (declared.exclusive) system.alone();
  if (declared.main_thread) system.main_thread();
  return {declared, system, current};
}

// The systems that a reload declares as before keep their places in the order, and their unread events.
void Mod::schedule_systems(Script* script) {
  const std::size_t wanted = script != nullptr ? script->systems.size() : 0;
  std::size_t kept = 0;
  for (; kept < wanted && kept < scheduled_.size(); ++kept) {
    const std::shared_ptr<Script*> current = scheduled_[kept].script.lock();
    if (!current || scheduled_[kept].declaration != script->systems[kept].declaration) break;
    *current = script;
  }
  host_.promises.clear();
  for (; scheduled_.size() > kept; scheduled_.pop_back()) {
    if (!scheduled_.back().script.expired()) host_.schedule.remove(scheduled_.back().system);
  }
  while (scheduled_.size() < wanted) scheduled_.push_back(add_system(*script, scheduled_.size()));
}

Result<void> Mod::load(ModSource source) {
  auto script = std::make_unique<Script>(host_, name_, source.budget);
  const std::string chunk_name = source.path.empty() ? name_ : shown_path(source.path);
  Result<void> loaded = script->load(source.text, chunk_name, script_ != nullptr);
  if (loaded) {
    // A name that is missing is the host's own, for a system that it may still add.
    const auto is_tangled = [](const Result<void>& built) {
      return !built && built.error().code() != ErrorCode::not_found;
    };
    const bool was_tangled = is_tangled(host_.schedule.build());
    schedule_systems(script.get());
    if (const Result<void> built = host_.schedule.build(); is_tangled(built) && !was_tangled) {
      schedule_systems(script_.get());
      loaded = Error(built.error().code(), text(chunk_name, ": ", built.error().message()));
    }
  }
  if (!loaded) {
    script->take_back_spawns();
    return loaded;
  }
  script->made_by_load = {};
  script_ = std::move(script);
  source_ = std::move(source);
  return {};
}

}  // namespace quire::detail::scripting
