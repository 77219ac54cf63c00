// The table library, charged step by step: a length may be a lie, and one step may run a chain of metamethods.
#include <climits>
#include <utility>

#include "lua/sandbox/library.hpp"

namespace quire::detail::scripting {
namespace {

void check_list(lua_State* state, int index) {
  if (lua_isuserdata(state, index) == 0) luaL_checktype(state, index, LUA_TTABLE);
}

lua_Integer list_length(lua_State* state) {
  check_list(state, 1);
  return ::luaL_len(state, 1);
}

/// In a component's list, the item on top of the stack refers to a place, whose value is about to change.
void copy_if_reference(lua_State* state) {
  if (lua_isuserdata(state, 1) != 0 && luaL_callmeta(state, -1, "__copy") != 0) lua_remove(state, -2);
}

void copy_item(lua_State* state, int from, lua_Integer source, int to, lua_Integer target) {
  charge(state, 2);
  ::lua_geti(state, from, source);
  ::lua_seti(state, to, target);
}

int insert_item(lua_State* state) {
  const lua_Integer length = list_length(state);
  if (lua_gettop(state) != 2 && lua_gettop(state) != 3) raise(state, "wrong number of arguments to 'insert'");
  luaL_argcheck(state, length < LUA_MAXINTEGER, 1, "array too big");
  lua_Integer position = length + 1;
  if (lua_gettop(state) == 3) {
    position = luaL_checkinteger(state, 2);
    luaL_argcheck(state, position >= 1 && position <= length + 1, 2, "position out of bounds");
  }
  copy_if_reference(state);
  for (lua_Integer at = length; at >= position; --at) copy_item(state, 1, at, 1, at + 1);
  ::lua_seti(state, 1, position);
  return 0;
}

int remove_item(lua_State* state) {
  const lua_Integer length = list_length(state);
  lua_Integer at = luaL_optinteger(state, 2, length);
  luaL_argcheck(state, at == length || (at >= 1 && at - 1 <= length), 2, "position out of bounds");
  ::lua_geti(state, 1, at);
  copy_if_reference(state);
  for (; at < length; ++at) copy_item(state, 1, at + 1, 1, at);
  lua_pushnil(state);
  ::lua_seti(state, 1, at);
  return 1;
}

int move_items(lua_State* state) {
  const lua_Integer first = luaL_checkinteger(state, 2);
  const lua_Integer last = luaL_checkinteger(state, 3);
  const lua_Integer to = luaL_checkinteger(state, 4);
  const int target = lua_isnoneornil(state, 5) ? 1 : 5;
  check_list(state, 1);
  check_list(state, target);
  if (last >= first) {
    luaL_argcheck(state, first > 0 || last < LUA_MAXINTEGER + first, 3, "too many elements to move");
    const lua_Integer span = last - first;
    luaL_argcheck(state, to <= LUA_MAXINTEGER - span, 4, "destination wrap around");
    // Two references may stand for one list.
    const bool backwards =
        to > first && to <= last && (lua_isuserdata(state, 1) != 0 || ::lua_compare(state, 1, target, LUA_OPEQ) != 0);
    for (lua_Integer done = 0; done <= span; ++done) {
      const lua_Integer offset = backwards ? span - done : done;
      copy_item(state, 1, first + offset, target, to + offset);
    }
  }
  lua_pushvalue(state, target);
  return 1;
}

int join_items(lua_State* state) {
  const lua_Integer length = list_length(state);
  const std::string_view separator = lua_isnoneornil(state, 2) ? "" : check_string(state, 2);
  const lua_Integer first = luaL_optinteger(state, 3, 1);
  const lua_Integer last = luaL_optinteger(state, 4, length);
  luaL_Buffer joined;
  ::luaL_buffinit(state, &joined);
  for (lua_Integer at = first; at <= last; ++at) {
    charge(state, 4);
    ::lua_geti(state, 1, at);
    if (lua_isstring(state, -1) == 0)
      raise(state, "invalid value (", luaL_typename(state, -1), ") at index ", at, " in table for 'concat'");
    ::luaL_addvalue(&joined);
    if (at == last) break;
    ::luaL_addlstring(&joined, separator.data(), separator.size());
  }
  ::luaL_pushresult(&joined);
  note_built_string(state);
  return 1;
}

int unpack_items(lua_State* state) {
  const lua_Integer first = luaL_optinteger(state, 2, 1);
  const lua_Integer last = lua_isnoneornil(state, 3) ? ::luaL_len(state, 1) : luaL_checkinteger(state, 3);
  if (first > last) return 0;
  const lua_Unsigned span = static_cast<lua_Unsigned>(last) - static_cast<lua_Unsigned>(first);
  if (span >= INT_MAX / 2 || lua_checkstack(state, static_cast<int>(span) + 2) == 0)
    raise(state, "too many results to unpack");
  for (int offset = 0; offset <= static_cast<int>(span); ++offset) {
    charge(state, 1);
    ::lua_geti(state, 1, first + offset);
  }
  return static_cast<int>(span) + 1;
}

/// Compares the two values on top of the stack, by the function at index 2 if there is one.
bool top_sorts_first(lua_State* state) {
  charge(state, 4);
  if (lua_isnil(state, 2)) {
    if (lua_type(state, -1) == LUA_TSTRING) charge_bytes(state, lua_rawlen(state, -1));
    return ::lua_compare(state, -1, -2, LUA_OPLT) != 0;
  }
  lua_pushvalue(state, 2);
  lua_pushvalue(state, -2);
  lua_pushvalue(state, -4);
  ::lua_call(state, 2, 1);
  const bool first = lua_toboolean(state, -1) != 0;
  lua_pop(state, 1);
  return first;
}

}  // namespace

// A merge sort. Lua's own picks pivots by the clock, which would order equal items differently in each run.
int sort_list(lua_State* state) {
  const lua_Integer length = list_length(state);
  luaL_argcheck(state, length < INT_MAX, 1, "array too big");
  if (!lua_isnoneornil(state, 2)) luaL_checktype(state, 2, LUA_TFUNCTION);
  lua_settop(state, 2);
  if (length < 2) return 0;
  int from = 3;
  int to = 4;
  lua_createtable(state, static_cast<int>(length), 0);
  lua_createtable(state, static_cast<int>(length), 0);
  for (lua_Integer at = 1; at <= length; ++at) {
    charge(state, 2);
    ::lua_geti(state, 1, at);
    copy_if_reference(state);
    ::lua_rawseti(state, from, at);
  }
  for (lua_Integer width = 1; width < length; width *= 2, std::swap(from, to)) {
    for (lua_Integer start = 1; start <= length; start += 2 * width) {
      const lua_Integer middle = std::min(start + width, length + 1);
      const lua_Integer end = std::min(middle + width, length + 1);
      for (lua_Integer left = start, right = middle, at = start; at < end; ++at) {
        lua_rawgeti(state, from, left);
        lua_rawgeti(state, from, right);
        const bool takes_right = left == middle || (right != end && top_sorts_first(state));
        if (!takes_right) lua_pop(state, 1);
        ::lua_rawseti(state, to, at);
        lua_settop(state, 4);
        ++(takes_right ? right : left);
      }
    }
  }
  for (lua_Integer at = 1; at <= length; ++at) copy_item(state, from, at, 1, at);
  return 0;
}

void replace_table_functions(lua_State* state) {
  set_functions(state, {{"insert", native<insert_item>},
                        {"remove", native<remove_item>},
                        {"move", native<move_items>},
                        {"concat", native<join_items>},
                        {"unpack", native<unpack_items>},
                        {"sort", native<sort_list>}});
}

}  // namespace quire::detail::scripting
