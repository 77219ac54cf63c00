#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "core/base/support.hpp"
#include "lua/sandbox/api.hpp"
#include "lua/sandbox/locale_scope.hpp"
#include "lua/sandbox/meter.hpp"
#include "quire/core/detail/function.hpp"
#include "quire/core/error.hpp"

namespace quire::detail::scripting {

/// A Lua state and its budgets.
class Sandbox {
 public:
  explicit Sandbox(const lua::Budget& budget) noexcept : meter(budget) {}
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() { close(); }

  /// Makes the state, with no libraries yet.
  Result<void> open();
  void close() noexcept;

  /// Lua was built as C++, and so its own errors are exceptions.
  [[nodiscard]] bool lua_throws() const noexcept { return lua_throws_; }

  /// Runs `body`, which may raise errors, on an empty stack. An error comes with its traceback, and after one the
  /// sandbox can only be closed. It runs in the locale "C".
  Result<void> run(std::uint64_t instructions, FunctionRef<void(lua_State*)> body);

  /// Runs `body` on an empty stack, under the budgets of the run that is under way, or else of the last one.
  Result<void> run_inside(FunctionRef<void(lua_State*)> body);
  [[nodiscard]] bool is_in_run() const noexcept { return running_ != nullptr; }

  /// Call it whenever another coroutine is about to run, or has stopped.
  void switch_to(lua_State* coroutine) noexcept;

  /// For calling the host's own code during a run.
  [[nodiscard]] LocaleScope host_locale() const { return LocaleScope(*host_locale_); }

  Meter meter;
  int coroutines_closing = 0;

 private:
  static void* allocate(void* sandbox, void* block, std::size_t old_size, std::size_t size) noexcept;
  static int enter(lua_State* state);
  Result<void> resume(FunctionRef<void(lua_State*)> body);
  [[nodiscard]] Error describe_failure();

  lua_State* main_ = nullptr;
  /// Turns run in a coroutine because its stack outlives an error, even one of memory, which calls no handler.
  lua_State* thread_ = nullptr;
  /// Null between turns.
  lua_State* running_ = nullptr;
  const FunctionRef<void(lua_State*)>* body_ = nullptr;
  const Locale* host_locale_ = nullptr;
  bool lua_throws_ = false;
};

inline Sandbox& sandbox_of(lua_State* state) noexcept { return **static_cast<Sandbox**>(lua_getextraspace(state)); }

/// Collects garbage if that is due, and raises an error if a budget is spent.
void enforce_budget(lua_State* state);

inline void check_budget(lua_State* state) {
  const Meter& meter = sandbox_of(state).meter;
  if (meter.spent() || meter.wants_collection()) [[unlikely]] {
    enforce_budget(state);
  }
}
inline void charge(lua_State* state, std::uint64_t instructions) {
  sandbox_of(state).meter.charge(instructions);
  check_budget(state);
}
inline void charge_bytes(lua_State* state, std::size_t bytes) {
  charge(state, 1 + (bytes / Meter::bytes_per_instruction));
}
inline void charge_stored(lua_State* state, std::size_t count, std::size_t size) {
  sandbox_of(state).meter.store(count, size);
  check_budget(state);
}

template <lua_CFunction Body>
int within_budget(lua_State* state) {
  check_budget(state);
  return Body(state);
}
/// A native function that does not start once a budget is spent.
template <lua_CFunction Body>
inline constexpr NativeFunction guarded = native<within_budget<Body>>;

/// Call it for the string on top of the stack, if a luaL_Buffer has made it.
void note_built_string(lua_State* state) noexcept;

/// The value must be a string.
inline std::string_view string_at(lua_State* state, int index) {
  std::size_t size = 0;
  const char* data = lua_tolstring(state, index, &size);
  return {data, size};
}
inline std::string_view check_string(lua_State* state, int index) {
  std::size_t size = 0;
  const char* data = luaL_checklstring(state, index, &size);
  return {data, size};
}
inline void push_string(lua_State* state, std::string_view value) {
  lua_pushlstring(state, value.data(), value.size());
}
/// A script's text in quotes, cut short, for a message.
[[nodiscard]] std::string in_quotes(std::string_view value);

struct NamedFunction {
  const char* name;
  NativeFunction function;
};
/// Sets functions in the table on top of the stack.
void set_functions(lua_State* state, std::initializer_list<NamedFunction> functions);
/// Pushes a new metatable that scripts cannot reach, and keeps it in the registry under its name.
void push_new_metatable(lua_State* state, const char* name, std::initializer_list<NamedFunction> functions);

}  // namespace quire::detail::scripting
