#include "lua/bindings/references.hpp"

#include <new>
#include <utility>

#include "core/access/blocks.hpp"
#include "core/access/value_source.hpp"
#include "core/types/values.hpp"
#include "lua/bindings/arguments.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* reference_metatable = "quire.reference";

Reference reference_at(lua_State* state, int index) {
  if (lua_islightuserdata(state, index)) return reference_of_handle(state, index);
  return *static_cast<const Reference*>(luaL_checkudata(state, index, reference_metatable));
}

/// Looks through what a script does not see: transparent structures, and optionals that hold a value.
LiveValue unwrapped(LiveValue live) {
  while (live.type->transparent || (live.type->kind == TypeKind::optional && live.length() != 0))
    live = live.type->transparent ? live.field(live.type->fields[0]) : live.item(0);
  return live;
}

const void* find_on_link(lua_State* state, const Reference& reference, bool writes) {
  World& world = script_of(state).world();
  const Entity target = Entity::from_bits(reference.key);
  const void* value = writes ? world.link_mut(reference.component, reference.entity, target)
                             : world.link(reference.component, reference.entity, target);
  if (value == nullptr) raise(state, "a link of ", reference.component.name(), " was used after it was broken");
  return value;
}

const void* find_root(lua_State* state, const Reference& reference, Use use) {
  Script& script = script_of(state);
  World& world = script.world();
  const ComponentId component = reference.component;
  const OpenLoop* loop = reference.loop != 0 ? script.rows.find(reference.loop) : nullptr;
  if (reference.loop != 0 && loop == nullptr) raise_kept_past_loop(state, component);
  const bool writes = use == Use::write;
  if (writes && (reference.home == Home::inherited || reference.home == Home::joined)) raise_shared(state, component);
  if (writes && reference.home == Home::replaced)
    raise(state, "on_replace is given the old ", component.name(),
          ", which is only read. Change the new one in on_set");
  check_use(state, component, use);
  if (reference.home == Home::joined) {
    const void* value = loop != nullptr ? loop->joined_value({reference.key}) : nullptr;
    if (value == nullptr) raise_kept_past_loop(state, component);
    return value;
  }
  if (reference.home == Home::link) return find_on_link(state, reference, writes);
  if (reference.home == Home::notice) return script.observers.notice(state, reference.key).event;
  if (reference.home == Home::replaced) return script.observers.old_value(state, reference.key);
  if (!reference.entity) {
    const void* value = writes ? world.resource_mut(component) : world.resource(component);
    if (value == nullptr) raise(state, "the resource ", component.name(), " was used after it was removed");
    return value;
  }
  const std::uint64_t own_version = loop != nullptr ? loop->context().own_version : 0;
  if (writes) refresh_values(world.core(), *component.component());
  const void* value = writes ? write_value(world.core(), reference.entity, *component.component(), own_version)
                             : world.get(reference.entity, component);
  if (value == nullptr) {
    raise(state, "the ", component.name(), " of entity ", reference.entity.bits(), " was used after ",
          world.alive(reference.entity) ? "it was removed" : "the entity died");
  }
  return value;
}

/// What a script wants of a reference. Only a whole value outlives its place.
enum class Want : std::uint8_t { read, write, whole };

/// The structure or list that the reference at index 1 stands for now.
class Resolved {
 public:
  Resolved(lua_State* state, Want want)
      : reference(reference_at(state, 1)),
        live(unwrapped(live_value(reference.component.type(),
                                  find_root(state, reference, want == Want::write ? Use::write : Use::read)))) {
    charge(state, 4 + reference.depth);
    const ReplacedValues& replaced = script_of(state).replaced;
    const std::optional<ReplacedValues::Found> old = replaced.find(reference);
    reference.taken = old ? old->number : replaced.now();
    paths_[0].name = reference.component.name();
    if (!old || want != Want::whole) {
      walk(state, 0);
    } else {
      paths_[old->depth] = paths_[0];
    }
    if (!old) return;
    if (want == Want::write) raise_replaced(state, paths_[old->depth].spelled());
    if (!old->value) {
      raise(state, paths_[old->depth].spelled(),
            " has been replaced, and the old value is no longer kept. Take a world:copy of it first");
    }
    live = *old->value;
    walk(state, old->depth);
  }
  Resolved(const Resolved&) = delete;
  Resolved& operator=(const Resolved&) = delete;

  [[nodiscard]] const ValuePath& path() const { return paths_[reference.depth]; }

  /// As if the script had just taken it.
  Reference reference;
  LiveValue live;

