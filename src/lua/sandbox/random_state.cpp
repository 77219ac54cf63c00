#include "lua/sandbox/random_state.hpp"

#include <cstring>

#include "core/access/world_ref.hpp"
#include "core/types/numbers.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* generator_key = "quire.generator";

void* kept_generator(lua_State* state) {
  lua_getfield(state, LUA_REGISTRYINDEX, generator_key);
  void* generator = lua_touserdata(state, -1);
  lua_pop(state, 1);
  return generator;
}

}  // namespace

void RandomState::find_generator(lua_State* state) {
  lua_getglobal(state, "math");
  lua_getfield(state, -1, "random");
  if (lua_getupvalue(state, -1, 1) == nullptr || lua_type(state, -1) != LUA_TUSERDATA ||
      lua_rawlen(state, -1) != sizeof(Words)) {
    raise(state, "this build of Lua has a math.random of its own. Link an unchanged " LUA_VERSION);
  }
  lua_setfield(state, LUA_REGISTRYINDEX, generator_key);
  lua_pop(state, 2);
}

RandomState::RandomState(lua_State* state, Core& core, std::string name)
    : generator_(kept_generator(state)), listed_(WorldRef(core), {std::move(name)}) {
  presenting_ = after_load_ = load_as<Words>(generator_);
  for (std::uint64_t& word : presenting_) word *= 0x9E3779B97F4A7C15;
  listed_->locals.push_back({&simulating_, &type_of<Words>(), ComponentId::of<Words>()});
}

void RandomState::begin_turn(bool simulates) noexcept {
  simulates_ = simulates;
  const Words& words = !simulates ? presenting_ : simulating_ == Words{} ? after_load_ : simulating_;
  std::memcpy(generator_, words.data(), sizeof(Words));
}

void RandomState::end_turn() noexcept {
  const auto words = load_as<Words>(generator_);
  if (simulates_) {
    simulating_ = words == after_load_ ? Words{} : words;
  } else {
    presenting_ = words;
  }
}

}  // namespace quire::detail::scripting
