// The world's methods on relations, names and prefabs.
#include <new>

#include "core/access/capture.hpp"
#include "lua/bindings/arguments.hpp"
#include "lua/sandbox/weak_keys.hpp"
#include "quire/core/builtin_components.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* prefab_metatable = "quire.prefab";
constexpr std::size_t longest_path = std::size_t{1} << 20;

int relate_entities(lua_State* state) {
  Script& script = script_of(state);
  const ComponentId relation = declared_component_at(state, 2, Use::change_links);
  const EntityArgument source = entity_argument_at(state, 3);
  const EntityArgument target = entity_argument_at(state, 4);
  const int given = lua_isnone(state, 5) || (relation.size() == 0 && lua_isnil(state, 5)) ? 0 : 5;
  ScriptValues staged;
  if (given != 0 || relation.size() != 0) staged.add(state, relation, given);
  charge_change(state);
  if (script.turn.alone()) {
    const bool is_new = script.turn.loading && !script.world().related(relation, source.entity, target.entity);
    const void* old = relation.size() != 0 ? script.world().link(relation, source.entity, target.entity) : nullptr;
    if (given != 0 || old == nullptr)
      note_replacement(state, reference_to_link(relation, source.entity, target.entity), old, given, false);
    const Result<void> related = given != 0
                                     ? script.hooked_world()->relate(source.entity, target.entity, staged.values()[0])
                                     : script.hooked_world()->relate(relation, source.entity, target.entity);
    if (!related) return return_refusal(state, related.error());
    if (is_new) script.made_by_load.links.push_back({relation, source.entity, target.entity});
  } else if (source.exists(script.world()) && target.exists(script.world())) {
    Commands& commands = defer(state, {});
    given != 0 ? commands.relate(source.target(), target.target(), staged.values()[0])
               : commands.relate(relation, source.target(), target.target());
  } else {
    return return_refusal(state, {ErrorCode::not_found, "cannot relate an entity that is not alive"});
  }
  return return_boolean(state, true);
}

int unrelate_entities(lua_State* state) {
  Script& script = script_of(state);
  const ComponentId relation = declared_component_at(state, 2, Use::change_links);
  const EntityArgument source = entity_argument_at(state, 3);
  const EntityArgument target = entity_argument_at(state, 4);
  charge_change(state);
  script.turn.has_removed = true;
  if (script.turn.alone())
    return return_boolean(state, script.hooked_world()->unrelate(relation, source.entity, target.entity));
  if (source.exists(script.world()) && target.exists(script.world()))
    defer(state, {}).unrelate(relation, source.target(), target.target());
  return return_boolean(state, script.world().related(relation, source.entity, target.entity));
}

int are_related(lua_State* state) {
  const ComponentId relation = component_at(state, 2, Use::follow_links);
  const Entity source = entity_at(state, 3);
  return return_boolean(state, script_of(state).world().related(relation, source, entity_at(state, 4)));
}

int get_link(lua_State* state) {
  const ComponentId relation = component_at(state, 2, Use::follow_links);
  const Entity source = entity_at(state, 3);
  const Entity target = entity_at(state, 4);
  const World& world = script_of(state).world();
  if (relation.size() == 0)
    return world.related(relation, source, target) ? return_boolean(state, true) : return_entity(state, {});
  check_use(state, relation, Use::read);
  push_component(state, reference_to_link(relation, source, target), world.link(relation, source, target));
  return 1;
}

int first_target(lua_State* state) {
  const ComponentId relation = component_at(state, 2, Use::follow_links);
  return return_entity(state, script_of(state).world().target(relation, entity_at(state, 3)));
}

template <LinkEnd End>
int list_linked(lua_State* state) {
  const ComponentId relation = component_at(state, 2, Use::follow_links);
  const Links links(script_of(state).world().core(), relation, entity_at(state, 3), End);
  lua_newtable(state);
  for (const Entity linked : links) {
    push_entity(state, linked);
    append_to_list(state);
  }
  return 1;
}

int find_by_path(lua_State* state) {
  const World& world = script_of(state).world();
  check_use(state, ComponentId::of<Name>(), Use::read);
  charge(state, 50 + world.query<const Name>().count());
  const bool from_the_top = lua_type(state, 2) == LUA_TSTRING;
  const Entity parent = from_the_top ? Entity{} : entity_at(state, 2);
  const std::string_view path = check_string(state, from_the_top ? 2 : 3);
  if (path.size() > longest_path) raise(state, "a path has at most ", longest_path, " bytes");
  charge(state, path.size());
  return return_entity(state, from_the_top ? world.find(path) : world.find(parent, path));
}