 private:
  /// Follows the path from the level that `live` is at.
  void walk(lua_State* state, std::size_t level) {
    for (; level < reference.depth && live.has_members() && reference.path[level] < live.member_count(); ++level) {
      paths_[level + 1] = paths_[level].member(*live.type, reference.path[level]);
      live = unwrapped(live.member(reference.path[level]));
    }
    if (level != reference.depth || !live.has_members())
      raise(state, "a part of ", paths_[level].spelled(), " was used after it was removed");
  }

  std::array<ValuePath, Reference::deepest + 1> paths_;
};

bool same_location(const Reference& a, const Reference& b) {
  return a.component == b.component && a.entity == b.entity && a.depth == b.depth && a.path == b.path &&
         a.home == b.home && a.key == b.key;
}

/// Whether the Lua value is a reference to what is in that place now.
bool refers_to(lua_State* state, int index, const Reference& location) {
  if (!lua_islightuserdata(state, index) && luaL_testudata(state, index, reference_metatable) == nullptr) return false;
  const Reference given = reference_at(state, index);
  return same_location(given, location) && !script_of(state).replaced.find(given);
}

/// Each lookup makes a new reference, where a table would be the same one each time.
int compare_references(lua_State* state) {
  const auto* a = static_cast<const Reference*>(luaL_testudata(state, 1, reference_metatable));
  const auto* b = static_cast<const Reference*>(luaL_testudata(state, 2, reference_metatable));
  const auto replacement = [&](const Reference& reference) {
    const std::optional<ReplacedValues::Found> old = script_of(state).replaced.find(reference);
    return old ? old->number : 0;
  };
  charge(state, 8);
  return return_boolean(state,
                        a != nullptr && b != nullptr && same_location(*a, *b) && replacement(*a) == replacement(*b));
}

void keep_replaced(lua_State* state, const Reference& location, LiveValue value, int index, ReplacedValues::By by) {
  const LiveValue old = unwrapped(value);
  if (!old.has_members() || (index != 0 && refers_to(state, index, location))) return;
  charge(state, 16 + (by == ReplacedValues::By::copying ? weigh(old) / Meter::bytes_per_instruction : 0));
  Script& script = script_of(state);
  script.replaced.keep(location, old, by);
  script.rows.note_replacement(location.entity, location.component);
}

/// Call it just before a member is overwritten by the Lua value at index 3, or removed.
void keep_member(lua_State* state, const Resolved& owner, std::size_t number) {
  if (owner.reference.depth == Reference::deepest) return;
  keep_replaced(state, owner.reference.member(number), owner.live.member(number), 3, ReplacedValues::By::moving);
}

void push_reference(lua_State* state, const Reference& reference) {
  luaL_checkstack(state, 2, nullptr);
  ::new (lua_newuserdatauv(state, sizeof(Reference), 0)) Reference(reference);
  luaL_setmetatable(state, reference_metatable);
}

void push_member(lua_State* state, const Resolved& owner, std::size_t number) {
  const LiveValue member = unwrapped(owner.live.member(number));
  if (!member.has_members()) return push_copy(state, member);
  if (owner.reference.depth == Reference::deepest)
    raise(state, "a reference reaches only ", Reference::deepest, " levels into a component. Use world:copy");
  push_reference(state, owner.reference.member(number));
}

int length_of_list(lua_State* state) {
  const Resolved list(state, Want::read);
  if (list.live.is_structure()) raise(state, list.path().spelled(), " is not a list");
  lua_pushinteger(state, static_cast<lua_Integer>(list.live.length()));
  return 1;
}

int next_member(lua_State* state) {
  lua_settop(state, 2);
  const Resolved owner(state, Want::read);
  const std::size_t count = owner.live.member_count();
  const std::size_t number =
      lua_isnil(state, 2) ? 0 : find_member(state, 2, owner.live, owner.path()).value_or(count) + 1;
  if (number >= count) return 0;
  push_member_key(state, owner.live, number);
  push_member(state, owner, number);
  return 2;
}

int each_member(lua_State* state) {
  lua_pushcfunction(state, guarded<next_member>);
  lua_pushvalue(state, 1);
  return 2;
}

int copy_referred(lua_State* state) {
  push_copy(state, Resolved(state, Want::whole).live);
  return 1;
}

int print_referred(lua_State* state) {
  const LiveValue live = Resolved(state, Want::read).live;
  charge(state, 8 * weigh(live));
  std::string printed;
  print_value(*live.type, live.value, printed);
  push_string(state, printed);
  return 1;
}

}  // namespace

