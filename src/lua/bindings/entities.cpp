// The world's methods on entities and their components.
#include <algorithm>

#include "core/access/blocks.hpp"
#include "core/access/changes.hpp"
#include "core/access/ids.hpp"
#include "core/access/world_ref.hpp"
#include "lua/bindings/arguments.hpp"
#include "lua/bindings/indices.hpp"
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
    charge_bundle(state, merged_);
    for (const ComponentValue& value : merged_) {
      check_use(state, value.component, Use::insert);
      const bool copied = value.copier != nullptr && value.value != nullptr;
      charge_stored(state, 1, copied ? weigh(live_value(value.component.type(), value.value)) : value.component.size());
    }
  }

  [[nodiscard]] ComponentValues values() const { return concept_ ? ComponentValues(merged_) : staged_.values(); }

 private:
  ScriptValues staged_;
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
  charge_needs(state, arguments.values());
  check_room(state, 1);
  if (script.turn.alone()) return return_spawned(state, script.hooked_world()->spawn(arguments.values()));
  return return_provisional(state, defer(state, {}).spawn(arguments.values()));
}

/// Whether this index needs a block of records of its own, in a world that has many such blocks for its size.
bool would_scatter(const IdTable& table, std::uint32_t index) noexcept {
  constexpr std::size_t block = ids_per_block;
  constexpr std::size_t free_blocks = 2048;
  const bool is_near = index >= table.first() && index - table.first() < (2 * table.live_count()) + block;
  return !is_near && !table.has_record(index) &&
         table.scattered_records() >= (free_blocks * block) + (4 * table.live_count());
}

constexpr std::uint32_t half_of_generations = retired_generation / 2;

/// How many indices of the range have used more than half of their generations.
std::size_t count_worn(lua_State* state, const IdTable& table) {
  IdTable::Count count;
  for (auto index = table.next_record(table.first()); index && *index <= table.last();
       index = table.next_record(*index + 1)) {
    ++count.steps;
    if (table.next_generation(*index) > half_of_generations) ++count.found;
  }
  charge(state, count.steps / 4);
  return count.found;
}

/// Refuses an id that would use up more of the world than a spawned one. World::spawn_at refuses the rest.
Result<void> check_chosen_id(lua_State* state, Entity id) {
  constexpr std::size_t indices_for_each_worn = 1024;
  Script& script = script_of(state);
  const IdTable table(script.world().core());
  if (id.bits() >> 48 != 0 || id.index() == 0 || table.at(id.index())) return {};
  const auto refuse = [&](std::string_view reason) {
    return Error(ErrorCode::limit_exceeded, text("cannot spawn at ", id, ": ", reason));
  };
  if (would_scatter(table, id.index()))
    return refuse("the chosen indices lie too far apart. Choose one near an index that has been used");
  const bool wears = id.generation() >= half_of_generations && in_range(table, id.index()) &&
                     id.generation() > table.next_generation(id.index());
  if (!wears) return {};
  std::optional<std::size_t>& worn = script.turn.worn_indices;
  if (!worn) worn = count_worn(state, table);
  if (*worn >= range_size(table) / indices_for_each_worn)
    return refuse("too many indices are near their last generation. Choose a generation below 8388608");
  ++*worn;
  return {};
}

int spawn_entity_at(lua_State* state) {
  // A far index takes a block of the world's sparse tables.
  constexpr std::size_t bytes_of_a_far_index = 256;
  check_alone_for(state, "spawn_at");
  const Entity id = entity_at(state, 2);
  const SpawnArguments arguments(state, 3);
  charge_needs(state, arguments.values());
  in_range(IdTable(script_of(state).world().core()), id.index()) ? check_room(state, 1) : check_entity_budget(state, 1);
  charge_stored(state, 1, bytes_of_a_far_index);
  if (const Result<void> allowed = check_chosen_id(state, id); !allowed) return return_refusal(state, allowed.error());
  if (!script_of(state).world().alive(id)) {
    for (const ComponentValue& value : arguments.values())
      note_replacement(state, {value.component, id}, nullptr, 0, false);
  }
  const Result<Entity> spawned = script_of(state).hooked_world()->spawn_at(id, arguments.values());
  return spawned ? return_spawned(state, *spawned) : return_refusal(state, spawned.error());
}

