// The world's methods on pools and groups. To a script a pool is a group of one.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <memory>
#include <new>
#include <unordered_map>

#include "core/access/blocks.hpp"
#include "lua/bindings/arguments.hpp"
#include "lua/sandbox/library.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* pool_metatable = "quire.pool";
constexpr const char* pool_values_metatable = "quire.values";

struct ScriptPool {
  [[nodiscard]] std::span<const ComponentId> components() const { return std::span(members).first(count); }
  [[nodiscard]] bool is_group() const { return count > 1; }

  std::array<ComponentId, RowHandle::columns> members{};
  std::size_t count = 0;
};

/// The values of the entities that a pool had at one moment. Their ids follow it in the same userdata.
struct PoolValues {
  [[nodiscard]] std::span<Entity> entities() { return {reinterpret_cast<Entity*>(this + 1), size}; }

  ComponentId component;
  std::size_t size;
};

/// Why a script cannot have the component's pool, or nothing.
std::string_view lack_of_pool(const Component& component) {
  if (component.relation != nullptr || component.described_as_relation()) return " stands for links. Use a query";
  if (component.attributes.resource_only) return " is a resource. Use world:resource";
  if (component.attributes.external) return " is external, so a restore would not keep its pool's order. Use a query";
  return component.pooled ? "" : " has no pool, because it lives in pages. Make it pooled, or use world:columns";
}

ComponentId pooled_component_at(lua_State* state, int index) {
  const ComponentId component = component_at(state, index);
  if (const std::string_view lack = lack_of_pool(*component.component()); !lack.empty())
    raise(state, component.name(), lack);
  return component;
}

int return_pool(lua_State* state, const ScriptPool& pool) {
  ::new (lua_newuserdatauv(state, sizeof pool, 0)) ScriptPool(pool);
  luaL_setmetatable(state, pool_metatable);
  return 1;
}

/// The pool or group at index 1.
const ScriptPool& own_pool(lua_State* state) {
  const auto& pool = *static_cast<const ScriptPool*>(luaL_checkudata(state, 1, pool_metatable));
  charge(state, 8 + pool.count);
  for (const ComponentId component : pool.components()) raise_unless(state, guest_view.check(component, Use::read));
  return pool;
}

/// Good until the next change.
std::span<const Entity> entities_of(const World& world, const ScriptPool& pool) {
  const UntypedPool first = world.pool(pool.members[0]);
  return pool.is_group() ? UntypedGroup(first).entities() : first.entities();
}

int open_pool(lua_State* state) {
  if (lua_gettop(state) > 2) raise(state, "a pool has one component. For several, use world:group");
  return return_pool(state, {{pooled_component_at(state, 2)}, 1});
}

// A pool that was first used after a snapshot outlives the restore, empty.
int list_pools(lua_State* state) {
  std::vector<std::string_view> names;
  for (const PoolView& pool : pools_of(script_of(state).world().core())) {
    charge(state, 4);
    if (!pool.ids.empty() && guest_view.check(pool.component->id(), Use::read) && lack_of_pool(*pool.component).empty())
      names.emplace_back(pool.component->name);
  }
  std::ranges::sort(names);
  lua_newtable(state);
  for (const std::string_view name : names) {
    push_string(state, name);
    append_to_list(state);
  }
  return 1;
}

/// False if none of the pools is in a group. An error if one is in another.
bool is_grouped(lua_State* state, const ScriptPool& group) {
  for (const ComponentId component : group.components()) {
    const std::vector<const Component*> known = group_of(script_of(state).world().core(), *component.component());
    if (known.empty()) continue;
    if (std::ranges::is_permutation(known, group.components(), {}, {}, &ComponentId::component)) return true;
    // The world's own message would name members that only the host sees.
    raise(state, "the pool of ", component.name(), " belongs to another group. Use a query");
  }
  return false;
}

int open_group(lua_State* state) {
  Script& script = script_of(state);
  ScriptPool group;
  if (lua_gettop(state) < 3 || static_cast<std::size_t>(lua_gettop(state)) > group.members.size() + 1)
    raise(state, "a group has 2 to ", group.members.size(), " components. For one, use world:pool");
  for (int index = 2; index <= lua_gettop(state); ++index) {
    const ComponentId component = pooled_component_at(state, index);
    if (std::ranges::count(group.components(), component) != 0)
      raise(state, "one call names ", component.name(), " twice. Name it once");
    group.members[group.count++] = component;
  }
  if (is_grouped(state, group)) return return_pool(state, group);
  if (!script.turn.loading) raise(state, "a restore does not undo a group, so make it at the top of the script");
  for (const ComponentId component : group.components()) {
    check_use(state, component, Use::write);
    charge(state, 100 + script.world().pool(component).size());
  }
  const Result<UntypedGroup> made = script.hooked_world()->group(group.components());
  if (!made) raise_text(state, made.error().message());
  return return_pool(state, group);
}