int get_member(lua_State* state) {
  const Resolved owner(state, Want::read);
  const std::optional<std::size_t> number = find_member(state, 2, owner.live, owner.path());
  if (!number) return 0;
  push_member(state, owner, *number);
  return 1;
}

int set_member(lua_State* state) {
  const Resolved owner(state, Want::write);
  const LiveValue live = owner.live;
  const std::optional<std::size_t> number = find_member(state, 2, live, owner.path());
  const bool resizes = live.type->kind == TypeKind::vector;
  if (resizes && lua_isnil(state, 3) && (!number || *number + 1 == live.length())) {
    if (live.type->access->resize == nullptr) raise(state, "a script cannot resize ", owner.path().spelled());
    if (!number) return 0;
    keep_member(state, owner, *number);
    remove_last(state, live);
  } else if (number) {
    assign_value(state, 3, live.member(*number), owner.path().member(*live.type, *number),
                 [&] { keep_member(state, owner, *number); });
  } else if (resizes && static_cast<std::size_t>(lua_tointeger(state, 2)) == live.length() + 1) {
    append_value(state, 3, live, owner.path());
  } else {
    raise(state, owner.path().spelled(), " has ", live.length(), " items, and so no index ", lua_tointeger(state, 2));
  }
  return 0;
}

Reference reference_to_link(ComponentId relation, Entity source, Entity target) {
  // Both directions of a symmetric link have one value.
  if (relation.attributes().symmetric && target < source) std::swap(source, target);
  return {.component = relation, .entity = source, .home = Home::link, .key = target.bits()};
}

void push_component(lua_State* state, const Reference& reference, const void* value) {
  if (value == nullptr) return lua_pushnil(state);
  if (reference.component.size() == 0) return lua_pushboolean(state, 1);
  push_place(state, reference, live_value(reference.component.type(), value));
}

void push_place(lua_State* state, const Reference& reference, LiveValue live) {
  live = unwrapped(live);
  if (!live.has_members()) return push_copy(state, live);
  Reference fresh = reference;
  fresh.taken = script_of(state).replaced.now();
  push_reference(state, fresh);
}

void assign_place(lua_State* state, const Reference& reference, LiveValue live, int index, const ValuePath& path) {
  assign_value(state, index, live, path,
               [&] { keep_replaced(state, reference, live, index, ReplacedValues::By::moving); });
}

void assign_component(lua_State* state, const Reference& root, void* value, int index) {
  ScriptValues staged;
  staged.add(state, root.component, index);
  script_of(state).meter.unstore(std::min(weigh(live_value(root.component.type(), value)), staged.default_bytes()));
  note_replacement(state, root, value, index, true);
  assign(staged.values()[0], value);
}

void note_replacement(lua_State* state, const Reference& root, const void* old, int index, bool may_move) {
  using By = ReplacedValues::By;
  if (root.component.size() == 0) return;
  if (old == nullptr) {
    // A reference to a value that was removed must not come to mean this one.
    if (!script_of(state).turn.has_removed) return;
    charge(state, 16);
    return script_of(state).replaced.keep(root, live_value(root.component.type(), old), By::nothing);
  }
  const By by = may_move ? By::moving : is_copyable(*root.component.component()) ? By::copying : By::nothing;
  keep_replaced(state, root, live_value(root.component.type(), old), index, by);
}

void push_reference_metatable(lua_State* state, const char* name) {
  push_new_metatable(state, name,
                     {{"__index", guarded<get_member>},
                      {"__newindex", guarded<set_member>},
                      {"__len", guarded<length_of_list>},
                      {"__pairs", native<each_member>},
                      {"__tostring", guarded<print_referred>},
                      {"__copy", guarded<copy_referred>}});
}

void open_references(lua_State* state) {
  push_reference_metatable(state, reference_metatable);
  set_functions(state, {{"__eq", guarded<compare_references>}});
  lua_pop(state, 1);
}

void raise_shared(lua_State* state, ComponentId component) {
  raise(state, "many entities may share this ", component.name(),
        ", so it is only read here. Use world:get on the entity that has it");
}

void raise_replaced(lua_State* state, std::string_view path) {
  raise(state, path,
        " has been replaced, so writing through an older reference would change nothing. Look it up again");
}

void raise_kept_past_loop(lua_State* state, ComponentId component) {
  raise(state, "a value of ", component.name(),
        " was used after its loop ended. Keep the entity's id, or world:copy it");
}

}  // namespace quire::detail::scripting
