// The world's methods that make indexes, and the lookups in those.
#include <algorithm>
#include <limits>
#include <new>
#include <optional>
#include <vector>

#include "core/access/ids.hpp"
#include "core/access/indexes.hpp"
#include "lua/bindings/arguments.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* index_metatable = "quire.index";
constexpr std::size_t most_indexes = 64;

/// Holds an index to the budget before it grows. Other threads may be using the index, so this goes by the world.
void charge_index_memory(lua_State* state, const FieldIndex& index) {
  constexpr std::size_t bytes_of_an_entry = 96;
  Script& script = script_of(state);
  const IdTable table(script.world().core());
  // Counting the blocks may take a look at each scattered id.
  std::optional<std::size_t>& spanned = script.turn.spanned_indices;
  if (!spanned) spanned = table.block_count() * ids_per_block;
  const std::size_t entries = std::max(*spanned, table.live_count() + table.scattered_records());
  const bool copies_keys = index.key().copy != nullptr;
  script.note_kept(&index.key(), entries * bytes_of_an_entry * (copies_keys ? 2 : 1));
  check_budget(state);
}

template <IndexKind Kind>
int open_index(lua_State* state) {
  Script& script = script_of(state);
  check_alone_for(state, "making an index");
  const ComponentId component = component_at(state, 2);
  const std::string_view field = lua_isnoneornil(state, 3) ? "" : check_string(state, 3);
  if (lua_gettop(state) > 3) raise(state, "an index takes a component and a field, and no options");
  charge(state, 100 + field.size());
  const auto is_wanted = [&](const FieldIndex& index) {
    return index.key().component == component && index.key().name == field &&
           index.check(script.world(), guest_view, Kind);
  };
  const auto number =
      static_cast<std::size_t>(std::ranges::find_if(script.indexes, is_wanted) - script.indexes.begin());
  if (number == script.indexes.size()) {
    if (number == most_indexes) raise(state, "a mod may make ", most_indexes, " different indexes");
    charge(state, 2000 + script.world().size());
    const Result<FieldIndex> made = FieldIndex::make(script.world(), guest_view, Kind, component, field);
    if (!made) raise_text(state, made.error().message());
    charge_index_memory(state, script.indexes.emplace_back(*made));
  }
  ::new (lua_newuserdatauv(state, sizeof number, 0)) std::size_t(number);
  luaL_setmetatable(state, index_metatable);
  return 1;
}

/// A spatial lookup may have to scan, however little it finds.
void charge_lookup(lua_State* state, IndexKind kind) {
  constexpr std::size_t entities_per_instruction = 1024;
  charge(state, 50 + (kind == IndexKind::spatial ? script_of(state).world().size() / entities_per_instruction : 0));
}

/// The index at index 1, for a lookup that sees what the open loops have written.
const FieldIndex& begin_lookup(lua_State* state, IndexKind kind) {
  Script& script = script_of(state);
  const FieldIndex& index =
      script.indexes[*static_cast<const std::size_t*>(luaL_checkudata(state, 1, index_metatable))];
  raise_unless(state, index.check(script.world(), guest_view, kind));
  check_use(state, index.key().component, Use::read);
  charge_lookup(state, kind);
  charge_index_memory(state, index);
  script.rows.report_writes();
  return index;
}

/// An argument, as a value of an index's field.
class KeyArgument {
 public:
  KeyArgument(lua_State* state, int at, const FieldIndex& index) : key_(index.key()), value_(*key_.type) {
    const TypeInfo& type = *key_.type;
    if (type.lifetime.construct == nullptr) raise_no_default(state, "the key");
    luaL_checkany(state, at);
    type.lifetime.construct(type, value_.get());
    value_.adopt();
    read_value(state, at, live_value(type, value_.get()), {.name = "the key"});
  }

  [[nodiscard]] const void* get() const noexcept { return value_.get(); }
  [[nodiscard]] Coordinates place() const { return place_of(key_, get()); }

 private:
  const IndexKey& key_;
  TemporaryValue value_;
};

