#include "lua/bindings/observers.hpp"

#include <algorithm>
#include <array>
#include <new>

#include "lua/bindings/arguments.hpp"
#include "schedule/runner.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* notice_metatable = "quire.notice";
constexpr const char* observer_metatable = "quire.observer";
constexpr std::size_t bytes_of_an_observer = 512;

/// The reference to the event of the notice at index 1.
const Reference& event_of_notice(lua_State* state) {
  return *static_cast<const Reference*>(luaL_checkudata(state, 1, notice_metatable));
}

int stop_notice(lua_State* state) {
  const Reference& event = event_of_notice(state);
  raise_unless(state, guest_view.check(event.component, Use::write));
  script_of(state).observers.notice(state, event.key).stop();
  return 0;
}

int get_of_notice(lua_State* state) {
  const Reference& event = event_of_notice(state);
  const UntypedNotice& notice = script_of(state).observers.notice(state, event.key);
  const std::string_view key = check_string(state, 2);
  if (key == "origin") return return_entity(state, notice.origin);
  if (key == "current") return return_entity(state, notice.current);
  if (key == "stop") {
    lua_pushcfunction(state, guarded<stop_notice>);
  } else if (key != "event") {
    raise(state, "a notice has event, origin, current and stop, and no ", in_quotes(key));
  } else if (event.component.size() == 0) {
    lua_pushboolean(state, 1);
  } else {
    push_component(state, event, notice.event);
  }
  return 1;
}

int set_of_notice(lua_State* state) {
  const Reference& event = event_of_notice(state);
  const UntypedNotice& notice = script_of(state).observers.notice(state, event.key);
  if (check_string(state, 2) != "event") raise(state, "only the event of a notice can be changed");
  raise_unless(state, guest_view.check(event.component, Use::write));
  event.component.size() != 0 ? assign_component(state, event, notice.event, 3)
                              : ScriptValues().add(state, event.component, 3);
  return 0;
}

int connect_observer(lua_State* state) {
  Script& script = script_of(state);
  check_alone_for(state, "observe");
  const ComponentId type = component_at(state, 2);
  const bool is_for_all = lua_gettop(state) <= 3;
  const Entity entity = is_for_all ? Entity{} : entity_at(state, 3);
  lua_settop(state, is_for_all ? 3 : 4);
  luaL_checktype(state, lua_gettop(state), LUA_TFUNCTION);
  if (!is_for_all && !script.world().alive(entity) && !script.world().detached(entity))
    return return_refusal(state, {ErrorCode::not_found, "cannot observe an entity that is not alive"});
  script.observers.add(state, type, entity);
  return 1;
}

template <HookKind Kind>
int connect_hook(lua_State* state) {
  check_alone_for(state, "connecting a hook");
  const ComponentId named = component_at(state, 2);
  if (named.attributes().resource_only) raise(state, named.name(), " is a resource, and only components have hooks");
  luaL_checktype(state, 3, LUA_TFUNCTION);
  lua_settop(state, 3);
  script_of(state).observers.add_hook(state, named.component()->as_filter().id(), Kind);
  return 1;
}

int cause_of_change(lua_State* state) {
  static constexpr std::array names{"call",        "restore",     "load",   "merge",
                                    "instantiate", "replication", "detach", "attach"};
  static_assert(names.size() == static_cast<std::size_t>(Cause::attach) + 1);
  lua_pushstring(state, names[static_cast<std::size_t>(script_of(state).world().cause())]);
  return 1;
}

int disconnect_observer(lua_State* state) {
  const std::uint64_t number = *static_cast<const std::uint64_t*>(luaL_checkudata(state, 1, observer_metatable));
  check_alone_for(state, "disconnect");
  return return_boolean(state, script_of(state).observers.remove(state, number));
}

int send_notice(lua_State* state) {
  Script& script = script_of(state);
  const EntityArgument argument = entity_argument_at(state, 2);
  const ComponentId type = component_at(state, 3, Use::write);
  if (!script.turn.alone() && std::ranges::count(script.turn.system->sends, type) == 0) {
    raise(state, "the system \"", script.turn.system->name, "\" sends ", type.name(),
          " without declaring it. Add it to the system's send list");
  }
  TemporaryValue event(type.type());
  make_value(state, event, type, lua_isnone(state, 4) ? 0 : 4);
  if (!argument.exists(script.world())) return return_boolean(state, false);
  charge_change(state);
  for (Entity at = argument.entity; at; at = script.world().target<ChildOf>(at)) charge(state, 4);
  const ComponentValue value = ComponentValue::moved_from(type, event.get());
  if (!script.turn.alone()) {
    defer(state, {}).notify(argument.target(), value);
    return return_boolean(state, true);
  }
  script.rows.report_writes();
  const bool sent = script.hooked_world()->notify(argument.entity, value);
  script.check_world();
  check_budget(state);
  return return_boolean(state, sent);
}

}  // namespace