int despawn_entity(lua_State* state) {
  Script& script = script_of(state);
  const EntityArgument argument = entity_argument_at(state, 2);
  if (!argument.exists(script.world())) return return_boolean(state, false);
  charge_change(state);
  script.turn.has_removed = true;
  if (script.turn.alone()) return return_boolean(state, script.hooked_world()->despawn(argument.entity));
  defer(state, argument).despawn(argument.target());
  return return_boolean(state, true);
}

/// Hooks may do anything, so they cannot run beside other systems.
bool has_set_hooks(const World& world, ComponentId component) {
  return has_hooks(world.core(), *component.component(), HookKind::replace) ||
         has_hooks(world.core(), *component.component(), HookKind::set);
}

/// The world looks up the components that an entity lacks as a list of their own.
void charge_absent(lua_State* state, Entity entity, ComponentValues values) {
  if (values.size() < 3) return;
  std::vector<ComponentValue> absent(values.begin(), values.end());
  std::erase_if(absent,
                [&](const ComponentValue& value) { return script_of(state).world().has(entity, value.component); });
  charge_bundle(state, absent);
}

/// For set, whose third argument is a table of components, or a name that a value may follow.
void note_replacements(lua_State* state, Entity entity, ComponentValues values, bool may_move) {
  const int top = lua_gettop(state);
  for (const ComponentValue& value : values) {
    int given = top > 3 ? 4 : 0;
    if (lua_istable(state, 3)) {
      push_string(state, value.component.name());
      lua_rawget(state, 3);
      given = top + 1;
    }
    const void* old = script_of(state).world().get(entity, value.component);
    note_replacement(state, {value.component, entity}, old, given, may_move);
    lua_settop(state, top);
  }
}

int set_components(lua_State* state) {
  Script& script = script_of(state);
  World& world = script.world();
  const EntityArgument argument = entity_argument_at(state, 2);
  ScriptValues staged;
  if (lua_istable(state, 3)) {
    staged.add_table(state, 3);
  } else {
    staged.add(state, declared_component_at(state, 3, Use::insert), lua_isnone(state, 4) ? 0 : 4);
  }
  if (!argument.exists(world)) return return_boolean(state, false);
  const bool overwrites = std::ranges::all_of(staged.values(), [&](const ComponentValue& value) {
    return world.has(argument.entity, value.component) && !has_set_hooks(world, value.component);
  });
  const bool at_once =
      overwrites && !has_queued_for(world.core(), argument.entity) && !script.turn.deferred.contains(argument.entity);
  if (at_once) {
    std::size_t freed = 0;
    for (const ComponentValue& value : staged.values()) {
      if (value.component.size() != 0)
        freed += weigh(live_value(value.component.type(), world.get(argument.entity, value.component)));
    }
    script.meter.unstore(std::min(freed, staged.default_bytes()));
  } else {
    charge_change(state);
    charge_absent(state, argument.entity, staged.values());
    charge_needs(state, staged.values());
  }
  // With several values, an error could come between moving one and replacing it.
  if (script.turn.alone() || at_once)
    note_replacements(state, argument.entity, staged.values(), at_once && staged.values().size() == 1);
  if (script.turn.alone()) {
    script.hooked_world()->set(argument.entity, staged.values());
  } else if (at_once) {
    for (const ComponentValue& value : staged.values()) assign(value, world.get_mut(argument.entity, value.component));
  } else {
    defer(state, argument).set(argument.target(), staged.values());
  }
  return return_boolean(state, true);
}

int add_component(lua_State* state) {
  const Script& script = script_of(state);
  const EntityArgument argument = entity_argument_at(state, 2);
  const ComponentId component = declared_component_at(state, 3, Use::insert);
  if (lua_gettop(state) > 3) raise(state, "add takes one name and no value. Use set");
  ScriptValues staged;
  staged.add(state, component, 0);  // refuses a type with no default, and charges for the rest
  if (!argument.exists(script.world())) return return_boolean(state, false);
  charge_change(state);
  charge_needs(state, staged.values());
  if (script.turn.alone() && !script.world().has(argument.entity, component))
    note_replacement(state, {component, argument.entity}, nullptr, 0, false);
  if (script.turn.alone()) return return_boolean(state, script.hooked_world()->add(argument.entity, component));
  defer(state, argument).add(argument.target(), component);
  return return_boolean(state, true);
}