int size_of_pool(lua_State* state) {
  return return_count(state, entities_of(script_of(state).world(), own_pool(state)).size());
}

int pool_contains(lua_State* state) {
  const ScriptPool& pool = own_pool(state);
  const Entity entity = entity_at(state, 2);
  const auto has = [&](ComponentId component) { return script_of(state).world().has(entity, component); };
  return return_boolean(state, std::ranges::all_of(pool.components(), has));
}

int list_pool_entities(lua_State* state) {
  return return_entities(state, entities_of(script_of(state).world(), own_pool(state)));
}

/// The member whose values a call means: a pool's only one, or the one of a group that is named at index 2.
ComponentId member_with_values(lua_State* state, const ScriptPool& pool, bool is_named) {
  const ComponentId component = is_named ? component_at(state, 2) : pool.members[0];
  if (std::ranges::count(pool.components(), component) == 0)
    raise(state, component.name(), " is not in this pool or group");
  if (component.size() == 0) raise(state, component.name(), " is a tag, and has no values. Use entities()");
  check_use(state, component, Use::read);
  return component;
}

int list_pool_values(lua_State* state) {
  const ScriptPool& pool = own_pool(state);
  const ComponentId component = member_with_values(state, pool, pool.is_group() || !lua_isnone(state, 2));
  const std::span<const Entity> entities = entities_of(script_of(state).world(), pool);
  void* memory = lua_newuserdatauv(state, sizeof(PoolValues) + entities.size_bytes(), 0);
  std::ranges::uninitialized_copy(entities, (::new (memory) PoolValues{component, entities.size()})->entities());
  luaL_setmetatable(state, pool_values_metatable);
  return 1;
}

/// For a metamethod, which scripts can reach only through such a list.
PoolValues& own_values(lua_State* state) { return *static_cast<PoolValues*>(lua_touserdata(state, 1)); }

/// An error if the entity no longer has it.
const void* listed_value(lua_State* state, ComponentId component, Entity entity) {
  charge(state, 4);
  check_use(state, component, Use::read);
  const void* value = script_of(state).world().get(entity, component);
  if (value == nullptr)
    raise(state, "the ", component.name(), " of entity ", entity.bits(),
          " has left the pool since values() was called");
  return value;
}

int get_pool_value(lua_State* state) {
  PoolValues& values = own_values(state);
  const std::size_t place = static_cast<std::size_t>(luaL_checkinteger(state, 2)) - 1;
  if (place >= values.size) return 0;
  const Entity entity = values.entities()[place];
  push_component(state, {values.component, entity}, listed_value(state, values.component, entity));
  return 1;
}

int set_pool_value(lua_State* state) {
  PoolValues& values = own_values(state);
  const std::size_t place = static_cast<std::size_t>(luaL_checkinteger(state, 2)) - 1;
  if (place >= values.size)
    raise(state, "these are ", values.size, " values, and so have no index ", lua_tointeger(state, 2));
  const Entity entity = values.entities()[place];
  check_use(state, values.component, Use::write);
  assign_component(state, {values.component, entity}, const_cast<void*>(listed_value(state, values.component, entity)),
                   3);
  note_written(script_of(state).world().core(), entity, 1, *values.component.component());
  return 0;
}

int next_pool_value(lua_State* state) {
  luaL_checkudata(state, 1, pool_values_metatable);
  const lua_Integer last = luaL_optinteger(state, 2, 0);
  if (static_cast<std::size_t>(last) >= own_values(state).size) return 0;
  lua_settop(state, 1);
  lua_pushinteger(state, last + 1);
  return 1 + get_pool_value(state);
}

int each_pool_value(lua_State* state) {
  lua_pushcfunction(state, guarded<next_pool_value>);
  lua_pushvalue(state, 1);
  return 2;
}

int count_pool_values(lua_State* state) { return return_count(state, own_values(state).size); }

int copy_pool_values(lua_State* state) {
  PoolValues& values = own_values(state);
  lua_newtable(state);
  lua_Integer place = 0;
  for (const Entity entity : values.entities()) {
    push_copy(state, live_value(values.component.type(), listed_value(state, values.component, entity)));
    lua_rawseti(state, -2, ++place);
  }
  return 1;
}

template <Step Each>
int loop_over_pool(lua_State* state) {
  const ScriptPool& pool = own_pool(state);
  if (lua_gettop(state) > 1) raise(state, "this loop takes no options. Use world:query or world:columns");
  luaL_checkstack(state, static_cast<int>(pool.count) + LUA_MINSTACK, nullptr);
  for (const ComponentId component : pool.components()) push_string(state, component.name());
  return open_query(state, Each);
}

