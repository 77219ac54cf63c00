#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "lua/sandbox/sandbox.hpp"
#include "quire/core/component.hpp"
#include "quire/core/connection.hpp"
#include "quire/core/notice.hpp"

namespace quire::detail::scripting {

class Script;

/// The observers and hooks of one script, and what they are looking at. The script knows both by number.
class ScriptObservers {
 public:
  // These two connect the function on top of the stack, and leave a handle in its place.
  /// A null entity stands for all.
  void add(lua_State* state, ComponentId type, Entity entity);
  void add_hook(lua_State* state, ComponentId component, HookKind kind);
  /// False if it has gone already.
  bool remove(lua_State* state, std::uint64_t number);
  /// For a script that will not run again.
  void clear() noexcept { connected_.clear(); }

  /// An error once its observer has returned.
  [[nodiscard]] UntypedNotice& notice(lua_State* state, std::uint64_t number) const;
  /// An error once its hook has returned.
  [[nodiscard]] const void* old_value(lua_State* state, std::uint64_t number) const;

  /// Set while the mod's next version loads, whose own hooks would do the same things again.
  bool hooks_paused = false;

 private:
  struct Observer {
    Connection connection;
    Entity entity;
    /// A reference in Lua's registry.
    int function;
  };

  /// What a running observer or hook has been given.
  struct Shown {
    std::uint64_t number;
    UntypedNotice* notice;
    const void* old_value;
  };

  void keep(lua_State* state, Entity entity, FunctionRef<Connection(std::uint64_t number)> connect);
  /// Calls an observer's function with what `push_arguments(state, number of the showing)` pushes.
  void show(Script& script, std::uint64_t observer, Shown shown,
            FunctionRef<void(lua_State*, std::uint64_t)> push_arguments);
  [[nodiscard]] const Shown* find_shown(lua_State* state, std::uint64_t number) const;
  void drop_those_of_the_dead(lua_State* state);

  std::map<std::uint64_t, Observer> connected_;
  std::vector<Shown> shown_;
  std::uint64_t last_number_ = 0;
  std::size_t drop_at_ = 1024;
};

}  // namespace quire::detail::scripting
