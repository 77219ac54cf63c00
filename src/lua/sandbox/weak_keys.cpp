#include "lua/sandbox/weak_keys.hpp"

#include <random>

namespace quire::detail::scripting {
namespace {

/// In the registry, once there is one: the tables that have weak keys, as weak keys.
constexpr const char* weak_tables = "quire.weak_tables";

/// Pushes a list of some of the values in the tables that are the keys of the one on top of the stack. A value that is
/// held starts a chain afresh. Others are picked each time, so one that refers to its own key goes a little later.
void push_some_values(lua_State* state) {
  constexpr std::size_t never_held = 1024;
  constexpr unsigned values_for_each_held = 8;
  std::minstd_rand picks(static_cast<std::uint32_t>(sandbox_of(state).meter.instructions()));
  const int tables = lua_gettop(state);
  const int held = tables + 1;
  const int table = tables + 2;
  lua_newtable(state);
  std::size_t seen = 0;
  lua_Integer count = 0;
  for (lua_pushnil(state); lua_next(state, tables) != 0;) {
    lua_pop(state, 1);
    for (lua_pushnil(state); lua_next(state, table) != 0; lua_settop(state, table + 1)) {
      if (lua_type(state, -1) >= LUA_TTABLE && ++seen > never_held && picks() % values_for_each_held == 0)
        lua_rawseti(state, held, ++count);
    }
  }
}

}  // namespace

void push_weak_table(lua_State* state) {
  lua_newtable(state);
  lua_newtable(state);
  lua_pushliteral(state, "k");
  lua_setfield(state, -2, "__mode");
  lua_setmetatable(state, -2);
}

void note_weak_keys(lua_State* state, int table, int metatable) {
  Meter& meter = sandbox_of(state).meter;
  const int top = lua_gettop(state);
  lua_pushliteral(state, "__mode");
  const std::string_view mode = lua_rawget(state, metatable) == LUA_TSTRING ? lua_tostring(state, -1) : "";
  // Without a hook, nothing would start a collection.
  if (meter.counts_instructions() && mode.find('k') != std::string_view::npos &&
      mode.find('v') == std::string_view::npos) {
    if (lua_getfield(state, LUA_REGISTRYINDEX, weak_tables) == LUA_TNIL) {
      push_weak_table(state);
      lua_pushvalue(state, -1);
      lua_setfield(state, LUA_REGISTRYINDEX, weak_tables);
      lua_gc(state, LUA_GCSTOP);
      meter.pace_collections();
    }
    lua_pushvalue(state, table);
    lua_pushboolean(state, 1);
    lua_rawset(state, -3);
  }
  lua_settop(state, top);
}

void hasten_collection(lua_State* state, std::size_t bytes) {
  if (lua_gc(state, LUA_GCISRUNNING) == 0) return;
  const std::size_t kibibytes = std::min<std::size_t>(1 + (bytes >> 10), 1 << 20);
#if LUA_VERSION_NUM >= 505
  lua_gc(state, LUA_GCSTEP, kibibytes << 10);
#else
  lua_gc(state, LUA_GCSTEP, static_cast<int>(kibibytes));
#endif
}

void collect_all(lua_State* state) {
  luaL_checkstack(state, 6, nullptr);
  const int top = lua_gettop(state);
  if (lua_getfield(state, LUA_REGISTRYINDEX, weak_tables) != LUA_TNIL) push_some_values(state);
  lua_gc(state, LUA_GCCOLLECT);
  lua_settop(state, top);
}

}  // namespace quire::detail::scripting
