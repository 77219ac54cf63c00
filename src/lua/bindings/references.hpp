// What a script holds in place of a structure or a list that lives in the world. A reference has no address in it, and
// is looked up at each use.
#pragma once

#include <array>
#include <cstdint>

#include "lua/bindings/values.hpp"
#include "quire/core/component.hpp"

namespace quire::detail::scripting {

/// Where a value lives. The comments say what Reference::key is.
enum class Home : std::uint8_t {
  own,        ///< On the entity, or as a resource. No key.
  inherited,  ///< On the entity, which is the base of the one that was asked. It is only read. No key.
  link,       ///< On a link from the entity. The target's bits.
  joined,     ///< On some other entity, for a loop that only reads it. The bits of the row's handle, with its column.
  notice,     ///< In a notice that is being observed. Its number.
  replaced,   ///< Wherever the world shows it to an on_replace hook, which only reads it. The number of that showing.
};

struct Reference {
  static constexpr std::size_t deepest = 15;

  [[nodiscard]] Reference member(std::size_t number) const noexcept {
    Reference inner = *this;
    inner.path[inner.depth++] = static_cast<std::uint32_t>(number);
    return inner;
  }

  ComponentId component;
  /// Null for a resource.
  Entity entity{};
  /// The loop that it came from, or 0.
  std::uint64_t loop = 0;
  /// ReplacedValues::now() when the script got it.
  std::uint64_t taken = 0;
  std::uint32_t depth = 0;
  /// The number of a field or an item at each level.
  std::array<std::uint32_t, deepest> path{};
  Home home = Home::own;
  std::uint64_t key = 0;
};

[[nodiscard]] Reference reference_to_link(ComponentId relation, Entity source, Entity target);

void open_references(lua_State* state);
/// A new metatable with all that works on a reference or on a row's handle.
void push_reference_metatable(lua_State* state, const char* name);

/// nil for null, true for a tag, the reference for a structure or a list, and a copy of anything else.
void push_component(lua_State* state, const Reference& reference, const void* value);

/// The same for any part of a component.
void push_place(lua_State* state, const Reference& reference, LiveValue live);
/// Overwrites a part of a component with the Lua value at `index`, or after an error does not.
void assign_place(lua_State* state, const Reference& reference, LiveValue live, int index, const ValuePath& path);
/// The same for a whole component that is no tag. It runs no hooks.
void assign_component(lua_State* state, const Reference& root, void* value, int index);

/// Call it just before a component or a resource, whose value is `old`, gets the Lua value at `index`, which is 0 for
/// the default. `old` is null if there is none. With `may_move`, nothing reads the old value in between.
void note_replacement(lua_State* state, const Reference& root, const void* old, int index, bool may_move);

/// __index and __newindex.
int get_member(lua_State* state);
int set_member(lua_State* state);

[[noreturn]] void raise_kept_past_loop(lua_State* state, ComponentId component);
/// For a write to a value that a join or a base has given.
[[noreturn]] void raise_shared(lua_State* state, ComponentId component);
/// For a write through what was taken before an assignment.
[[noreturn]] void raise_replaced(lua_State* state, std::string_view path);

}  // namespace quire::detail::scripting