int find_by_key(lua_State* state) {
  const FieldIndex& index = begin_lookup(state, IndexKind::value);
  const EntityList found = index.by_value().find(KeyArgument(state, 2, index).get());
  return return_entities(state, {found.begin(), found.size()});
}

int count_by_key(lua_State* state) {
  const FieldIndex& index = begin_lookup(state, IndexKind::value);
  return return_count(state, index.by_value().count(KeyArgument(state, 2, index).get()));
}

int find_between(lua_State* state) {
  const FieldIndex& index = begin_lookup(state, IndexKind::sorted);
  const KeyArgument low(state, 2, index);
  const KeyArgument high(state, 3, index);
  return return_entities(state, index.sorted().between(low.get(), high.get()));
}

int find_within(lua_State* state) {
  const FieldIndex& index = begin_lookup(state, IndexKind::spatial);
  const KeyArgument centre(state, 2, index);
  return return_entities(state, index.spatial().within(centre.place(), luaL_checknumber(state, 3)));
}

int find_in_box(lua_State* state) {
  const FieldIndex& index = begin_lookup(state, IndexKind::spatial);
  const KeyArgument low(state, 2, index);
  const KeyArgument high(state, 3, index);
  return return_entities(state, index.spatial().in_box(low.place(), high.place()));
}

int find_nearest(lua_State* state) {
  const FieldIndex& index = begin_lookup(state, IndexKind::spatial);
  const KeyArgument centre(state, 2, index);
  const lua_Integer count = luaL_checkinteger(state, 3);
  luaL_argcheck(state, count >= 0, 3, "a count is 0 or more");
  return return_entities(state, index.spatial().nearest(centre.place(), static_cast<std::size_t>(count)));
}

/// The upvalues are the list of all the pairs' ends, and how many of them have been given.
int next_pair(lua_State* state) {
  const lua_Integer given = lua_tointeger(state, lua_upvalueindex(2));
  lua_pushinteger(state, given + 2);
  lua_replace(state, lua_upvalueindex(2));
  lua_rawgeti(state, lua_upvalueindex(1), given + 1);
  lua_rawgeti(state, lua_upvalueindex(1), given + 2);
  return 2;
}

// SpatialIndex::each_pair can compare many entities between two calls of its callback, where no budget could stop it.
int find_pairs(lua_State* state) {
  constexpr double farthest = std::numeric_limits<double>::infinity();
  const FieldIndex& index = begin_lookup(state, IndexKind::spatial);
  const double radius = luaL_checknumber(state, 2);
  const IndexKey& key = index.key();
  lua_newtable(state);
  for (const Entity one : index.spatial().in_box({-farthest, -farthest, -farthest}, {farthest, farthest, farthest})) {
    charge_lookup(state, IndexKind::spatial);
    const auto* value = static_cast<const std::byte*>(script_of(state).world().get(one, key.component));
    for (const Entity other : index.spatial().within(place_of(key, value + key.offset), radius)) {
      charge(state, 1);
      if (other.index() <= one.index()) continue;
      for (const Entity end : {one, other}) {
        push_entity(state, end);
        append_to_list(state);
      }
    }
  }
  lua_pushinteger(state, 0);
  lua_pushcclosure(state, native<next_pair>, 2);
  return 1;
}

}  // namespace

int open_value_index(lua_State* state) { return open_index<IndexKind::value>(state); }

void add_index_methods(lua_State* state) {
  set_functions(state, {{"sorted_index", method<open_index<IndexKind::sorted>>},
                        {"spatial_index", method<open_index<IndexKind::spatial>>}});
  define_class(state, index_metatable,
               {{"find", guarded<find_by_key>},
                {"count", guarded<count_by_key>},
                {"between", guarded<find_between>},
                {"within", guarded<find_within>},
                {"in_box", guarded<find_in_box>},
                {"nearest", guarded<find_nearest>},
                {"each_pair", guarded<find_pairs>}});
}

}  // namespace quire::detail::scripting
