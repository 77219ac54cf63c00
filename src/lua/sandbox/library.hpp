// The part of Lua's standard library that scripts get.
#pragma once

#include <cstdint>
#include <string_view>

#include "lua/sandbox/sandbox.hpp"

namespace quire::detail::scripting {

/// All but `print`. What could reach outside is left out, and what could outrun a budget is replaced.
void open_library(lua_State* state, std::uint64_t seed);

/// Charges for compiling text, and then is luaL_loadbuffer. It refuses bytecode, and works around the
/// faults of Lua's compiler.
int compile(lua_State* state, std::string_view source, const char* chunk_name);

/// Pushes a list of the keys of the table at an absolute index: numbers, strings, booleans, and then the rest.
void push_sorted_keys(lua_State* state, int table);

/// table.sort, whose arguments are the whole stack. It may jump.
int sort_list(lua_State* state);

// A replace_* function replaces functions in the table on top of the stack.
void replace_protected_calls(lua_State* state);
void replace_coroutine_functions(lua_State* state);
void replace_pattern_functions(lua_State* state);
void replace_table_functions(lua_State* state);
void replace_pairs(lua_State* state);

/// Replaces one by a closure that can reach it through call_original.
void wrap_function(lua_State* state, const char* name, NativeFunction wrapper);
/// Runs it in the wrapper's own frame, so that its messages still name it. It must have no upvalues of its own, and
/// it may jump.
inline int call_original(lua_State* state) { return lua_tocfunction(state, lua_upvalueindex(1))(state); }

}  // namespace quire::detail::scripting
