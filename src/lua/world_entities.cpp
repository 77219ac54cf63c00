// The world's methods on entities and their components.
#include <algorithm>

#include "core/core.hpp"
#include "lua/arguments.hpp"
#include "quire/guest/concept.hpp"
#include "quire/guest/items.hpp"

namespace quire::detail::scripting {
namespace {

/// The arguments of spawn: a table of components, or a concept's name and a table of overrides.
class SpawnArguments {
 public:
  SpawnArguments(lua_State* state, int first) {
    charge_change(state);
    if (lua_type(state, first) != LUA_TSTRING) {
      staged_.add_table(state, first);
      return;
    }
    concept_ = manifest::find_concept(string_at(state, first));
    if (!concept_) raise(state, "there is no concept ", in_quotes(string_at(state, first)));
    staged_.add_table(state, first + 1);
    merged_ = concept_->values(staged_.values());
    for (const ComponentValue& value : merged_) {
      check_use(state, value.component, Use::insert);
      const bool copied = value.copier != nullptr && value.value != nullptr;
      charge_stored(state, 1, copied ? weigh(place_of(value.component.type(), value.value)) : value.component.size());
    }
  }

  [[nodiscard]] ComponentValues values() const { return concept_ ? ComponentValues(merged_) : staged_.values(); }

