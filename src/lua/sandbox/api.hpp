// Lua's API, with each error as a ScriptError. In this namespace the names below hide Lua's functions, in its macros
// too. They are objects because a function would lose to Lua's own, which the type of its first argument brings in.
//
// `::lua_name` is still Lua's own. It may jump, so no C++ frame between it and Lua may have anything to destroy.
#pragma once

#include <cstddef>

#include "lua/sandbox/errors.hpp"

namespace quire::detail::scripting {

// NOLINTBEGIN(readability-identifier-naming)

// Errors, and checks of arguments

inline constexpr auto lua_error = [](lua_State* /*state*/) -> int { throw ScriptError{}; };
inline constexpr auto luaL_argerror = [](lua_State* /*state*/, int index, const char* problem) -> int {
  throw ScriptError{.argument = index, .problem = problem};
};
inline constexpr auto luaL_typeerror = [](lua_State* /*state*/, int index, const char* expected) -> int {
  throw ScriptError{.argument = index, .expected = expected};
};
inline constexpr auto luaL_checkstack = [](lua_State* state, int slots, const char* problem) {
  if (lua_checkstack(state, slots) == 0) throw ScriptError{.problem = problem != nullptr ? problem : "stack overflow"};
};
inline constexpr auto luaL_checkany = [](lua_State* state, int index) {
  if (lua_isnone(state, index)) luaL_argerror(state, index, "value expected");
};
inline constexpr auto luaL_checktype = [](lua_State* state, int index, int type) {
  if (lua_type(state, index) != type) luaL_typeerror(state, index, lua_typename(state, type));
};
inline constexpr auto luaL_checknumber = [](lua_State* state, int index) {
  int is_number = 0;
  const lua_Number number = lua_tonumberx(state, index, &is_number);
  if (is_number == 0) luaL_typeerror(state, index, "number");
  return number;
};
inline constexpr auto luaL_checkinteger = [](lua_State* state, int index) {
  int is_whole = 0;
  const lua_Integer number = lua_tointegerx(state, index, &is_whole);
  if (is_whole != 0) return number;
  luaL_checknumber(state, index);
  throw ScriptError{.argument = index, .problem = "number has no integer representation"};
};
inline constexpr auto luaL_optinteger = [](lua_State* state, int index, lua_Integer otherwise) {
  return lua_isnoneornil(state, index) ? otherwise : luaL_checkinteger(state, index);
};
/// Like luaL_testudata and luaL_setmetatable, it allocates nothing, since Lua has the metatable's name already.
inline constexpr auto luaL_checkudata = [](lua_State* state, int index, const char* metatable) {
  void* object = luaL_testudata(state, index, metatable);
  if (object == nullptr) luaL_typeerror(state, index, metatable);
  return object;
};

// Strings

inline constexpr auto lua_pushlstring = [](lua_State* state, const char* data, std::size_t size) {
  protect(state, 0, 0, [&](lua_State* inner) { ::lua_pushlstring(inner, data, size); });
};
inline constexpr auto lua_pushstring = [](lua_State* state, const char* data) {
  protect(state, 0, 0, [&](lua_State* inner) { ::lua_pushstring(inner, data); });
};
inline constexpr auto lua_tolstring = [](lua_State* state, int index, std::size_t* size) {
  if (lua_type(state, index) == LUA_TNUMBER) {
    index = lua_absindex(state, index);
    lua_pushvalue(state, index);
    protect(state, 0, 1, [](lua_State* inner) { ::lua_tolstring(inner, -1, nullptr); });
    lua_replace(state, index);
  }
  return ::lua_tolstring(state, index, size);
};
inline constexpr auto luaL_checklstring = [](lua_State* state, int index, std::size_t* size) {
  const char* data = lua_tolstring(state, index, size);
  if (data == nullptr) luaL_typeerror(state, index, "string");
  return data;
};
inline constexpr auto luaL_tolstring = [](lua_State* state, int index, std::size_t* size) {
  protect(state, index, 0, [](lua_State* inner) { ::luaL_tolstring(inner, subject_index, nullptr); });
  return ::lua_tolstring(state, -1, size);
};

// Other objects

inline constexpr auto lua_createtable = [](lua_State* state, int items, int fields) {
  protect(state, 0, 0, [&](lua_State* inner) { ::lua_createtable(inner, items, fields); });
};
inline constexpr auto lua_newuserdatauv = [](lua_State* state, std::size_t size, int values) {
  protect(state, 0, 0, [&](lua_State* inner) { ::lua_newuserdatauv(inner, size, values); });
  return lua_touserdata(state, -1);
};
inline constexpr auto lua_newthread = [](lua_State* state) {
  protect(state, 0, 0, [](lua_State* inner) { ::lua_newthread(inner); });
  return lua_tothread(state, -1);
};
inline constexpr auto lua_pushcclosure = [](lua_State* state, NativeFunction function, int upvalues) {
  const auto push = [&](lua_State* inner) { ::lua_pushcclosure(inner, function.address, upvalues); };
  upvalues == 0 ? push(state) : protect(state, 0, upvalues, push);
};

// Tables

inline constexpr auto lua_rawset = [](lua_State* state, int table) {
  protect(state, table, 2, [](lua_State* inner) { ::lua_rawset(inner, subject_index); });
};
inline constexpr auto lua_rawseti = [](lua_State* state, int table, lua_Integer key) {
  protect(state, table, 1, [&](lua_State* inner) { ::lua_rawseti(inner, subject_index, key); });
};
inline constexpr auto lua_rawsetp = [](lua_State* state, int table, const void* key) {
  protect(state, table, 1, [&](lua_State* inner) { ::lua_rawsetp(inner, subject_index, key); });
};
inline constexpr auto lua_getfield = [](lua_State* state, int table, const char* key) {
  protect(state, table, 0, [&](lua_State* inner) { ::lua_getfield(inner, subject_index, key); });
  return lua_type(state, -1);
};
inline constexpr auto lua_setfield = [](lua_State* state, int table, const char* key) {
  protect(state, table, 1, [&](lua_State* inner) { ::lua_setfield(inner, subject_index, key); });
};
inline constexpr auto lua_getglobal = [](lua_State* state, const char* name) {
  protect(state, 0, 0, [&](lua_State* inner) { ::lua_getglobal(inner, name); });
};
inline constexpr auto lua_setglobal = [](lua_State* state, const char* name) {
  protect(state, 0, 1, [&](lua_State* inner) { ::lua_setglobal(inner, name); });
};
inline constexpr auto luaL_ref = [](lua_State* state, int table) {
  int reference = LUA_NOREF;
  protect(state, table, 1, [&](lua_State* inner) { reference = ::luaL_ref(inner, subject_index); });
  return reference;
};
inline constexpr auto luaL_newmetatable = [](lua_State* state, const char* name) {
  protect(state, 0, 0, [&](lua_State* inner) { ::luaL_newmetatable(inner, name); });
};
inline constexpr auto luaL_getmetafield = [](lua_State* state, int index, const char* name) {
  int type = LUA_TNIL;
  protect(state, index, 0, [&](lua_State* inner) { type = ::luaL_getmetafield(inner, subject_index, name); });
  return type;
};
inline constexpr auto luaL_callmeta = [](lua_State* state, int index, const char* name) {
  int found = 0;
  protect(state, index, 0, [&](lua_State* inner) { found = ::luaL_callmeta(inner, subject_index, name); });
  return found;
};

// What can only jump: under protection an error of the script would lose its traceback, and a buffer its stack. These
// cannot be called, so each use has to spell `::`.
struct OnlyJumps {};
inline constexpr OnlyJumps lua_arith, lua_callk, lua_compare, lua_concat, lua_geti, lua_gettable, lua_len,
    lua_pushfstring, lua_seti, lua_settable, lua_yieldk, luaL_addlstring, luaL_addvalue, luaL_buffinit,
    luaL_checkoption, luaL_error, luaL_len, luaL_optlstring, luaL_optnumber, luaL_pushresult, luaL_requiref,
    luaL_setfuncs, luaL_traceback, luaL_where;

// NOLINTEND(readability-identifier-naming)

}  // namespace quire::detail::scripting
