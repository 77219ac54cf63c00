#include "lua/bindings/arguments.hpp"

#include <algorithm>

#include "core/access/ids.hpp"
#include "guest/suggestion.hpp"
#include "lua/bindings/indices.hpp"

namespace quire::detail::scripting {
namespace {

/// What the world keeps for one command, link or entity, beside the values.
constexpr std::size_t bytes_of_a_change = 64;

lua_Integer id_at(lua_State* state, int index) {
  int is_whole = 0;
  const lua_Integer id = lua_type(state, index) == LUA_TNUMBER ? lua_tointegerx(state, index, &is_whole) : 0;
  if (is_whole == 0) {
    const bool is_number = lua_type(state, index) == LUA_TNUMBER;
    raise(state, "an id is a whole number, not ",
          is_number ? luaL_tolstring(state, index, nullptr) : luaL_typename(state, index));
  }
  return id;
}

std::size_t waiting_spawns(const Script& script) {
  std::size_t count = script.turn.spawns;
  for (const ModHost::QueuedSpawns& queued : script.host.queued_spawns) count += queued.entities;
  return count;
}

void check_declared_use(lua_State* state, ComponentId component, Use use) {
  const ScriptTurn& turn = script_of(state).turn;
  if (turn.alone() || use == Use::follow_links) return;
  const bool reads = use == Use::read;
  if (reads ? turn.context->may_read(component) : turn.context->may_write(component)) return;
  raise(state, "the system \"", turn.system->name, reads ? "\" reads " : "\" writes ", component.name(),
        " without declaring it. Add it to the system's ", reads ? "read" : "write", " list");
}

}  // namespace

int return_entity(lua_State* state, Entity entity) {
  entity ? push_entity(state, entity) : lua_pushnil(state);
  return 1;
}

int return_refusal(lua_State* state, const Error& error) {
  lua_pushnil(state);
  push_string(state, error.message());
  return 2;
}

void append_to_list(lua_State* state) {
  charge(state, 2);
  lua_rawseti(state, -2, static_cast<lua_Integer>(lua_rawlen(state, -2)) + 1);
}

int return_entities(lua_State* state, std::span<const Entity> entities) {
  charge(state, 2 * entities.size());
  lua_createtable(state, static_cast<int>(entities.size()), 0);
  for (std::size_t place = 0; place < entities.size(); ++place) {
    push_entity(state, entities[place]);
    ::lua_rawseti(state, -2, static_cast<lua_Integer>(place) + 1);  // the list has the room, so this cannot fail
  }
  return 1;
}

void define_class(lua_State* state, const char* metatable, std::initializer_list<NamedFunction> methods) {
  push_new_metatable(state, metatable, {});
  lua_newtable(state);
  set_functions(state, methods);
  lua_setfield(state, -2, "__index");
  lua_pop(state, 1);
}

void check_alone_for(lua_State* state, std::string_view what) {
  const ScriptTurn& turn = script_of(state).turn;
  if (turn.alone()) return;
  raise(state, what, " needs the world to itself. Do it at the top of the script, or give the system \"",
        turn.system->name, "\" exclusive = true");
}

void check_use(lua_State* state, ComponentId component, Use use) {
  raise_unless(state, guest_view.check(component, use));
  check_declared_use(state, component, use);
}

ComponentId component_at(lua_State* state, int index, Use use) {
  if (lua_type(state, index) != LUA_TSTRING)
    raise(state, "a component is named by a string, not by ", luaL_typename(state, index));
  const std::string_view name = string_at(state, index);
  charge_bytes(state, name.size());
  auto& known = script_of(state).known_components;
  auto found = known.find(name);
  if (found == known.end()) {
    constexpr std::uint64_t cost_of_a_suggestion = 20000;
    const Result<ComponentId> id = guest_view.find(name);
    if (!id) {
      charge(state, cost_of_a_suggestion);
      raise_text(state, id.error().message());
    }
    found = known.emplace(id->name(), *id).first;
  }
  raise_unless(state, guest_view.check(found->second, use));
  return found->second;
}

ComponentId declared_component_at(lua_State* state, int index, Use use) {
  const ComponentId component = component_at(state, index, use);
  check_declared_use(state, component, use);
  return component;
}

Entity entity_at(lua_State* state, int index) {
  const lua_Integer id = id_at(state, index);
  if (id < 0 && id >= -script_of(state).provisional_ids) {
    raise(
        state, "the id ", id,
        " is provisional: only set, add, remove, despawn, relate and notify take it, and only in the run that made it. "
        "A system with exclusive = true gets real ids");
  }
  return Entity::from_bits(static_cast<std::uint64_t>(id));
}

EntityArgument entity_argument_at(lua_State* state, int index) {
  const Script& script = script_of(state);
  const std::vector<Pending>& pending = script.turn.pending;
  const lua_Integer id = id_at(state, index);
  if (id < 0 && id >= -script.provisional_ids) {
    const auto age = static_cast<std::size_t>(script.provisional_ids + id);
    if (age < pending.size()) return {{}, &pending[pending.size() - 1 - age]};
  }
  return {entity_at(state, index)};
}

int return_provisional(lua_State* state, const Pending& spawn) {
  Script& script = script_of(state);
  script.turn.pending.push_back(spawn);
  lua_pushinteger(state, -++script.provisional_ids);
  return 1;
}

Commands& defer(lua_State* state, const EntityArgument& argument) {
  ScriptTurn& turn = script_of(state).turn;
  if (argument.entity) turn.deferred.insert(argument.entity);
  return turn.context->commands();
}

void charge_change(lua_State* state) {
  Script& script = script_of(state);
  script.check_world();
  charge(state, 20 + script.watches.size() + script.indexes.size());
  charge_stored(state, 1, bytes_of_a_change);
}

void charge_bundle(lua_State* state, ComponentValues values, const Bundle* origin) {
  if (values.size() < (origin != nullptr ? 1U : 2U)) return;
  std::vector<std::uint64_t> key;
  key.reserve(values.size() + 1);
  key.push_back(origin != nullptr ? std::uint64_t{origin->key} + 1 : 0);
  for (const ComponentValue& value : values) key.push_back(value.component.component()->index);
  Script& script = script_of(state);
  if (!script.bundles.insert(std::move(key)).second) return;
  script.meter.hold(256 + (32 * (values.size() + (origin != nullptr ? origin->size() : 0))));
  check_budget(state);
}

void charge_needs(lua_State* state, ComponentValues values) {
  for (const ComponentValue& value : values) {
    if (!value.component.attributes().has_needs) continue;
    const auto [known, is_new] = script_of(state).bytes_needed.try_emplace(value.component);
    for (const ComponentId needed : is_new ? value.component.needs() : std::vector<ComponentId>()) {
      TemporaryValue made(needed.type());
      needed.construct_default(made.get());
      made.adopt();
      known->second += bytes_of_a_change + weigh(live_value(needed.type(), made.get()));
    }
    charge_stored(state, 1, known->second);
  }
}

void check_entity_budget(lua_State* state, std::size_t entities) {
  const Script& script = script_of(state);
  const std::size_t most = script.meter.budget().entities;
  if (most != 0 && script.world().size() + entities + waiting_spawns(script) > most)
    raise(state, "a mod cannot spawn once the world has ", most, " entities");
}

void check_room(lua_State* state, std::size_t entities) {
  check_entity_budget(state, entities);
  Script& script = script_of(state);
  const IdTable table(script.world().core());
  const std::size_t wanted = entities + waiting_spawns(script);
  if (wanted > script.turn.room) {
    // Counting may take as long as the count, so it looks well ahead.
    const std::size_t kept = kept_for_host(table);
    const IdTable::Count free = table.count_free(kept + (kept / 4) + (2 * wanted));
    charge(state, free.steps / 8);
    script.turn.room = free.found - std::min(free.found, kept);
  }
  if (wanted > script.turn.room) {
    raise(state, "the world has run out of entity indices for mods, which leave a quarter of its range of ",
          table.first(), " to ", table.last(), " to the host");
  }
  script.turn.alone() ? script.turn.room -= entities : script.turn.spawns += entities;
}

void check_options(lua_State* state, int table, std::initializer_list<std::string_view> known, lua_Integer listed) {
  luaL_checktype(state, table, LUA_TTABLE);
  for (lua_pushnil(state); lua_next(state, table) != 0; lua_pop(state, 1)) {
    if (lua_isinteger(state, -2) != 0 && lua_tointeger(state, -2) >= 1 && lua_tointeger(state, -2) <= listed) continue;
    if (lua_type(state, -2) != LUA_TSTRING) raise(state, "options have names, as in { ", *known.begin(), " = ... }");
    const std::string_view key = string_at(state, -2);
    if (std::ranges::find(known, key) == known.end())
      raise(state, "there is no option ", in_quotes(key), suggestion(key, std::vector(known)));
  }
}

void for_each_in_option(lua_State* state, int table, const char* option, FunctionRef<void(int)> visit) {
  constexpr lua_Integer most = 1024;
  const int value = lua_gettop(state) + 1;
  lua_pushstring(state, option);
  if (lua_rawget(state, table) == LUA_TTABLE) {
    lua_Integer entries = 0;
    for (lua_pushnil(state); lua_next(state, value) != 0; lua_pop(state, 1)) {
      if (++entries > most) raise(state, "the option ", option, " has more than ", most, " items");
    }
    for (lua_Integer at = 1; at <= entries; ++at, lua_settop(state, value)) {
      if (lua_rawgeti(state, value, at) == LUA_TNIL) raise(state, "the option ", option, " takes a list");
      visit(value + 1);
    }
  } else if (!lua_isnil(state, value)) {
    visit(value);
  }
  lua_settop(state, value - 1);
}

void read_flag(lua_State* state, int table, const char* option, bool& flag) {
  for_each_in_option(state, table, option, [&](int index) {
    if (!lua_isboolean(state, index)) raise(state, "the option ", option, " is true or false");
    flag = lua_toboolean(state, index) != 0;
  });
}

std::size_t make_value(lua_State* state, TemporaryValue& value, ComponentId component, int index) {
  if (!component.has_default()) raise_no_default(state, component.name());
  component.construct_default(value.get());
  value.adopt();
  const LiveValue live = live_value(component.type(), value.get());
  const std::size_t bytes = component.size() != 0 ? weigh(live) : 0;
  charge_stored(state, 1, bytes);
  if (index != 0) read_value(state, index, live, {.name = component.name()});
  return bytes;
}

void ScriptValues::add(lua_State* state, ComponentId component, int index) {
  TemporaryValue& value = memory_.emplace_front(component.type());
  default_bytes_ += make_value(state, value, component, index);
  values_.push_back(index != 0 ? ComponentValue::moved_from(component, value.get())
                               : ComponentValue::default_of(component));
}

void ScriptValues::add_table(lua_State* state, int table) {
  if (lua_isnoneornil(state, table)) return;
  luaL_checktype(state, table, LUA_TTABLE);
  for (lua_pushnil(state); lua_next(state, table) != 0; lua_pop(state, 1)) {
    const int value = lua_gettop(state);
    const bool bare = lua_isinteger(state, value - 1) != 0;
    const ComponentId component = declared_component_at(state, bare ? value : value - 1, Use::insert);
    if (std::ranges::count(values_, component, &ComponentValue::component) != 0)
      raise(state, "one call names ", component.name(), " twice. Name it once");
    add(state, component, bare ? 0 : value);
  }
  // Lua's order differs from run to run, and the world's order of pools and rows follows this one.
  std::ranges::sort(values_, {}, [](const ComponentValue& value) { return value.component.name(); });
  charge_bundle(state, values_);
}

}  // namespace quire::detail::scripting