/// Sorting a grouped pool moves the values of every member.
void check_may_sort(lua_State* state, const ScriptPool& pool) {
  check_alone_for(state, "sorting");
  Core& core = script_of(state).world().core();
  if (is_busy(core)) raise(state, "sorting moves values, so do it outside any loop or hook");
  check_use(state, pool.members[0], Use::write);
  for (const Component* member : group_of(core, *pool.members[0].component())) {
    if (!guest_view.may_write(member->id()))
      raise(state, pool.members[0].name(), " is grouped with what guests may not write, so only the host can sort it");
  }
}

/// Compares two entities by their keys. The upvalues are the script's function, and a table from ids to keys.
int compare_by_keys(lua_State* state) {
  lua_pushvalue(state, lua_upvalueindex(1));
  for (const int side : {1, 2}) lua_rawgeti(state, lua_upvalueindex(2), lua_tointeger(state, side));
  ::lua_call(state, 2, 1);
  return 1;
}

/// Puts the entities in the order of the list at index 1. The script's function may have changed the pool, and what
/// that has added goes last.
void order_as_listed(lua_State* state, const ScriptPool& pool) {
  check_may_sort(state, pool);
  const Script& script = script_of(state);
  const std::size_t count = entities_of(script.world(), pool).size();
  charge(state, count * static_cast<std::size_t>(std::bit_width(count)));
  std::unordered_map<Entity, lua_Integer> ranks;
  for (lua_Integer place = 1; lua_rawgeti(state, 1, place) != LUA_TNIL; ++place, lua_pop(state, 1))
    ranks.emplace(Entity::from_bits(static_cast<std::uint64_t>(lua_tointeger(state, -1))), place);
  const auto rank_of = [&](Entity entity) {
    const auto found = ranks.find(entity);
    return found != ranks.end() ? found->second : std::numeric_limits<lua_Integer>::max();
  };
  const HookedWorld world = script.hooked_world();
  const ComponentId component = pool.members[0];
  const UntypedPool first = world->pool(component);
  if (pool.is_group()) return UntypedGroup(first).sort([&](Entity a, Entity b) { return rank_of(a) < rank_of(b); });
  const std::span<const Entity> entities = first.entities();
  const auto rank_of_value = [&, data = static_cast<const std::byte*>(first.data())](const void* value) {
    return rank_of(entities[static_cast<std::size_t>(static_cast<const std::byte*>(value) - data) / component.size()]);
  };
  world->sort_pool(component, [&](const void* a, const void* b) { return rank_of_value(a) < rank_of_value(b); });
}

// The script sorts a list first, where it is metered, and where a function that contradicts itself does no harm.
template <bool NamesKey>
int sort_pool(lua_State* state) {
  const ScriptPool pool = own_pool(state);
  const ComponentId key = NamesKey || !pool.is_group() ? member_with_values(state, pool, NamesKey) : ComponentId();
  const int less = NamesKey ? 3 : 2;
  luaL_checktype(state, less, LUA_TFUNCTION);
  check_may_sort(state, pool);
  const World& world = script_of(state).world();
  lua_settop(state, less);
  if (key) {
    lua_newtable(state);
    for (const Entity entity : entities_of(world, pool)) {
      push_component(state, {key, entity}, listed_value(state, key, entity));
      lua_rawseti(state, -2, static_cast<lua_Integer>(entity.bits()));
    }
    lua_pushcclosure(state, native<compare_by_keys>, 2);
  }
  return_entities(state, entities_of(world, pool));
  lua_replace(state, 1);
  lua_copy(state, less, 2);
  sort_list(state);
  order_as_listed(state, pool);
  return 0;
}

}  // namespace

void add_pool_methods(lua_State* state) {
  set_functions(state, {{"pool", method<open_pool>}, {"pools", method<list_pools>}, {"group", method<open_group>}});
  define_class(state, pool_metatable,
               {{"size", guarded<size_of_pool>},
                {"contains", guarded<pool_contains>},
                {"entities", guarded<list_pool_entities>},
                {"values", guarded<list_pool_values>},
                {"each", guarded<loop_over_pool<Step::row>>},
                {"columns", guarded<loop_over_pool<Step::batch>>},
                {"sort", guarded<sort_pool<false>>},
                {"sort_by", guarded<sort_pool<true>>}});
  luaL_getmetatable(state, pool_metatable);
  set_functions(state, {{"__len", guarded<size_of_pool>}});
  push_new_metatable(state, pool_values_metatable,
                     {{"__index", guarded<get_pool_value>},
                      {"__newindex", guarded<set_pool_value>},
                      {"__len", guarded<count_pool_values>},
                      {"__pairs", guarded<each_pool_value>},
                      {"__copy", guarded<copy_pool_values>}});
  lua_pop(state, 2);
}

}  // namespace quire::detail::scripting
