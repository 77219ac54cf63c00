#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "quire/lua/detail/host_function.hpp"
#include "quire/lua/options.hpp"
#include "quire/schedule/schedule.hpp"

namespace quire::detail::scripting {
class ModList;
}

namespace quire::lua {

/// Where scripts may call a function of the host.
enum class Reach : std::uint8_t {
  /// Anywhere, so perhaps on a worker thread while C++ systems run. It must leave the world alone.
  own_state,
  /// Only where the script has the world to itself: at its top level, in Mods::call, and in an exclusive system.
  world,
};

struct ModStatus {
  std::string name;
  /// Why it was switched off, with the traceback. Empty while it runs.
  std::optional<Error> failure;
  /// Bytes of its memory budget in use.
  std::size_t memory = 0;
  /// What its latest turn was charged, to within a few hundred.
  std::uint64_t instructions = 0;
  /// As the schedule knows them: "mod/system".
  std::vector<std::string> systems;
};

/// The Lua mods of one schedule. Each has a Lua state of its own, and sees only guest_visible and guest_readonly
/// components. No two mods run at once, so neither do the functions that they are offered.
///
///     quire::lua::Mods mods(schedule);
///     mods.offer("play_sound", [&](std::string name, float volume) { audio.play(name, volume); });
///     if (auto loaded = mods.load_file("mods/regen.lua"); !loaded) std::cerr << loaded.error().message();
///
/// Call it between ticks, from one thread at a time. Loading, unloading or calling from inside a mod's turn, or loading
/// or unloading during a tick or a loop, is the error `busy`.
class Mods {
 public:
  static constexpr std::size_t max_script_bytes = std::size_t{16} << 20;

  /// The schedule must not move while this lives.
  explicit Mods(Schedule& schedule, Options options = {});
  Mods(Mods&& other) noexcept;
  Mods& operator=(Mods&& other) noexcept;
  /// Unloads every mod. It may be destroyed after the schedule and the world.
  ~Mods();

  /// Runs a script's top level and adds the systems that it declares. If a mod has that name already, this one takes
  /// its place. After an error the old mod goes on, and the entities that the new one spawned are taken back.
  Result<void> load(std::string_view name, std::string_view source, const std::optional<Budget>& budget = {});
  /// Loads a script from a file, as the mod with the file's name less its extension. A name that another file has is
  /// `already_exists`.
  Result<void> load_file(const std::filesystem::path& path, const std::optional<Budget>& budget = {});
  /// Loads a mod again, from its file if it came from one, which also switches a failed one back on.
  Result<void> reload(std::string_view name);
  /// Removes a mod, its systems and its hooks. The world keeps its data, and the process its components. It is `busy`
  /// while a system of the host is ordered against one of the mod's without ignore_missing().
  Result<void> unload(std::string_view name);

  /// Empty if no mod has that name.
  [[nodiscard]] std::optional<ModStatus> status(std::string_view name) const;
  /// In the order first loaded.
  [[nodiscard]] std::vector<std::string> names() const;

  /// Lets the mods that are loaded from now on call `host.NAME(...)`. Parameters and the result may be of any field
  /// type or std::string_view. An Error in a returned Result, or an exception, becomes an error in the script.
  template <class F>
  void offer(std::string_view name, F function, Reach reach = Reach::own_state) {
    using Parameters = decltype(detail::parameters_of(function));
    offer_function(name, detail::erase_host_function(std::move(function), Parameters{}), reach);
  }
  /// Lets mods call `world:instantiate(name)`. The copies get its host-only components too, which stay unseen.
  void offer_prefab(std::string_view name, Prefab prefab);

  /// lua::annotations, with the functions that have been offered.
  [[nodiscard]] std::string annotations() const;

  /// Calls a global function of a mod, which has the world to itself: do it between ticks or in a system that takes a
  /// World&. No such function is `not_found`. An error in the script also switches the mod off.
  template <class R = void, class... Args>
  Result<R> call(std::string_view mod, std::string_view function, const Args&... arguments) {
    const auto run = [&](detail::TypedAddress result, detail::Crossing<const Args&>... values) {
      const std::array<detail::TypedAddress, sizeof...(Args)> addresses{detail::typed_address(values)...};
      return call_function(mod, function, addresses, result);
    };
    if constexpr (std::is_void_v<R>) {
      return run({}, detail::Crossing<const Args&>(arguments)...);
    } else {
      R result{};
      const Result<void> called = run(detail::typed_address(result), detail::Crossing<const Args&>(arguments)...);
      if (!called) return called.error();
      return result;
    }
  }

 private:
  void offer_function(std::string_view name, detail::HostFunction function, Reach reach);
  Result<void> call_function(std::string_view mod, std::string_view function,
                             std::span<const detail::TypedAddress> arguments, detail::TypedAddress result);
  [[nodiscard]] detail::scripting::ModList& list() const;

  std::unique_ptr<detail::scripting::ModList> list_;
};

}  // namespace quire::lua
