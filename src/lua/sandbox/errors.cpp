#include "lua/sandbox/errors.hpp"

#include <exception>
#include <new>

#include "lua/sandbox/sandbox.hpp"

namespace quire::detail::scripting {
namespace {

int run_protected(lua_State* state) {
  (*static_cast<const FunctionRef<void(lua_State*)>*>(lua_touserdata(state, 1)))(state);
  return lua_gettop(state) - subject_index;
}

/// `what` is null if the exception says nothing.
ScriptError error_of_host(lua_State* state, const char* what) noexcept {
  try {
    raise(state, "the host threw an exception", what != nullptr ? text(": ", what) : "");
  } catch (const ScriptError& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {.problem = "not enough memory"};
  }
}

}  // namespace

std::string script_position(lua_State* state) {
  lua_Debug frame;
  for (int level = 0; lua_getstack(state, level, &frame) != 0; ++level) {
    lua_getinfo(state, "Sl", &frame);
    if (frame.currentline > 0) return text(frame.short_src, ":", frame.currentline, ": ");
  }
  return {};
}

void raise_text(lua_State* state, std::string_view message) {
  push_string(state, text(script_position(state), message));
  throw ScriptError{};
}

int catch_for_lua(lua_State* state, FunctionRef<int(lua_State*)> body) {
  ScriptError error;
  try {
    return body(state);
  } catch (const ScriptError& thrown) {
    error = thrown;
  } catch (void*) {  // NOLINT(misc-throw-by-value-catch-by-reference): what Lua throws if it was built as C++
    if (sandbox_of(state).lua_throws()) throw;
    error = error_of_host(state, nullptr);
  } catch (const std::exception& exception) {
    error = error_of_host(state, exception.what());
  } catch (...) {
    error = error_of_host(state, nullptr);
  }
  // A jump out of a handler would leave its exception alive.
  if (error.expected != nullptr) return ::luaL_typeerror(state, error.argument, error.expected);
  if (error.argument != 0) return ::luaL_argerror(state, error.argument, error.problem);
  return error.problem != nullptr ? ::luaL_error(state, "%s", error.problem) : ::lua_error(state);
}

void protect(lua_State* state, int subject, int taken, FunctionRef<void(lua_State*)> call) {
  constexpr int added = 3;
  luaL_checkstack(state, added, nullptr);
  ::lua_pushcfunction(state, &run_protected);
  lua_pushlightuserdata(state, &call);
  const bool is_from_top = subject < 0 && subject > LUA_REGISTRYINDEX;
  subject != 0 ? lua_pushvalue(state, is_from_top ? subject - 2 : subject) : lua_pushnil(state);
  if (taken != 0) lua_rotate(state, -(taken + added), added);
  if (lua_pcall(state, taken + added - 1, LUA_MULTRET, 0) != LUA_OK) throw ScriptError{};
}

}  // namespace quire::detail::scripting