int remove_components(lua_State* state) {
  Script& script = script_of(state);
  const EntityArgument argument = entity_argument_at(state, 2);
  std::vector<ComponentId> components;
  for (int index = 3; index <= std::max(lua_gettop(state), 3); ++index)
    components.push_back(declared_component_at(state, index, Use::write));
  script.turn.has_removed = true;
  bool any = false;
  for (const ComponentId component : components) {
    if (!argument.exists(script.world())) break;
    charge_change(state);
    any = script.world().has(argument.entity, component) || any;
    if (script.turn.alone()) {
      script.hooked_world()->remove(argument.entity, component);
    } else {
      defer(state, argument).remove(argument.target(), component);
    }
  }
  return return_boolean(state, any);
}

int get_component(lua_State* state) {
  const Entity entity = entity_at(state, 2);
  const ComponentId component = declared_component_at(state, 3, Use::read);
  raise_unless(state, check_not_on_links(component));
  push_component(state, {component, entity}, script_of(state).world().get(entity, component));
  return 1;
}

/// The value, and the entity that has it.
int get_inherited(lua_State* state) {
  const World& world = script_of(state).world();
  Entity owner = entity_at(state, 2);
  const ComponentId component = declared_component_at(state, 3, Use::read);
  raise_unless(state, check_not_on_links(component));
  for (; owner && !world.has(owner, component); owner = world.target<IsA>(owner)) charge(state, 4);
  push_component(state, {.component = component, .entity = owner, .home = Home::inherited},
                 world.get(owner, component));
  return 1 + return_entity(state, owner);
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

// World::record's number for an archetype would tell of the host's own components, and differs after a restore.
int entity_record(lua_State* state) {
  const World& world = script_of(state).world();
  const Entity entity = entity_at(state, 2);
  if (!world.alive(entity)) return return_entity(state, {});
  charge(state, 100);
  std::vector<std::string_view> names;
  const auto note = [&](const Component& component) {
    if (guest_view.sees(component.id()) && !component.unloaded) names.emplace_back(component.name);
  };
  for_each_component(world.core(), entity, note, false);
  std::ranges::sort(names);
  lua_createtable(state, 0, 4);
  lua_newtable(state);
  std::uint64_t archetype = 0;
  for (const std::string_view name : names) {
    archetype = mix_name(mix_name(archetype, name), "\n");
    push_string(state, name);
    append_to_list(state);
  }
  lua_setfield(state, -2, "components");
  const auto set_number = [&](const char* key, std::uint64_t number) {
    lua_pushinteger(state, static_cast<lua_Integer>(number));
    lua_setfield(state, -2, key);
  };
  const Location location = locate(world.core(), entity, nullptr);
  set_number("archetype", archetype >> 1);
  set_number("page", page_of(location));
  set_number("row", row_of(location));
  return 1;
}

int is_alive(lua_State* state) {
  return return_boolean(state, !lua_isnil(state, 2) && script_of(state).world().alive(entity_at(state, 2)));
}

int is_detached(lua_State* state) {
  return return_boolean(state, !lua_isnil(state, 2) && script_of(state).world().detached(entity_at(state, 2)));
}

int world_size(lua_State* state) { return return_count(state, script_of(state).world().size()); }
/// With a name in place of an id, it is World::index.
int index_of_id(lua_State* state) {
  return lua_type(state, 2) == LUA_TSTRING ? open_value_index(state) : return_count(state, entity_at(state, 2).index());
}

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
                        {"inherited", method<get_inherited>},
                        {"has", method<has_components>},
                        {"components", method<list_components>},
                        {"record", method<entity_record>},
                        {"alive", method<is_alive>},
                        {"detached", method<is_detached>},
                        {"size", method<world_size>},
                        {"index", method<index_of_id>},
                        {"generation", method<generation_of_id>},
                        {"id", method<id_of_parts>},
                        {"copy", method<copy_value>},
                        {"enum", method<enum_members>}});
}

}  // namespace quire::detail::scripting
