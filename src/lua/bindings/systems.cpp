// The world's methods on systems, events and resources.
#include <algorithm>

#include "core/types/values.hpp"
#include "guest/named_states.hpp"
#include "guest/suggestion.hpp"
#include "lua/bindings/arguments.hpp"
#include "schedule/runner.hpp"

namespace quire::detail::scripting {
namespace {

std::string_view name_at(lua_State* state, int index) {
  constexpr std::size_t longest = 255;
  if (lua_type(state, index) != LUA_TSTRING || string_at(state, index).empty() || lua_rawlen(state, index) > longest)
    raise(state, "a system's name is a string of 1 to ", longest, " bytes");
  return string_at(state, index);
}

Stage stage_at(lua_State* state, int index) {
  Schedule& schedule = script_of(state).host.schedule;
  const std::string_view name = check_string(state, index);
  if (const std::optional<Stage> stage = schedule.find_stage(name)) return *stage;
  if (const auto stage = find_stage_of_change(schedule, guest_view, name)) {
    if (!*stage) raise_text(state, stage->error().message());
    return **stage;
  }
  std::vector<std::string_view> names;
  for (const Timing& stage : schedule.diagnostics().stages()) {
    if (!schedule.runner().changes_state(stage.stage)) names.push_back(stage.name);
  }
  raise(state, "there is no stage ", in_quotes(name), suggestion(name, names));
}

void read_access(lua_State* state, int table, SystemDeclaration& system) {
  check_options(state, table,
                {"read", "write", "send", "receive", "before", "after", "in_set", "in_state", "every", "exclusive",
                 "main_thread"});
  const auto components = [&](const char* option, Use use, std::vector<ComponentId>& list) {
    for_each_in_option(state, table, option, [&](int index) {
      const ComponentId component = component_at(state, index, use);
      if (std::ranges::count(list, component) == 0) list.push_back(component);
    });
  };
  components("read", Use::read, system.reads);
  components("write", Use::write, system.writes);
  components("receive", Use::read, system.receives);
  components("send", Use::write, system.sends);
  const auto names = [&](const char* option, std::vector<std::string>& list) {
    for_each_in_option(state, table, option, [&](int index) {
      const std::string_view name = name_at(state, index);
      charge(state, list.size());
      if (std::ranges::count(list, name) == 0) script_of(state).meter.hold(64 + (2 * list.emplace_back(name).size()));
    });
  };
  names("before", system.before);
  names("after", system.after);
  names("in_set", system.sets);
  script_of(state).meter.hold(system.sets.size() * sizeof(System));  // the schedule may have to make each
  names("in_state", system.states);
  const Schedule& schedule = script_of(state).host.schedule;
  for (const std::string& name : system.states) {
    if (const auto found = find_state(schedule, guest_view, name); !found) raise_text(state, found.error().message());
  }
  for_each_in_option(state, table, "every", [&](int index) {
    system.every = lua_type(state, index) == LUA_TNUMBER ? lua_tointeger(state, index) : 0;
    if (system.every < 1) raise(state, "the option every is a whole number of ticks, 1 or more");
    if (schedule.runner().changes_state(system.stage))
      raise(state, "a system that runs when a state changes cannot run every n ticks");
  });
  read_flag(state, table, "exclusive", system.exclusive);
  read_flag(state, table, "main_thread", system.main_thread);
}

int declare_system(lua_State* state) {
  constexpr std::size_t most_systems = 512;
  Script& script = script_of(state);
  if (!script.turn.loading) raise(state, "a system can be declared only while its script loads");
  if (script.systems.size() == most_systems) raise(state, "a mod may have ", most_systems, " systems");
  SystemDeclaration system;
  system.stage = stage_at(state, 2);
  system.name = text(script.name, "/", name_at(state, 3));
  luaL_argexpected(state, lua_istable(state, 4), 4, "table of what the system reads and writes");
  read_access(state, 4, system);
  luaL_checktype(state, 5, LUA_TFUNCTION);
  lua_settop(state, 5);
  script.systems.push_back({std::move(system), luaL_ref(state, LUA_REGISTRYINDEX)});
  return 0;
}

int send_event(lua_State* state) {
  const Script& script = script_of(state);
  const ComponentId type = component_at(state, 2, Use::write);
  TemporaryValue event(type.type());
  make_value(state, event, type, lua_isnone(state, 3) ? 0 : 3);
  charge_stored(state, 1, 8);
  if (script.turn.context != nullptr && script.turn.context->send(type, event.get())) return 0;
  if (!script.turn.alone()) {
    raise(state, "the system \"", script.turn.system->name, "\" sends ", type.name(),
          " without declaring it. Add it to the system's send list");
  }
  script.host.schedule.send(type, event.get());
  return 0;
}

int read_events(lua_State* state) {
  const ScriptTurn& turn = script_of(state).turn;
  const ComponentId type = component_at(state, 2);
  const std::optional<UntypedEvents> events = turn.context != nullptr ? turn.context->read(type) : std::nullopt;
  if (!events) raise(state, "only a system that has ", type.name(), " in its receive list can read those events");
  lua_newtable(state);
  for (std::size_t index = 0; index < events->size; ++index) {
    push_copy(state, live_value(type.type(), (*events)[index]));
    append_to_list(state);
  }
  return 1;
}

int get_resource(lua_State* state) {
  const ComponentId component = declared_component_at(state, 2, Use::read);
  push_component(state, {component}, script_of(state).world().resource(component));
  return 1;
}

int put_resource(lua_State* state) {
  World& world = script_of(state).world();
  const ComponentId component = declared_component_at(state, 2, Use::set_resource);
  ScriptValues staged;
  const int given = lua_isnone(state, 3) ? 0 : 3;
  staged.add(state, component, given);
  note_replacement(state, {component}, world.resource(component), given, true);
  if (!script_of(state).turn.alone() && world.resource(component) != nullptr) {
    assign(staged.values()[0], world.resource_mut(component));
    return 0;
  }
  check_alone_for(state, "adding a resource");
  if (world.resource(component) == nullptr) script_of(state).added_resources.insert(component);
  world.set_resource(staged.values()[0]);
  return 0;
}

/// A system that uses a Res without testing it fails if the resource is missing.
void check_not_taken(lua_State* state, ComponentId resource) {
  const Script& script = script_of(state);
  if (script.added_resources.contains(resource) || script.world().resource(resource) == nullptr) return;
  for (const System* system : script.host.schedule.runner().systems_in_order()) {
    charge(state, 2);
    if (std::ranges::count(system->resources, resource, &ResourceSlot::id) != 0)
      raise(state, "the host's system \"", system->name, "\" takes ", resource.name(),
            ". Set it instead of removing it");
  }
}

int drop_resource(lua_State* state) {
  check_alone_for(state, "remove_resource");
  const ComponentId resource = component_at(state, 2, Use::write);
  check_not_taken(state, resource);
  script_of(state).turn.has_removed = true;
  return return_boolean(state, script_of(state).world().remove_resource(resource));
}

}  // namespace

void add_system_methods(lua_State* state) {
  set_functions(state, {{"system", method<declare_system>},
                        {"send", method<send_event>},
                        {"events", method<read_events>},
                        {"resource", method<get_resource>},
                        {"set_resource", method<put_resource>},
                        {"remove_resource", method<drop_resource>}});
}

}  // namespace quire::detail::scripting
