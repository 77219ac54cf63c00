// The functions that catch errors, made so that none of them catches a spent budget.
#include "core/base/support.hpp"
#include "lua/sandbox/library.hpp"

namespace quire::detail::scripting {
namespace {

/// What an error or a yield costs, since each may be a C++ exception.
constexpr std::uint64_t unwinding_cost = 500;

/// The stack holds `kept` values of the caller's own, and then the results or the error.
int finish_protected(lua_State* state, int status, lua_KContext kept) {
  const bool succeeded = status == LUA_OK || status == LUA_YIELD;
  charge(state, succeeded ? 0 : unwinding_cost);
  luaL_checkstack(state, 1, nullptr);
  lua_pushboolean(state, succeeded ? 1 : 0);
  lua_insert(state, static_cast<int>(kept) + 1);
  return lua_gettop(state) - static_cast<int>(kept);
}

int continue_protected(lua_State* state, int status, lua_KContext kept) {
  return catch_for_lua(state, [&](lua_State* inner) { return finish_protected(inner, status, kept); });
}

int protected_call(lua_State* state) {
  check_budget(state);
  luaL_checkany(state, 1);
  return finish_protected(state, lua_pcallk(state, lua_gettop(state) - 1, LUA_MULTRET, 0, 0, &continue_protected), 0);
}

/// The error of a spent budget comes from inside Lua's hook, where a script's handler would run uncounted.
int handle_message(lua_State* state) {
  if (sandbox_of(state).meter.spent()) return 1;
  lua_pushvalue(state, lua_upvalueindex(1));
  lua_insert(state, 1);
  ::lua_call(state, lua_gettop(state) - 1, 1);
  return 1;
}

int protected_call_with_handler(lua_State* state) {
  check_budget(state);
  luaL_checktype(state, 2, LUA_TFUNCTION);
  lua_pushvalue(state, 2);
  lua_pushcclosure(state, native<handle_message>, 1);
  lua_copy(state, 1, 2);
  lua_replace(state, 1);
  return finish_protected(state, lua_pcallk(state, lua_gettop(state) - 2, LUA_MULTRET, 1, 1, &continue_protected), 1);
}

int finish_yield(lua_State* state, int status, lua_KContext /*unused*/) {
  return status == LUA_OK || status == LUA_YIELD ? lua_gettop(state) : ::lua_error(state);
}

/// Up to 5.4.7, closing a coroutine that is suspended inside xpcall takes whatever now lies in that handler's place on
/// the stack for the handler. So a coroutine is always suspended inside a call that has none.
int yield_without_handler(lua_State* state) {
  lua_pushvalue(state, lua_upvalueindex(1));
  lua_insert(state, 1);
  return finish_yield(state, lua_pcallk(state, lua_gettop(state) - 1, LUA_MULTRET, 0, 0, &finish_yield), 0);
}

/// For create, since a coroutine that ends within one period is never counted, and for resume and close.
int switch_coroutine(lua_State* state) {
  charge(state, unwinding_cost);
  lua_State* coroutine = lua_tothread(state, 1);
  if (coroutine == nullptr) return call_original(state);
  Sandbox& sandbox = sandbox_of(state);
  sandbox.switch_to(coroutine);
  const OnExit back([&] { sandbox.switch_to(state); });
  protect(state, lua_upvalueindex(1), lua_gettop(state), [](lua_State* inner) {
    const int arguments = lua_gettop(inner) - subject_index;
    lua_pushvalue(inner, subject_index);
    lua_insert(inner, subject_index + 1);
    ::lua_call(inner, arguments, LUA_MULTRET);
  });
  check_budget(state);
  return lua_gettop(state);
}

/// The upvalues are the original coroutine.resume, a coroutine, and the replaced coroutine.close.
int resume_wrapped(lua_State* state) {
  lua_pushvalue(state, lua_upvalueindex(2));
  lua_insert(state, 1);
  lua_State* coroutine = lua_tothread(state, 1);
  const int results = switch_coroutine(state);
  if (lua_toboolean(state, -results) != 0) return results - 1;
  // A coroutine that a budget stopped has its hook off for good, but then this is not reached.
  if (lua_status(coroutine) != LUA_OK && lua_status(coroutine) != LUA_YIELD) {
    lua_pushvalue(state, lua_upvalueindex(3));
    lua_pushvalue(state, lua_upvalueindex(2));
    ::lua_call(state, 1, 2);
  }
  return ::lua_error(state);
}

/// The upvalues are the original coroutine.resume, and the replaced coroutine.close.
int wrap_coroutine(lua_State* state) {
  luaL_checktype(state, 1, LUA_TFUNCTION);
  charge(state, Meter::period);
  lua_pushvalue(state, lua_upvalueindex(1));
  lua_State* coroutine = lua_newthread(state);
  lua_pushvalue(state, 1);
  lua_xmove(state, coroutine, 1);
  lua_pushvalue(state, lua_upvalueindex(2));
  lua_pushcclosure(state, native<resume_wrapped>, 3);
  return 1;
}

/// Before 5.4.5, closing a coroutine forgets how deep the C stack is, so __close handlers could nest without end.
int close_coroutine(lua_State* state) {
  constexpr int deepest = 3;
  luaL_checktype(state, 1, LUA_TTHREAD);
  // Lua 5.5 allows it, with a jump that no protected call stops.
  if (lua_tothread(state, 1) == state) raise(state, "cannot close a running coroutine");
  int& depth = sandbox_of(state).coroutines_closing;
  if (depth == deepest) raise(state, "coroutines are closing each other more than ", deepest, " deep");
  ++depth;
  const OnExit leave([&] { --depth; });
  return switch_coroutine(state);
}

}  // namespace

void replace_protected_calls(lua_State* state) {
  set_functions(state, {{"pcall", native<protected_call>}, {"xpcall", native<protected_call_with_handler>}});
}

void replace_coroutine_functions(lua_State* state) {
  wrap_function(state, "close", native<close_coroutine>);
  lua_getfield(state, -1, "resume");
  lua_getfield(state, -2, "close");
  lua_pushcclosure(state, native<wrap_coroutine>, 2);
  lua_setfield(state, -2, "wrap");
  wrap_function(state, "yield", native<yield_without_handler>);
  wrap_function(state, "create", native<switch_coroutine>);
  wrap_function(state, "resume", native<switch_coroutine>);
}

}  // namespace quire::detail::scripting