void ScriptObservers::keep(lua_State* state, Entity entity, FunctionRef<Connection(std::uint64_t)> connect) {
  if (connected_.size() >= drop_at_) drop_those_of_the_dead(state);
  charge(state, 100);
  const std::uint64_t number = ++last_number_;
  ::new (lua_newuserdatauv(state, sizeof number, 0)) std::uint64_t(number);
  luaL_setmetatable(state, observer_metatable);
  lua_insert(state, -2);
  const int function = luaL_ref(state, LUA_REGISTRYINDEX);
  connected_.emplace(number, Observer{connect(number), entity, function});
  script_of(state).meter.hold(bytes_of_an_observer);
}

void ScriptObservers::add(lua_State* state, ComponentId type, Entity entity) {
  Script& script = script_of(state);
  keep(state, entity, [&](std::uint64_t number) {
    // The world may outlive the schedule, through which a turn reaches it.
    const auto run = [&script, number, type, front = script.host.schedule.runner().front](World& /*world*/,
                                                                                          UntypedNotice& shown) {
      if (*front == nullptr) return;
      script.observers.show(script, number, {0, &shown, nullptr}, [&](lua_State* inner, std::uint64_t key) {
        ::new (lua_newuserdatauv(inner, sizeof(Reference), 0))
            Reference{.component = type, .home = Home::notice, .key = key};
        luaL_setmetatable(inner, notice_metatable);
      });
    };
    return entity ? script.world().observe(type, entity, run) : script.world().observe(type, run);
  });
}

void ScriptObservers::add_hook(lua_State* state, ComponentId component, HookKind kind) {
  Script& script = script_of(state);
  keep(state, {}, [&](std::uint64_t number) {
    const auto run = [&script, number, component, kind, front = script.host.schedule.runner().front](
                         World& /*world*/, Entity entity, const void* value) {
      if (*front == nullptr || script.observers.hooks_paused) return;
      script.observers.show(script, number, {0, nullptr, value}, [&](lua_State* inner, std::uint64_t key) {
        push_entity(inner, entity);
        if (component.size() == 0) return lua_pushboolean(inner, 1);
        // After a restore the old value is no longer on the entity.
        const Reference old{.component = component, .entity = entity, .home = Home::replaced, .key = key};
        push_component(inner, kind == HookKind::replace ? old : Reference{component, entity}, value);
      });
    };
    World& world = script.world();
    if (kind == HookKind::add) return world.on_add(component, run);
    if (kind == HookKind::replace) return world.on_replace(component, run);
    return kind == HookKind::set ? world.on_set(component, run) : world.on_remove(component, run);
  });
}

bool ScriptObservers::remove(lua_State* state, std::uint64_t number) {
  const auto found = connected_.find(number);
  if (found == connected_.end()) return false;
  luaL_unref(state, LUA_REGISTRYINDEX, found->second.function);
  connected_.erase(found);
  script_of(state).meter.release(bytes_of_an_observer);
  return true;
}

void ScriptObservers::drop_those_of_the_dead(lua_State* state) {
  const World& world = script_of(state).world();
  for (auto next = connected_.begin(); next != connected_.end();) {
    const auto& [number, observer] = *next++;
    if (observer.entity && !world.alive(observer.entity) && !world.detached(observer.entity)) remove(state, number);
  }
  drop_at_ = std::max(drop_at_, 2 * connected_.size());
}

const ScriptObservers::Shown* ScriptObservers::find_shown(lua_State* state, std::uint64_t number) const {
  charge(state, 4);
  const auto found = std::ranges::find(shown_, number, &Shown::number);
  return found != shown_.end() ? &*found : nullptr;
}

UntypedNotice& ScriptObservers::notice(lua_State* state, std::uint64_t number) const {
  if (const Shown* shown = find_shown(state, number)) return *shown->notice;
  raise(state, "a notice was used after its observer returned. Keep a world:copy of its event");
}

const void* ScriptObservers::old_value(lua_State* state, std::uint64_t number) const {
  if (const Shown* shown = find_shown(state, number)) return shown->old_value;
  raise(state, "an old value was used after its on_replace hook returned. Keep a world:copy of it");
}

void ScriptObservers::show(Script& script, std::uint64_t observer, Shown shown,
                           FunctionRef<void(lua_State*, std::uint64_t)> push_arguments) {
  shown.number = ++last_number_;
  shown_.push_back(shown);
  const OnExit done([this] { shown_.pop_back(); });
  script.observe([&](lua_State* state) {
    charge(state, 20);
    lua_rawgeti(state, LUA_REGISTRYINDEX, connected_.at(observer).function);
    push_arguments(state, shown.number);
    ::lua_call(state, lua_gettop(state) - 1, 0);
  });
}

void add_observer_methods(lua_State* state) {
  set_functions(state, {{"observe", method<connect_observer>},
                        {"notify", method<send_notice>},
                        {"on_add", method<connect_hook<HookKind::add>>},
                        {"on_replace", method<connect_hook<HookKind::replace>>},
                        {"on_set", method<connect_hook<HookKind::set>>},
                        {"on_remove", method<connect_hook<HookKind::remove>>},
                        {"cause", method<cause_of_change>}});
  define_class(state, observer_metatable, {{"disconnect", guarded<disconnect_observer>}});
  push_new_metatable(state, notice_metatable,
                     {{"__index", guarded<get_of_notice>}, {"__newindex", guarded<set_of_notice>}});
  lua_pop(state, 1);
}

}  // namespace quire::detail::scripting
