#include "core/types/numbers.hpp"
#include "core/types/values.hpp"
#include "lua/bindings/values.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* axes_metatable = "quire.axes";

/// Turns the key x, y, z or w into its index.
bool rename_axis(lua_State* state) {
  const std::string_view key = lua_type(state, 2) == LUA_TSTRING ? string_at(state, 2) : "";
  if (key.size() != 1 || axes.find(key[0]) == std::string_view::npos) return false;
  lua_pushinteger(state, static_cast<lua_Integer>(axes.find(key[0])) + 1);
  lua_replace(state, 2);
  return true;
}

int get_axis(lua_State* state) {
  if (!rename_axis(state)) return 0;
  lua_rawget(state, 1);
  return 1;
}

int set_axis(lua_State* state) {
  rename_axis(state);
  ::lua_rawset(state, 1);
  return 0;
}

double load_real(const TypeInfo& type, const void* value) {
  if (type.kind == TypeKind::floating) return type.size == 4 ? load_as<float>(value) : load_as<double>(value);
  return type.kind == TypeKind::signed_integer ? static_cast<double>(load_signed(value, type.size))
                                               : static_cast<double>(load_unsigned(value, type.size));
}

void push_table(lua_State* state, LiveValue live, int depth) {
  const TypeInfo& type = *live.type;
  const auto set_entry = [&](LiveValue part) {
    push_copy(state, part, depth + 1);
    lua_rawset(state, -3);
  };
  if (type.kind == TypeKind::variant) {
    lua_createtable(state, 0, 1);
    if (const Field* held = held_alternative(type, live.value)) {
      push_string(state, held->name);
      set_entry(live_value(*held->type, type.access->data(live.value)));
    }
  } else if (type.kind == TypeKind::map) {
    lua_newtable(state);
    type.access->visit(live.value, [&](const void* key, const void* value) {
      push_copy(state, live_value(*type.key, key), depth + 1);
      set_entry(live_value(*type.element, value));
    });
  } else {
    const std::size_t count = live.member_count();
    const auto room = static_cast<int>(std::min<std::size_t>(count, 1 << 20));
    lua_createtable(state, live.is_structure() ? 0 : room, live.is_structure() ? room : 0);
    for (std::size_t number = 0; number < count; ++number) {
      push_member_key(state, live, number);
      set_entry(live.member(number));
    }
    if (type.kind == TypeKind::array && count <= axes.size()) luaL_setmetatable(state, axes_metatable);
  }
}

}  // namespace

std::string ValuePath::spelled() const {
  if (outer == nullptr) return std::string(name);
  return name.empty() ? text(outer->spelled(), "[", item + 1, "]") : text(outer->spelled(), ".", name);
}

void open_values(lua_State* state) {
  push_new_metatable(state, axes_metatable, {{"__index", native<get_axis>}, {"__newindex", native<set_axis>}});
  lua_pop(state, 1);
}

void push_copy(lua_State* state, LiveValue live, int depth) {
  const TypeInfo& type = *live.type;
  charge(state, 1);
  switch (type.kind) {
    case TypeKind::opaque:
      return lua_pushnil(state);
    case TypeKind::boolean:
      return lua_pushboolean(state, *live.value != std::byte{0} ? 1 : 0);
    case TypeKind::signed_integer:
      return lua_pushinteger(state, load_signed(live.value, type.size));
    case TypeKind::unsigned_integer:
      return lua_pushinteger(state, static_cast<lua_Integer>(load_unsigned(live.value, type.size)));
    case TypeKind::floating:
      return lua_pushnumber(state, load_real(type, live.value));
    case TypeKind::entity:
      return push_entity(state, load_as<Entity>(live.value));
    case TypeKind::string:
      return push_string(state, *reinterpret_cast<const std::string*>(live.value));
    case TypeKind::duration:
      return lua_pushnumber(state, load_real(*type.element, live.value) * static_cast<double>(type.period_numerator) /
                                       static_cast<double>(type.period_denominator));
    case TypeKind::optional:
      return live.length() != 0 ? push_copy(state, live.item(0), depth) : lua_pushnil(state);
    case TypeKind::custom:
      return push_copy(state, live_value(*type.element, StoredForm(type, live.value).get()), depth);
    default:
      if (type.transparent) return push_copy(state, live.field(type.fields[0]), depth);
      if (depth >= deepest_value) raise(state, "a value nests more than ", deepest_value, " deep");
      luaL_checkstack(state, 5, nullptr);
      return push_table(state, live, depth);
  }
}

std::size_t weigh(LiveValue live, Slack slack) {
  const TypeInfo& type = *live.type;
  const std::size_t node = slack == Slack::counted ? 4 * sizeof(void*) : 0;
  std::size_t bytes = type.size;
  if (type.trivial) return bytes;
  if (type.kind == TypeKind::string) {
    const auto& string = *reinterpret_cast<const std::string*>(live.value);
    bytes += slack == Slack::counted ? string.capacity() : string.size();
  } else if (type.kind == TypeKind::structure) {
    for (const Field& field : type.fields) bytes += weigh(live.field(field), slack) - field.type->size;
  } else if (type.kind == TypeKind::map) {
    type.access->visit(live.value, [&](const void* key, const void* value) {
      bytes += node + weigh(live_value(*type.key, key), slack) + weigh(live_value(*type.element, value), slack);
    });
  } else if (type.kind == TypeKind::variant) {
    if (const Field* held = held_alternative(type, live.value)) {
      bytes += weigh(live_value(*held->type, type.access->data(live.value)), slack) - held->type->size;
    }
  } else if (type.kind == TypeKind::custom) {
    bytes += weigh(live_value(*type.element, StoredForm(type, live.value).get()), slack);
    if (type.access->size != nullptr) bytes += node * type.access->size(live.value);
  } else if (type.kind == TypeKind::array || type.kind == TypeKind::vector || type.kind == TypeKind::optional) {
    if (type.element->trivial) return bytes + (live.length() * type.element->size);
    for (std::size_t index = 0; index < live.length(); ++index) bytes += weigh(live.item(index), slack);
  }
  return bytes;
}

}  // namespace quire::detail::scripting