int path_of_entity(lua_State* state) {
  check_use(state, ComponentId::of<Name>(), Use::read);
  const World& world = script_of(state).world();
  const Entity entity = entity_at(state, 2);
  std::size_t bytes = 0;
  for (Entity at = entity; const Name* name = world.get<Name>(at); at = world.target<ChildOf>(at)) {
    charge(state, 4 + (name->value.size() / 4));
    bytes += name->value.size() + 1;
    if (bytes > longest_path) raise(state, "a path has at most ", longest_path, " bytes");
  }
  const std::string path = world.path(entity);
  path.empty() ? lua_pushnil(state) : push_string(state, path);
  return 1;
}

int drop_prefab(lua_State* state) {
  auto* prefab = static_cast<WeighedPrefab*>(lua_touserdata(state, 1));
  sandbox_of(state).meter.release(prefab->bytes);
  prefab->~WeighedPrefab();
  return 0;
}

int capture_entity(lua_State* state) {
  Script& script = script_of(state);
  check_alone_for(state, "capture");
  Result<Prefab> captured = guest_view.capture(script.world(), entity_at(state, 2));
  if (!captured) return return_refusal(state, captured.error());
  WeighedPrefab weighed(*std::move(captured));
  const std::size_t bytes = weighed.bytes;
  for_each_model(weighed.prefab, [&](Entity /*id*/, ComponentValues values) { charge_bundle(state, values); });
  hasten_collection(state, bytes);
  luaL_getmetatable(state, prefab_metatable);
  ::new (lua_newuserdatauv(state, sizeof(WeighedPrefab), 0)) WeighedPrefab(std::move(weighed));
  script.meter.hold(bytes);
  lua_insert(state, -2);
  lua_setmetatable(state, -2);
  charge(state, bytes / 4);
  return 1;
}

WeighedPrefab prefab_at(lua_State* state, int index) {
  if (lua_type(state, index) != LUA_TSTRING)
    return *static_cast<const WeighedPrefab*>(luaL_checkudata(state, index, prefab_metatable));
  const auto& offered = script_of(state).host.prefabs;
  const auto found = offered.find(string_at(state, index));
  if (found == offered.end()) raise(state, "the host offers no prefab ", in_quotes(string_at(state, index)));
  return found->second;
}

int instantiate_prefab(lua_State* state) {
  Script& script = script_of(state);
  const WeighedPrefab prefab = prefab_at(state, 2);
  raise_unless(state, check_not_stale(prefab.prefab, script.world().core()));
  ScriptValues overrides;
  overrides.add_table(state, 3);
  charge_bundle(state, overrides.values(), &root_bundle(prefab.prefab));
  charge_needs(state, overrides.values());
  for_each_model(prefab.prefab, [&](Entity /*id*/, ComponentValues values) { charge_needs(state, values); });
  charge_change(state);
  check_room(state, prefab.prefab.size());
  charge_stored(state, 1, prefab.bytes);
  charge(state, (50 + script.watches.size()) * prefab.prefab.size());
  if (!script.turn.alone())
    return return_provisional(state, defer(state, {}).instantiate(prefab.prefab, overrides.values()));
  const Entity root = script.hooked_world()->instantiate(prefab.prefab, overrides.values());
  if (script.turn.loading) script.made_by_load.entities.push_back(root);
  return return_entity(state, root);
}

}  // namespace

WeighedPrefab::WeighedPrefab(Prefab captured) : prefab(std::move(captured)) {
  constexpr std::size_t bytes_of_an_entry = 104;
  bytes = 1024;
  for_each_link(prefab, [&](Entity /*source*/, Entity /*target*/, const ComponentValue& value) {
    bytes += bytes_of_an_entry + (value.value != nullptr ? weigh(live_value(value.component.type(), value.value)) : 0);
  });
  for_each_model(prefab, [&](Entity /*id*/, ComponentValues values) {
    bytes += bytes_of_an_entry;
    for (const ComponentValue& value : values) {
      if (value.component.size() != 0 && value.value != nullptr)
        bytes += weigh(live_value(value.component.type(), value.value));
    }
  });
}

void add_link_methods(lua_State* state) {
  set_functions(state, {{"relate", method<relate_entities>},
                        {"unrelate", method<unrelate_entities>},
                        {"related", method<are_related>},
                        {"link", method<get_link>},
                        {"target", method<first_target>},
                        {"targets", method<list_linked<LinkEnd::source>>},
                        {"sources", method<list_linked<LinkEnd::target>>},
                        {"find", method<find_by_path>},
                        {"path", method<path_of_entity>},
                        {"capture", method<capture_entity>},
                        {"instantiate", method<instantiate_prefab>}});
  push_new_metatable(state, prefab_metatable, {{"__gc", native<drop_prefab>}});
  lua_pop(state, 1);
}

}  // namespace quire::detail::scripting
