// Lua's collector passes over all weak keys again for each link of a chain in which one entry's value leads to the next
// one's key, and nothing can interrupt it. So a script that has weak keys is collected only here, where chains are cut.
#pragma once

#include "lua/sandbox/sandbox.hpp"

namespace quire::detail::scripting {

/// Pushes a new table whose keys are weak.
void push_weak_table(lua_State* state);
/// Call it for a table, at an absolute index, that is about to get the metatable at another.
void note_weak_keys(lua_State* state, int table, int metatable);
/// Tells the collector of memory that it cannot see, so that the objects which own it go in time.
void hasten_collection(lua_State* state, std::size_t bytes);
/// A full collection.
void collect_all(lua_State* state);

}  // namespace quire::detail::scripting
