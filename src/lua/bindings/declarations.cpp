// world:component, which declares a component with the types of a manifest.
#include <algorithm>

#include "core/base/utf8.hpp"
#include "core/types/registry/process.hpp"
#include "guest/manifest/types.hpp"
#include "lua/bindings/arguments.hpp"
#include "lua/sandbox/library.hpp"
#include "quire/core/runtime_component.hpp"

namespace quire::detail::scripting {
namespace {

constexpr std::size_t most_declared = 256;
constexpr std::size_t most_declared_fields = 64;
constexpr std::size_t longest_declared_name = 64;

/// A declaration, and the default of each of its fields.
struct ScriptDeclaration {
  ComponentDeclaration component;
  std::vector<std::shared_ptr<void>> defaults;
};

bool is_identifier(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  return !name.empty() && name.size() <= longest_declared_name && is_letter(name[0]) &&
         std::ranges::all_of(name, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

/// Pushes it, with no metamethod run.
int push_option(lua_State* state, int table, const char* option) {
  lua_pushstring(state, option);
  return lua_rawget(state, table);
}

const TypeInfo& layout_named(lua_State* state, int index, manifest::Container container) {
  if (lua_type(state, index) != LUA_TSTRING)
    raise(state, "a type is named by a string, such as \"F32\", not by ", luaL_typename(state, index));
  const std::string_view name = string_at(state, index);
  if (const manifests::BuiltinType* builtin = manifests::find_builtin(name))
    return *builtin->layouts[static_cast<std::size_t>(container)];
  manifest::Type type{container, std::string(name), manifest::find_enum(name)};
  if (!type.enumeration) {
    raise(
        state, "there is no type ", in_quotes(name),
        R"(. Use one of a manifest, such as "F32", "I32", "Bool", "String", "EntityId", "Vec3" or an enum's full name)");
  }
  const auto hold = process().registry.hold();
  manifests::name_the_enum(type);
  return *type.layout;
}

/// From the options `type` and `element_type`.
const TypeInfo& layout_of_options(lua_State* state, int table) {
  const int type = lua_gettop(state) + 1;
  const std::string_view name = push_option(state, table, "type") == LUA_TSTRING ? string_at(state, type) : "";
  const bool is_container = name == "Vec" || name == "Option";
  if (is_container != (push_option(state, table, "element_type") != LUA_TNIL))
    raise(state, R"(element_type goes with the type "Vec" or "Option", as in { type = "Vec", element_type = "F32" })");
  using manifest::Container;
  return is_container ? layout_named(state, type + 1, name == "Vec" ? Container::vector : Container::optional)
                      : layout_named(state, type, Container::none);
}

/// The Lua value is a type's name, or a table of options.
void add_declared_field(lua_State* state, int index, std::string_view name, const ValuePath& path,
                        ScriptDeclaration& declared) {
  const int top = lua_gettop(state);
  const bool has_options = lua_istable(state, index);
  const TypeInfo& layout =
      has_options ? layout_of_options(state, index) : layout_named(state, index, manifest::Container::none);
  const std::shared_ptr<void>& value = declared.defaults.emplace_back(manifests::make_value(layout));
  if (has_options && push_option(state, index, "default") != LUA_TNIL)
    read_value(state, lua_gettop(state), live_value(layout, value.get()), path);
  declared.component.fields.push_back({std::string(name), &layout});
  lua_settop(state, top);
}

// A table has no order, so the fields are laid out by name.
void read_declared_fields(lua_State* state, int fields, ScriptDeclaration& declared) {
  constexpr std::string_view example = R"(as in fields = { current = "F32", most = { type = "F32", default = 100 } })";
  if (!lua_istable(state, fields)) raise(state, "the option fields takes a table, ", example);
  push_sorted_keys(state, fields);
  const int keys = lua_gettop(state);
  if (lua_rawlen(state, keys) > most_declared_fields)
    raise(state, "a component has at most ", most_declared_fields, " fields");
  const ValuePath root{.name = declared.component.name};
  for (lua_Integer at = 1; lua_rawgeti(state, keys, at) != LUA_TNIL; ++at, lua_settop(state, keys)) {
    const std::string_view name = lua_type(state, -1) == LUA_TSTRING ? string_at(state, -1) : "";
    if (!is_identifier(name))
      raise(state, "a field's name has up to ", longest_declared_name, " letters, digits and underscores, ", example);
    lua_pushvalue(state, -1);
    if (lua_rawget(state, fields) == LUA_TTABLE) check_options(state, keys + 2, {"type", "element_type", "default"});
    add_declared_field(state, keys + 2, name, root.field(name), declared);
  }
}

void read_declared_value(lua_State* state, int options, ScriptDeclaration& declared) {
  const auto is_given = [&](const char* option) { return push_option(state, options, option) != LUA_TNIL; };
  const bool has_one_value = is_given("type") || is_given("element_type") || is_given("default");
  if (is_given("fields")) {
    if (has_one_value) raise(state, "a component has fields, each with its own type and default, or else one type");
    read_declared_fields(state, lua_gettop(state), declared);
  } else if (has_one_value) {
    add_declared_field(state, options, "value", {.name = declared.component.name}, declared);
    declared.component.transparent = !declared.component.fields[0].type->empty;
    if (!declared.component.transparent) declared.component.fields.clear();
  }
}

void read_declared_attributes(lua_State* state, int options, ComponentDeclaration& component) {
  Attributes& attributes = component.attributes;
  attributes.guest_visible = true;
  read_flag(state, options, "pooled", attributes.pooled);
  read_flag(state, options, "transient", attributes.transient);
  read_flag(state, options, "replicated", attributes.replicated);
  read_flag(state, options, "debuggable", attributes.debuggable);
  read_flag(state, options, "resource_only", attributes.resource_only);
  read_flag(state, options, "exclusive", attributes.exclusive);
  read_flag(state, options, "acyclic", attributes.acyclic);
  read_flag(state, options, "cascade", attributes.cascade);
  read_flag(state, options, "symmetric", attributes.symmetric);
  for_each_in_option(state, options, "needs", [&](int index) {
    const ComponentId needed = component_at(state, index, Use::insert);
    charge(state, 100 + (8 * needed.needs().size()));
    if (std::ranges::count(component.needs, needed) == 0) component.needs.push_back(needed);
  });
  const bool is_relation = attributes.exclusive || attributes.acyclic || attributes.cascade || attributes.symmetric;
  const bool is_on_entities = attributes.pooled || !component.needs.empty();
  if (is_relation ? attributes.resource_only || is_on_entities : attributes.resource_only && is_on_entities)
    raise(state, "a component is a relation, or resource_only, or else may be pooled and have needs");
}

/// Registers it, or finds it and gives it these defaults.
Result<ComponentId> register_declared(ScriptDeclaration& declared, MadeByLoad& made) {
  manifests::keep_layouts_for_process();
  const auto hold = process().registry.hold();
  make_room(made.declared);
  Result<ComponentId> id = declare_component(declared.component);
  if (!id) return id;
  made.declared.push_back({id->component(), id->component()->default_value});
  if (id->size() == 0) return id;
  std::shared_ptr<void> value = manifests::make_value(id->type());
  for (std::size_t number = 0; number < id->fields().size(); ++number) {
    const LiveValue field = live_value(id->type(), value.get()).member(number);
    field.type->lifetime.move_assign(*field.type, field.value, declared.defaults[number].get());
  }
  manifests::keep_default(*id->component(), id->type(), std::move(value));
  return id;
}

/// Gives the component its values from a file that was loaded before the mod. A new one that cannot take them goes
/// again, or it would keep that file from loading.
void claim_loaded_values(lua_State* state, const Component* added) {
  Script& script = script_of(state);
  charge(state, script.world().size() / 16);
  const auto claim = process().claim_unknown.load();
  const Result<void> claimed = claim != nullptr ? claim(script.hooked_world()->core()) : Result<void>();
  if (!claimed && added != nullptr) {
    script.made_by_load.declared.pop_back();
    script.declared_components.erase(added->name);
    process().registry.retire(*added);
  }
  raise_unless(state, claimed);
}

// The full name is the mod's own, since one that C++ described later would be a failure of the host.
int declare_from_script(lua_State* state) {
  Script& script = script_of(state);
  if (!script.turn.loading || is_busy(script.world().core()))
    raise(state, "a component can be declared only while its script loads, outside any loop or hook");
  const std::string_view name = check_string(state, 2);
  if (!is_identifier(name)) {
    raise(state, "a component's name has up to ", longest_declared_name,
          " letters, digits and underscores. The mod's name goes in front, so \"mana\" becomes \"", script.name,
          "/mana\"");
  }
  if (!is_utf8(script.name))
    raise(state, "files hold a component under the name of its mod, so give the mod one in UTF-8");
  if (script.declared_components.size() == most_declared)
    raise(state, "a mod may declare ", most_declared, " components");
  charge(state, 2000);
  ScriptDeclaration declared{{.name = text(script.name, "/", name)}, {}};
  if (script.declared_components.contains(declared.component.name))
    raise(state, "the script declares ", declared.component.name, " twice");
  lua_settop(state, 3);
  if (lua_isnil(state, 3)) {
    lua_newtable(state);
    lua_replace(state, 3);
  }
  luaL_checkstack(state, 2 * LUA_MINSTACK, nullptr);
  check_options(state, 3,
                {"fields", "type", "element_type", "default", "needs", "pooled", "transient", "replicated",
                 "debuggable", "resource_only", "exclusive", "acyclic", "cascade", "symmetric"});
  read_declared_attributes(state, 3, declared.component);
  read_declared_value(state, 3, declared);

  const bool is_new = !ComponentId::find(declared.component.name);
  const Result<ComponentId> id = register_declared(declared, script.made_by_load);
  if (!id && id.error().code() == ErrorCode::already_exists) {
    raise(state, declared.component.name,
          " is declared already, with other fields or attributes. Give the new one another name, or save and restart "
          "the program");
  }
  if (!id) raise_text(state, id.error().message());
  script.declared_components.emplace(id->name());
  script.meter.hold(2048 + (128 * id->fields().size()));
  claim_loaded_values(state, is_new ? id->component() : nullptr);
  push_string(state, id->name());
  return 1;
}

}  // namespace

void add_declaration_methods(lua_State* state) { set_functions(state, {{"component", method<declare_from_script>}}); }

}  // namespace quire::detail::scripting
