// The globals through which a script reaches its host.
#include <iostream>

#include "core/access/world_ref.hpp"
#include "core/base/support.hpp"
#include "lua/bindings/arguments.hpp"

namespace quire::detail::scripting {
namespace {

constexpr std::uint64_t print_cost = 1000;
constexpr std::uint64_t host_call_cost = 20;

int print_line(lua_State* state) {
  const Script& script = script_of(state);
  std::string line;
  charge(state, print_cost);
  for (int index = 1; index <= lua_gettop(state); ++index) {
    luaL_tolstring(state, index, nullptr);
    charge(state, 4 * (1 + lua_rawlen(state, -1)));
    line += text(index > 1 ? "\t" : "", string_at(state, -1));
    lua_pop(state, 1);
  }
  if (script.host.options.print) {
    const LocaleScope locale = script.host_locale();
    script.host.options.print(script.name, line);
  } else {
    std::cout << line + '\n';
  }
  return 0;
}

/// Runs the host's own code, whose commands no guard may skip.
Result<void> as_host(const Script& script, FunctionRef<Result<void>()> call) {
  const LocaleScope locale = script.host_locale();
  if (!script.turn.alone()) return call();
  Core& core = script.world().core();
  const OnExit resume([&core, guard = exchange_guard(core, nullptr)] { exchange_guard(core, guard); });
  return call();
}

/// The upvalue is the OfferedFunction.
int call_host(lua_State* state) {
  const auto& offer = *static_cast<const ModHost::OfferedFunction*>(lua_touserdata(state, lua_upvalueindex(1)));
  Script& script = script_of(state);
  if (offer.reach == lua::Reach::world) {
    check_alone_for(state, offer.name);
    script.rows.report_writes();
  }
  charge(state, host_call_cost);
  const auto read_arguments = [&](std::span<const TypedAddress> parameters) {
    const LocaleScope locale(LocaleScope::classic());
    const int count = static_cast<int>(parameters.size());
    if (lua_gettop(state) > count) raise(state, offer.name, " takes ", count, " arguments, not ", lua_gettop(state));
    luaL_checkstack(state, count + LUA_MINSTACK, nullptr);
    lua_settop(state, count);
    for (int index = 1; index <= count; ++index) {
      const TypedAddress& parameter = parameters[index - 1];
      const std::string subject = text("argument ", index, " of ", offer.name);
      read_value(state, index, live_value(*parameter.type, parameter.value), {.name = subject});
    }
  };
  int results = 0;
  const auto give_result = [&](TypedAddress result) {
    push_copy(state, live_value(*result.type, result.value));
    results = 1;
  };
  const HostFunction function = offer.function;  // it may offer another in its own place
  const Result<void> called = as_host(script, [&] { return function({read_arguments, give_result}); });
  script.check_world();
  check_budget(state);
  if (!called) raise(state, offer.name, ": ", called.error().message());
  return results;
}

}  // namespace

void open_host(lua_State* state, bool reloaded) {
  Script& script = script_of(state);
  lua_register(state, "print", guarded<print_line>);

  lua_newtable(state);
  push_string(state, script.name);
  lua_setfield(state, -2, "name");
  lua_pushboolean(state, reloaded ? 1 : 0);
  lua_setfield(state, -2, "reloaded");
  lua_setglobal(state, "mod");

  lua_newtable(state);
  for (auto& [name, offer] : script.host.functions) {
    push_string(state, name);
    lua_pushlightuserdata(state, &offer);
    lua_pushcclosure(state, guarded<call_host>, 1);
    lua_rawset(state, -3);
  }
  lua_setglobal(state, "host");
}

}  // namespace quire::detail::scripting
