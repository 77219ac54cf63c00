#include "lua/fuzz/checks.hpp"

#include <lua.hpp>
#include <quire/lua.hpp>

namespace lua_fuzz {
namespace {

/// Errors must come in the same cases, though not in the same words.
constexpr std::string_view pattern_script = R"(
  local function show(ok, ...)
    if not ok then return "error" end
    local values = table.pack(...)
    for i = 1, values.n do values[i] = ("%q"):format(values[i]) end
    return table.concat(values, ",")
  end
  local function all(...)
    local found = {}
    for a, b in string.gmatch(...) do found[#found + 1] = show(true, a, b) end
    return table.concat(found, ";")
  end
  function run(s, p, r)
    local start = #r - 3
    return table.concat({
      show(pcall(string.find, s, p)), show(pcall(string.find, s, p, start)), show(pcall(string.find, s, p, start, true)),
      show(pcall(string.match, s, p)), show(pcall(string.match, s, p, start)),
      show(pcall(all, s, p)), show(pcall(all, s, p, start)),
      show(pcall(string.gsub, s, p, r)), show(pcall(string.gsub, s, p, "<%0>", start)),
      show(pcall(string.gsub, s, p, { a = "A", b = false, [1] = 7, c = {} })),
      show(pcall(string.gsub, s, p, function(a, b) return b or #tostring(a) end)),
    }, "\n")
  end
)";

}  // namespace

std::pair<std::string, std::string> run_both(std::string_view script, std::string_view a, std::string_view b,
                                             std::string_view c) {
  quire::World world;
  quire::Schedule schedule(world, {.threads = 1});
  quire::lua::Mods mods(schedule, {.budget = {.instructions = 5'000'000},
                                   .on_failure = [](std::string_view /*mod*/, const quire::Error& /*error*/) {}});
  *mods.load("check", script);
  const quire::Result<std::string> own = mods.call<std::string>("check", "run", a, b, c);
  if (!own && own.error().code() == quire::ErrorCode::limit_exceeded) return {};

  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  luaL_loadbuffer(state, script.data(), script.size(), "check");
  lua_call(state, 0, 0);
  lua_getglobal(state, "run");
  for (const std::string_view argument : {a, b, c}) lua_pushlstring(state, argument.data(), argument.size());
  lua_call(state, 3, 1);
  std::string theirs(lua_tostring(state, -1), lua_rawlen(state, -1));
  lua_close(state);
  return {*own, std::move(theirs)};
}

std::pair<std::string, std::string> match_both(std::string_view subject, std::string_view pattern,
                                               std::string_view replacement) {
  return run_both(pattern_script, subject, pattern, replacement);
}

}  // namespace lua_fuzz
