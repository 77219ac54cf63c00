#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/access/system_state.hpp"
#include "lua/sandbox/sandbox.hpp"

namespace quire::detail::scripting {

/// Gives math.random two sequences. Snapshots and files hold the one that the simulation draws from, and the systems
/// that present cannot disturb it.
class RandomState {
 public:
  /// Call it when the top level has run.
  RandomState(lua_State* state, Core& core, std::string name);

  void begin_turn(bool simulates) noexcept;
  void end_turn() noexcept;

  /// Call it before the script can replace math.random. An error if the generator is not Lua's own.
  static void find_generator(lua_State* state);

 private:
  using Words = std::array<std::uint64_t, 4>;

  /// In Lua's heap.
  void* generator_;
  Words after_load_{};
  /// All zeros, which a generator never is, stands for after_load_. A restore that knows nothing of the mod gives that.
  Words simulating_{};
  Words presenting_{};
  bool simulates_ = false;
  ListedSystemState listed_;
};

}  // namespace quire::detail::scripting
