// Lua raises an error by longjmp, unless it was built as C++, and a jump runs no destructors. So among C++ frames an
// error is a ScriptError, and it becomes Lua's own only at the edge of the function that Lua has called.
#pragma once

#include <lua.hpp>
#include <string_view>

#include "core/base/support.hpp"
#include "quire/core/detail/function.hpp"

static_assert(LUA_VERSION_NUM == 504 || LUA_VERSION_NUM == 505, "quire: quire::lua needs Lua 5.4 or 5.5");

namespace quire::detail::scripting {

/// With no member set, the error's value is on top of the stack. The texts must outlive the throw.
struct ScriptError {
  /// The argument that is at fault, or 0.
  int argument = 0;
  const char* problem = nullptr;
  /// In place of `problem`, the type that the argument should have.
  const char* expected = nullptr;
};

/// Raises an error that starts with the script's file and line.
[[noreturn]] void raise_text(lua_State* state, std::string_view message);
template <class... Parts>
[[noreturn, gnu::cold]] void raise(lua_State* state, const Parts&... parts) {
  raise_text(state, text(parts...));
}
/// "file:line: " of the nearest call from a script, or empty. Between lie functions such as print and pcall.
[[nodiscard]] std::string script_position(lua_State* state);

/// For code that Lua calls. Runs `body`, and raises whatever that throws as an error of Lua's.
int catch_for_lua(lua_State* state, FunctionRef<int(lua_State*)> body);

/// A function that Lua may call, since no exception leaves it.
struct NativeFunction {
  lua_CFunction address;
};
template <lua_CFunction Body>
int call_native(lua_State* state) {
  return catch_for_lua(state, [](lua_State* inner) { return Body(inner); });
}
template <lua_CFunction Body>
inline constexpr NativeFunction native{&call_native<Body>};

/// Where protect puts the subject.
inline constexpr int subject_index = 2;
/// Runs `call` where Lua's errors are caught, and throws them as a ScriptError. `call` must throw nothing itself. It
/// has a stack of its own, with the value from index `subject` unless that is 0, and above it `taken` values that move
/// from the top. What it leaves in their place comes back.
void protect(lua_State* state, int subject, int taken, FunctionRef<void(lua_State*)> call);

}  // namespace quire::detail::scripting
