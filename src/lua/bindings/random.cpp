// world:random, and the methods of what it gives.
#include <array>
#include <new>

#include "guest/keyed_random.hpp"
#include "lua/bindings/arguments.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* random_metatable = "quire.random";

int start_random(lua_State* state) {
  std::array<std::uint64_t, most_random_keys + 1> keys{};
  std::size_t count = 0;
  for (int index = 2; index <= lua_gettop(state) && count < keys.size(); ++index)
    keys[count++] = static_cast<std::uint64_t>(luaL_checkinteger(state, index));
  const Result<Random> made = random_of(std::span(keys).first(count));
  if (!made) raise_text(state, made.error().message());
  ::new (lua_newuserdatauv(state, sizeof(Random), 0)) Random(*made);
  luaL_setmetatable(state, random_metatable);
  return 1;
}

Random& generator_of(lua_State* state) {
  charge(state, 4);
  return *static_cast<Random*>(luaL_checkudata(state, 1, random_metatable));
}

template <class T>
T draw_or_raise(lua_State* state, Random& random, T low, T high) {
  const Result<T> drawn = draw_between(random, low, high);
  if (!drawn) raise_text(state, drawn.error().message());
  return *drawn;
}

int draw_real(lua_State* state) {
  Random& random = generator_of(state);
  const lua_Number low = luaL_checknumber(state, 2);
  lua_pushnumber(state, draw_or_raise(state, random, low, luaL_checknumber(state, 3)));
  return 1;
}

int draw_integer(lua_State* state) {
  Random& random = generator_of(state);
  const lua_Integer low = luaL_checkinteger(state, 2);
  lua_pushinteger(state, draw_or_raise(state, random, low, luaL_checkinteger(state, 3)));
  return 1;
}

int draw_chance(lua_State* state) {
  Random& random = generator_of(state);
  return return_boolean(state, random.chance(luaL_checknumber(state, 2)));
}

}  // namespace

void add_random_methods(lua_State* state) {
  set_functions(state, {{"random", method<start_random>}});
  define_class(state, random_metatable,
               {{"uniform", guarded<draw_real>}, {"integer", guarded<draw_integer>}, {"chance", guarded<draw_chance>}});
}

}  // namespace quire::detail::scripting