 private:
  StagedValues staged_;
  std::shared_ptr<const manifest::Concept> concept_;
  std::vector<ComponentValue> merged_;
};

int return_spawned(lua_State* state, Entity entity) {
  Script& script = script_of(state);
  if (script.turn.loading) script.made_by_load.entities.push_back(entity);
  return return_entity(state, entity);
}

int spawn_entity(lua_State* state) {
  Script& script = script_of(state);
  const SpawnArguments arguments(state, 2);
  check_room(state, 1);
  if (script.turn.alone()) return return_spawned(state, script.world().spawn(arguments.values()));
  script.turn.pending.push_back(defer(state, {}).spawn(arguments.values()));
  lua_pushinteger(state, -++script.provisional_ids);
  return 1;
}

int spawn_entity_at(lua_State* state) {
  // A far index takes a block of the world's sparse tables.
  constexpr std::size_t bytes_of_a_far_index = 256;
  check_alone_for(state, "spawn_at");
  const Entity id = entity_at(state, 2);
  const SpawnArguments arguments(state, 3);
  check_room(state, 1);
  charge_stored(state, 1, bytes_of_a_far_index);
  const Result<Entity> spawned = script_of(state).world().spawn_at(id, arguments.values());
  return spawned ? return_spawned(state, *spawned) : return_refusal(state, spawned.error());
}

int despawn_entity(lua_State* state) {
  const Script& script = script_of(state);
  const Subject subject = subject_at(state, 2);
  if (!subject.exists(script.world())) return return_boolean(state, false);
  charge_change(state);
  if (script.turn.alone()) return return_boolean(state, script.world().despawn(subject.entity));
  defer(state, subject).despawn(subject.target());
  return return_boolean(state, true);
}

/// Hooks may do anything, so they cannot run beside other systems.
bool has_set_hooks(const World& world, ComponentId component) {
  Observed* observed = world.core().observers.find(*component.component());
  return observed != nullptr &&
         (!observed->hooks_of(HookKind::replace).empty() || !observed->hooks_of(HookKind::set).empty());
}

int set_components(lua_State* state) {
  Script& script = script_of(state);
  World& world = script.world();
  const Subject subject = subject_at(state, 2);
  StagedValues staged;
  if (lua_istable(state, 3)) {
    staged.add_table(state, 3);
  } else {
    staged.add(state, declared_component_at(state, 3, Use::insert), lua_isnone(state, 4) ? 0 : 4);
  }
  if (!subject.exists(world)) return return_boolean(state, false);
  const bool overwrites = std::ranges::all_of(staged.values(), [&](const ComponentValue& value) {
    return world.has(subject.entity, value.component) && !has_set_hooks(world, value.component);
  });
  const bool at_once =
      overwrites && !world.core().queue.has_waiting(subject.entity) && !script.turn.deferred.contains(subject.entity);
  if (at_once) {
    for (const ComponentValue& value : staged.values()) script.meter.unstore(value.component.size());
  } else {
    charge_change(state);
  }
  if (script.turn.alone()) {
    world.set(subject.entity, staged.values());
  } else if (at_once) {
    for (const ComponentValue& value : staged.values()) assign(value, world.get_mut(subject.entity, value.component));
  } else {
    defer(state, subject).set(subject.target(), staged.values());
  }
  return return_boolean(state, true);
}

int add_component(lua_State* state) {
  const Script& script = script_of(state);
  const Subject subject = subject_at(state, 2);
  const ComponentId component = declared_component_at(state, 3, Use::insert);
  if (lua_gettop(state) > 3) raise(state, "add takes one name and no value. Use set");
  StagedValues().add(state, component, 0);  // refuses a type with no default, and charges for the rest
  if (!subject.exists(script.world())) return return_boolean(state, false);
  charge_change(state);
  if (script.turn.alone()) return return_boolean(state, script.world().add(subject.entity, component));
  defer(state, subject).add(subject.target(), component);
  return return_boolean(state, true);
}

int remove_components(lua_State* state) {
  const Script& script = script_of(state);
  const Subject subject = subject_at(state, 2);
  std::vector<ComponentId> components;
  for (int index = 3; index <= std::max(lua_gettop(state), 3); ++index)
    components.push_back(declared_component_at(state, index, Use::write));
  bool any = false;
  for (const ComponentId component : components) {
    if (!subject.exists(script.world())) break;
    charge_change(state);
    any = script.world().has(subject.entity, component) || any;
    if (script.turn.alone()) {
      script.world().remove(subject.entity, component);
    } else {
      defer(state, subject).remove(subject.target(), component);
    }
  }
  return return_boolean(state, any);
}

int get_component(lua_State* state) {
  const Entity entity = entity_at(state, 2);
  const ComponentId component = declared_component_at(state, 3, Use::read);
  push_component(state, {component, entity}, script_of(state).world().get(entity, component));
  return 1;
}

int has_components(lua_State* state) {
  const Entity entity = entity_at(state, 2);
  bool all = true;
  for (int index = 3; index <= std::max(lua_gettop(state), 3); ++index)
    all = script_of(state).world().has(entity, component_at(state, index)) && all;
  return return_boolean(state, all);
}

int list_components(lua_State* state) {
  const Entity entity = entity_at(state, 2);
  lua_newtable(state);
  charge(state, 100);
  for (const ComponentId component : guest_view.components(script_of(state).world(), entity)) {
    push_string(state, component.name());
    append_to_list(state);
  }
  return 1;
}

int is_alive(lua_State* state) {
  return return_boolean(state, !lua_isnil(state, 2) && script_of(state).world().alive(entity_at(state, 2)));
}

int return_count(lua_State* state, std::size_t count) {
  lua_pushinteger(state, static_cast<lua_Integer>(count));
  return 1;
}

int world_size(lua_State* state) { return return_count(state, script_of(state).world().size()); }
int index_of_id(lua_State* state) { return return_count(state, entity_at(state, 2).index()); }
int generation_of_id(lua_State* state) { return return_count(state, entity_at(state, 2).generation()); }

int id_of_parts(lua_State* state) {
  const lua_Integer index = luaL_checkinteger(state, 2);
  const lua_Integer generation = luaL_optinteger(state, 3, 0);
  luaL_argcheck(state, index >= 0 && index <= Entity::max_index, 2, "an index has 24 bits");
  luaL_argcheck(state, generation >= 0 && generation <= Entity::max_generation, 3, "a generation has 24 bits");
  push_entity(state, Entity::from_parts(static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(generation)));
  return 1;
}

int copy_value(lua_State* state) {
  lua_settop(state, 2);
  if (lua_isuserdata(state, 2) != 0) luaL_callmeta(state, 2, "__copy");
  return 1;
}

int enum_members(lua_State* state) {
  const auto found = manifest::find_enum(check_string(state, 2));
  if (!found) raise(state, "there is no enum ", in_quotes(string_at(state, 2)));
  lua_newtable(state);
  for (std::size_t number = 0; number < found->members.size(); ++number) {
    push_string(state, found->members[number].name);
    lua_pushinteger(state, static_cast<lua_Integer>(number));
    lua_rawset(state, -3);
  }
  return 1;
}

}  // namespace

void add_entity_methods(lua_State* state) {
  set_functions(state, {{"spawn", method<spawn_entity>},
                        {"spawn_at", method<spawn_entity_at>},
                        {"despawn", method<despawn_entity>},
                        {"set", method<set_components>},
                        {"add", method<add_component>},
                        {"remove", method<remove_components>},
                        {"get", method<get_component>},
                        {"has", method<has_components>},
                        {"components", method<list_components>},
                        {"alive", method<is_alive>},
                        {"size", method<world_size>},
                        {"index", method<index_of_id>},
                        {"generation", method<generation_of_id>},
                        {"id", method<id_of_parts>},
                        {"copy", method<copy_value>},
                        {"enum", method<enum_members>}});
}

}  // namespace quire::detail::scripting
