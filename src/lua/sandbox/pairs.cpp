// A `pairs` whose order is the same in every run. Lua's own follows hashes that are seeded by the clock.
#include <algorithm>
#include <bit>
#include <tuple>
#include <vector>

#include "lua/sandbox/library.hpp"

namespace quire::detail::scripting {
namespace {

struct TableKey {
  enum class Rank : std::uint8_t { number, above_integers, string, boolean, other };

  Rank rank = Rank::other;
  double number = 0;
  /// Orders the integers that are the same as doubles, and the booleans.
  lua_Integer integer = 0;
  std::string_view string;
  /// The key's position in Lua's own order.
  lua_Integer position = 0;

  friend bool operator<(const TableKey& a, const TableKey& b) {
    return std::tie(a.rank, a.number, a.integer, a.string, a.position) <
           std::tie(b.rank, b.number, b.integer, b.string, b.position);
  }
};

TableKey key_on_top(lua_State* state, lua_Integer position) {
  using Rank = TableKey::Rank;
  switch (lua_type(state, -1)) {
    case LUA_TNUMBER: {
      const double number = lua_tonumber(state, -1);
      if (lua_isinteger(state, -1) != 0) return {Rank::number, number, lua_tointeger(state, -1), {}, position};
      return {number >= 0x1p63 ? Rank::above_integers : Rank::number, number, 0, {}, position};
    }
    case LUA_TSTRING:
      return {Rank::string, 0, 0, string_at(state, -1), position};
    case LUA_TBOOLEAN:
      return {Rank::boolean, 0, lua_toboolean(state, -1), {}, position};
    default:
      return {Rank::other, 0, 0, {}, position};
  }
}

/// The upvalues are the table, its keys in order, and how many of those have had their turn.
int next_in_order(lua_State* state) {
  for (lua_Integer at = lua_tointeger(state, lua_upvalueindex(3)) + 1;; ++at) {
    charge(state, 2);
    if (lua_rawgeti(state, lua_upvalueindex(2), at) == LUA_TNIL) return 1;
    lua_pushvalue(state, -1);
    if (lua_rawget(state, lua_upvalueindex(1)) != LUA_TNIL) {
      lua_pushinteger(state, at);
      lua_replace(state, lua_upvalueindex(3));
      return 2;
    }
    lua_pop(state, 2);
  }
}

int pairs_in_order(lua_State* state) {
  luaL_checkany(state, 1);
  lua_settop(state, 1);
  if (luaL_getmetafield(state, 1, "__pairs") != LUA_TNIL) {
    lua_insert(state, 1);
    ::lua_call(state, 1, 3);
    return 3;
  }
  luaL_checktype(state, 1, LUA_TTABLE);
  push_sorted_keys(state, 1);
  lua_pushvalue(state, 1);
  lua_insert(state, 2);
  lua_pushinteger(state, 0);
  lua_pushcclosure(state, native<next_in_order>, 3);
  lua_insert(state, 1);
  lua_pushnil(state);
  return 3;
}

}  // namespace

void push_sorted_keys(lua_State* state, int table) {
  luaL_checkstack(state, 4, nullptr);
  lua_newtable(state);
  const int found = lua_gettop(state);
  std::vector<TableKey> keys;
  for (lua_pushnil(state); lua_next(state, table) != 0;) {
    lua_copy(state, -2, -1);
    keys.push_back(key_on_top(state, static_cast<lua_Integer>(keys.size()) + 1));
    lua_rawseti(state, found, keys.back().position);
    charge_bytes(state, sizeof(TableKey) + keys.back().string.size());
  }
  // Charged whether or not it is needed, since that too depends on the hashes.
  charge(state, keys.size() * static_cast<std::size_t>(std::bit_width(keys.size())));
  if (!std::is_sorted(keys.begin(), keys.end())) std::sort(keys.begin(), keys.end());
  lua_createtable(state, static_cast<int>(keys.size()), 0);
  lua_Integer at = 0;
  for (const TableKey& key : keys) {
    lua_rawgeti(state, found, key.position);
    ::lua_rawseti(state, -2, ++at);  // the list has the room, so this cannot fail
  }
  lua_remove(state, found);
}

void replace_pairs(lua_State* state) { set_functions(state, {{"pairs", guarded<pairs_in_order>}}); }

}  // namespace quire::detail::scripting
