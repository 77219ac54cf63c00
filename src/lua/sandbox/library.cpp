#include "lua/sandbox/library.hpp"

#include <array>
#include <bit>

#include "lua/sandbox/weak_keys.hpp"

namespace quire::detail::scripting {
namespace {

int load_text(lua_State* state) {
  std::string_view source;
  const char* name = lua_isnoneornil(state, 2) ? "=(load)" : luaL_checkstring(state, 2);
  const bool has_environment = !lua_isnone(state, 4);
  lua_settop(state, 4);
  if (lua_isfunction(state, 1)) {
    luaL_Buffer pieces;
    ::luaL_buffinit(state, &pieces);
    for (;;) {
      charge(state, 8);
      lua_pushvalue(state, 1);
      ::lua_call(state, 0, 1);
      if (lua_isnil(state, -1) || check_string(state, -1).empty()) break;
      ::luaL_addvalue(&pieces);
    }
    lua_pop(state, 1);
    ::luaL_pushresult(&pieces);
    source = string_at(state, -1);
  } else {
    source = check_string(state, 1);
  }
  if (compile(state, source, name) != LUA_OK) {
    luaL_pushfail(state);
    lua_insert(state, -2);
    return 2;
  }
  if (has_environment) {
    lua_pushvalue(state, 4);
    lua_setupvalue(state, -2, 1);
  }
  return 1;
}

/// A table in the registry, with weak keys, from each table whose metatable was ever changed to its metatable. Up to
/// 5.4.8, the collector may free the new metatable of a weak table that it has visited, unless something else holds it.
constexpr const char* changed_metatables = "quire.changed_metatables";

/// For setmetatable. Lua 5.4 follows a chain of __call in one instruction, at a cost of the square of its length.
void check_call_chain(lua_State* state) {
  constexpr int longest = 15;
  const int top = lua_gettop(state);
  lua_pushliteral(state, "__call");
  int type = lua_rawget(state, 2);
  for (int length = 1; type == LUA_TTABLE; ++length) {
    if (length == longest || lua_rawequal(state, 1, -1) != 0)
      raise(state, "a chain of __call must reach a function within ", longest, " steps");
    type = luaL_getmetafield(state, -1, "__call");
    if (type != LUA_TNIL) lua_remove(state, -2);
  }
  lua_settop(state, top);
}

int set_metatable(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  // Lua counts no instructions in a finalizer, and only a __gc that is there at this moment makes one.
  if (lua_istable(state, 2)) {
    lua_pushliteral(state, "__gc");
    if (lua_rawget(state, 2) != LUA_TNIL) raise(state, "a mod cannot use __gc. Use __close");
    lua_pop(state, 1);
    check_call_chain(state);
    note_weak_keys(state, 1, 2);
  }
  const bool had_one = lua_getmetatable(state, 1) != 0;
  if (had_one) lua_pop(state, 1);
  call_original(state);
  lua_getfield(state, LUA_REGISTRYINDEX, changed_metatables);
  lua_pushvalue(state, 1);
  if (lua_rawget(state, 2) != LUA_TNIL || had_one) {
    lua_pushvalue(state, 1);
    if (lua_getmetatable(state, 1) == 0) lua_pushboolean(state, 1);
    lua_rawset(state, 2);
  }
  lua_settop(state, 1);
  return 1;
}

void replace_set_metatable(lua_State* state) {
  wrap_function(state, "setmetatable", native<set_metatable>);
  push_weak_table(state);
  lua_setfield(state, LUA_REGISTRYINDEX, changed_metatables);
}

int collect_garbage(lua_State* state) {
  static constexpr std::array<const char*, 4> options{"count", "collect", "step", nullptr};
  const Meter& meter = sandbox_of(state).meter;
  if (::luaL_checkoption(state, 1, "collect", options.data()) == 0) {
    lua_pushnumber(state, static_cast<double>(meter.memory()) / 1024);
    return 1;
  }
  charge_bytes(state, meter.memory());
  collect_all(state);
  lua_pushboolean(state, 1);
  return 1;
}

/// With no argument, Lua's own would read the clock. The upvalues are that function and the mod's seed.
int seed_random(lua_State* state) {
  if (lua_isnone(state, 1)) lua_pushvalue(state, lua_upvalueindex(2));
  lua_pushvalue(state, lua_upvalueindex(1));
  lua_insert(state, 1);
  ::lua_call(state, lua_gettop(state) - 1, LUA_MULTRET);
  return lua_gettop(state);
}

/// For a function that scans its arguments.
int metered_by_arguments(lua_State* state) {
  for (int index = lua_gettop(state); index > 0; --index)
    charge_bytes(state, lua_type(state, index) == LUA_TSTRING ? lua_rawlen(state, index) : 0);
  const int results = call_original(state);
  note_built_string(state);
  return results;
}

int metered_by_results(lua_State* state) {
  const int results = call_original(state);
  charge(state, static_cast<std::uint64_t>(results));
  return results;
}

/// Repeating nothing allocates nothing, and would still take a step each time.
int repeat_string(lua_State* state) {
  const bool empty = check_string(state, 1).empty() && (lua_isnoneornil(state, 3) || check_string(state, 3).empty());
  const lua_Integer count = luaL_checkinteger(state, 2);
  if (empty) {
    lua_pushliteral(state, "");
    return 1;
  }
  check_budget(state);
  const int results = call_original(state);
  note_built_string(state);
  charge(state, static_cast<std::uint64_t>(std::max<lua_Integer>(count, 0)) / 2);
  return results;
}

/// Before 5.4.5, utf8.codes passes over stray continuation bytes in silence.
void check_character_start(lua_State* state, std::string_view subject, std::size_t at) {
  if (at < subject.size() && std::countl_one(static_cast<unsigned char>(subject[at])) == 1)
    raise(state, "invalid UTF-8 code");
}

int next_code(lua_State* state) {
  const std::string_view subject = check_string(state, 1);
  if (call_original(state) == 0) return 0;
  const auto at = static_cast<std::size_t>(lua_tointeger(state, -2)) - 1;
  const int length = std::max(std::countl_one(static_cast<unsigned char>(subject[at])), 1);
  check_character_start(state, subject, at + static_cast<std::size_t>(length));
  return 2;
}

int each_code(lua_State* state) {
  check_character_start(state, check_string(state, 1), 0);
  const int results = call_original(state);
  lua_pushvalue(state, -results);
  lua_pushcclosure(state, native<next_code>, 1);
  lua_replace(state, -results - 1);
  return results;
}

void remove_fields(lua_State* state, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    lua_pushnil(state);
    lua_setfield(state, -2, name);
  }
}

}  // namespace

