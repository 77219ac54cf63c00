// Reads the arguments of the world's methods, and holds a script to what it may use.
#pragma once

#include <forward_list>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "core/types/values.hpp"
#include "guest/view.hpp"
#include "lua/bindings/script.hpp"

namespace quire::detail::scripting {

inline constexpr View guest_view = View::of_guest();

template <lua_CFunction Body>
int checked_method(lua_State* state) {
  constexpr std::uint64_t cost = 8;
  if (lua_topointer(state, 1) != script_of(state).world_table)
    raise(state, "call the world's methods with a colon, as in world:spawn()");
  charge(state, cost);
  const int results = Body(state);
  if (script_of(state).turn.error) raise(state, "a hook or an observer has failed");
  return results;
}
template <lua_CFunction Body>
inline constexpr NativeFunction method = guarded<checked_method<Body>>;

inline void raise_unless(lua_State* state, const Result<void>& result) {
  if (!result) raise_text(state, result.error().message());
}
inline int return_boolean(lua_State* state, bool value) {
  lua_pushboolean(state, value ? 1 : 0);
  return 1;
}
inline int return_count(lua_State* state, std::size_t count) {
  lua_pushinteger(state, static_cast<lua_Integer>(count));
  return 1;
}
/// nil for the null id.
int return_entity(lua_State* state, Entity entity);
/// nil and the message.
int return_refusal(lua_State* state, const Error& error);
/// Adds the value on top of the stack to the list below it.
void append_to_list(lua_State* state);

/// Pushes a list of the entities.
int return_entities(lua_State* state, std::span<const Entity> entities);
/// Makes the metatable of a kind of object that has only methods.
void define_class(lua_State* state, const char* metatable, std::initializer_list<NamedFunction> methods);

/// An error unless the script has the world to itself.
void check_alone_for(lua_State* state, std::string_view what);
/// An error if guests may not do this, or the running system has not declared it.
void check_use(lua_State* state, ComponentId component, Use use);
/// Checks only what guests may do.
[[nodiscard]] ComponentId component_at(lua_State* state, int index, Use use = Use::read);
/// Also checks that the running system has declared the use.
[[nodiscard]] ComponentId declared_component_at(lua_State* state, int index, Use use);

/// A whole number that is no id gives an entity that is never alive.
[[nodiscard]] Entity entity_at(lua_State* state, int index);

/// An entity, or one that this turn has asked for and that will be spawned after the stage.
struct EntityArgument {
  Entity entity;
  const Pending* pending = nullptr;

  [[nodiscard]] CommandTarget target() const { return pending != nullptr ? CommandTarget(*pending) : entity; }
  [[nodiscard]] bool exists(const World& world) const { return pending != nullptr || world.alive(entity); }
};
[[nodiscard]] EntityArgument entity_argument_at(lua_State* state, int index);
/// Pushes the provisional id of a spawn that the turn has recorded.
int return_provisional(lua_State* state, const Pending& spawn);
/// The commands of a system that shares the world, for one more that concerns `argument`.
[[nodiscard]] Commands& defer(lua_State* state, const EntityArgument& argument);
/// Charges for adding or removing an entity, a component or a link.
void charge_change(lua_State* state);
/// Charges for a list of components that is new to the script. `origin` tells apart lists that extend different ones.
void charge_bundle(lua_State* state, ComponentValues values, const Bundle* origin = nullptr);
/// Charges for the defaults that inserting the values may bring along.
void charge_needs(lua_State* state, ComponentValues values);
/// An error if the budget has no room for that many more entities.
void check_entity_budget(lua_State* state, std::size_t entities);
/// An error if the budget has no room for that many more entities, or if they would take indices that are kept for the
/// host.
void check_room(lua_State* state, std::size_t entities);

/// An error if the table has any other key, but for the numbers from 1 to `listed`.
void check_options(lua_State* state, int table, std::initializer_list<std::string_view> known, lua_Integer listed = 0);
/// Calls `visit(index)` for the option's value, or for each of its items if it is a list.
void for_each_in_option(lua_State* state, int table, const char* option, FunctionRef<void(int)> visit);
/// Leaves `flag` alone if the option is not given.
void read_flag(lua_State* state, int table, const char* option, bool& flag);

/// Component values that a script has given, on their way into the world.
class ScriptValues {
 public:
  /// With index 0, the default value.
  void add(lua_State* state, ComponentId component, int index);
  /// From a table of names to values, in which a bare name stands for the default. It may be nil.
  void add_table(lua_State* state, int table);

  [[nodiscard]] ComponentValues values() const noexcept { return values_; }
  /// What was charged for their defaults.
  [[nodiscard]] std::size_t default_bytes() const noexcept { return default_bytes_; }

 private:
  std::size_t default_bytes_ = 0;
  std::forward_list<TemporaryValue> memory_;
  std::vector<ComponentValue> values_;
};

/// Constructs the default value, and reads the Lua value over it unless `index` is 0. Returns what it charged for
/// the default.
std::size_t make_value(lua_State* state, TemporaryValue& value, ComponentId component, int index);

}  // namespace quire::detail::scripting