void wrap_function(lua_State* state, const char* name, NativeFunction wrapper) {
  lua_getfield(state, -1, name);
  lua_pushcclosure(state, wrapper, 1);
  lua_setfield(state, -2, name);
}

void open_library(lua_State* state, std::uint64_t seed) {
  const int top = lua_gettop(state);
  ::luaL_requiref(state, LUA_GNAME, &luaopen_base, 1);
  remove_fields(state, {"dofile", "loadfile", "print", "warn"});
  set_functions(state, {{"load", guarded<load_text>}, {"collectgarbage", native<collect_garbage>}});
  replace_set_metatable(state);
  wrap_function(state, "tonumber", native<metered_by_arguments>);
  replace_protected_calls(state);
  replace_pairs(state);

  ::luaL_requiref(state, LUA_COLIBNAME, &luaopen_coroutine, 1);
  replace_coroutine_functions(state);

  ::luaL_requiref(state, LUA_TABLIBNAME, &luaopen_table, 1);
  replace_table_functions(state);

  ::luaL_requiref(state, LUA_STRLIBNAME, &luaopen_string, 1);
  remove_fields(state, {"dump"});
  replace_pattern_functions(state);
  wrap_function(state, "rep", native<repeat_string>);
  for (const char* name : {"byte", "unpack"}) wrap_function(state, name, native<metered_by_results>);
  for (const char* name : {"char", "format", "lower", "pack", "packsize", "reverse", "upper"})
    wrap_function(state, name, native<metered_by_arguments>);

  ::luaL_requiref(state, LUA_UTF8LIBNAME, &luaopen_utf8, 1);
  wrap_function(state, "codes", native<each_code>);
  wrap_function(state, "codepoint", native<metered_by_results>);
  for (const char* name : {"char", "len", "offset"}) wrap_function(state, name, native<metered_by_arguments>);

  ::luaL_requiref(state, LUA_MATHLIBNAME, &luaopen_math, 1);
  lua_getfield(state, -1, "randomseed");
  lua_pushinteger(state, static_cast<lua_Integer>(seed));
  lua_pushcclosure(state, native<seed_random>, 2);
  lua_pushvalue(state, -1);
  ::lua_call(state, 0, 0);
  lua_setfield(state, -2, "randomseed");
  lua_settop(state, top);
}

}  // namespace quire::detail::scripting
