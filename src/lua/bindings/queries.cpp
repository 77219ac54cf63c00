// The world's methods that make queries and watches.
#include <new>

#include "core/access/blocks.hpp"
#include "core/access/links.hpp"
#include "core/access/system_state.hpp"
#include "core/access/world_ref.hpp"
#include "lua/bindings/arguments.hpp"
#include "lua/bindings/columns.hpp"
#include "lua/bindings/terms.hpp"

namespace quire::detail::scripting {
namespace {

constexpr const char* query_metatable = "quire.query";
constexpr const char* watch_metatable = "quire.watch";
/// Of different queries, of prepared ones, and of watches.
constexpr std::size_t most_queries = 1024;

bool follows_changes(const Term& term) { return term.kind == TermKind::changed || term.kind == TermKind::added; }

/// Holds what the world keeps for the script's queries to a budget. `kept_bytes` is what the latest pass of a prepared
/// one has left with it.
void check_query_memory(lua_State* state, const UntypedQuery& query, std::size_t kept_bytes) {
  Script& script = script_of(state);
  const auto [plan, shared_bytes] = shared_memory_of(query.handle());
  if (kept_bytes != 0) script.note_kept(query.handle().shared_state().get(), kept_bytes);
  script.note_kept(plan, shared_bytes);
  check_budget(state);
}

void read_among(lua_State* state, int options, ScriptQuery& made, bool kept) {
  constexpr std::size_t bytes_of_a_candidate = 2 * sizeof(Entity);
  lua_pushliteral(state, "among");
  const int type = lua_rawget(state, options);
  const int list = lua_gettop(state);
  const std::optional<ColumnNumbers> column = computed_numbers(state, list);
  if (type != LUA_TNIL && type != LUA_TTABLE && !column) raise(state, "the option among takes a list of ids");
  const std::size_t count = column ? column->items.size() : type == LUA_TTABLE ? lua_rawlen(state, list) : 0;
  charge_stored(state, count, bytes_of_a_candidate);
  std::vector<Entity> entities;
  for (std::size_t place = 1; place <= count; ++place, lua_pop(state, 1)) {
    charge(state, 4);
    column ? push_number(state, *column, place - 1) : void(lua_rawgeti(state, list, static_cast<lua_Integer>(place)));
    entities.push_back(entity_at(state, list + 1));
  }
  lua_pop(state, 1);
  if (kept) script_of(state).meter.hold(count * bytes_of_a_candidate);
  if (type != LUA_TNIL) made = {made.query.among(entities), true};
}

ScriptQuery read_query(lua_State* state, bool kept) {
  Script& script = script_of(state);
  AccessDescriptor access;
  const int options = read_terms(state, access);
  if (!kept && std::ranges::any_of(access.terms(), follows_changes))
    raise(state, "changed and added need a query that remembers its last run. Make one with world:prepare");
  if (script.queries.plans - script.watches.size() > most_queries)
    raise(state, "a mod may make ", most_queries, " different queries");
  UntypedQuery query = script.world().query(access);
  if (script.queries.most.try_emplace(shared_memory_of(query.handle()).first).second) {
    ++script.queries.plans;
    charge(state, 2000 + storage_counts(script.world().core()).pages);
    check_query_memory(state, query, 0);
  }
  ScriptQuery made{std::move(query)};
  if (options == 0) return made;

  ComponentId relation;
  for_each_in_option(state, options, "related", [&](int index) {
    charge(state, 20);
    if (relation) made = {made.query.related_to(relation, entity_at(state, index)), true};
    relation = relation ? ComponentId() : component_at(state, index, Use::follow_links);
  });
  if (relation) raise(state, "the option related takes a relation and a target: { \"quire::child_of\", parent }");
  read_among(state, options, made, kept);
  return made;
}

/// Joining may look at every entity and link, however few match. What a narrowed query or one entity leads to is not
/// known ahead, so that pays enough to have the clock read.
void charge_joins(lua_State* state, const UntypedQuery& query, bool is_narrow) {
  constexpr std::size_t steps_per_instruction = 16;
  const World& world = script_of(state).world();
  std::size_t steps = 0;
  for (const Term& term : query.handle().terms()) {
    if (term.kind == TermKind::via) steps += LinkView(world.core(), *term.component.component()).bytes() / sizeof(Link);
    if (term.is_joined()) steps += 1 + world.size();
  }
  const std::size_t cost = steps / steps_per_instruction;
  charge(state, is_narrow ? std::min<std::size_t>(cost, Meter::period) : cost);
}

/// Checks what the query reads, and lets a change reader see what the open loops have written.
void begin_reading(lua_State* state, const UntypedQuery& query, bool values) {
  for (const Term& term : query.handle().terms()) {
    if (follows_changes(term)) script_of(state).rows.report_writes();
    if ((values && term.has_column()) || follows_changes(term)) check_use(state, term.component, Use::read);
  }
}

int open_loop(lua_State* state, const ScriptQuery& made, bool kept, Step step) {
  const UntypedQuery& query = made.query;
  Script& script = script_of(state);
  begin_reading(state, query, true);
  charge_joins(state, query, made.is_narrow);
  std::vector<OpenLoop::LoopColumn> columns;
  for (const Term& term : query.handle().terms()) {
    if (!term.has_column()) continue;
    const ComponentId id = term.component;
    const bool writable =
        !term.is_joined() && guest_view.may_write(id) && (script.turn.alone() || script.turn.context->may_write(id));
    columns.push_back({id, id.size(), script.rows.shape_of(state, id), writable, term.is_joined()});
  }
  const int results = script.rows.open(state, query, std::move(columns), step);
  check_query_memory(state, query, kept ? script.rows.innermost().bytes() : 0);
  return results;
}

int count_matches(lua_State* state, const ScriptQuery& made, bool kept) {
  const UntypedQuery& query = made.query;
  begin_reading(state, query, false);
  charge_joins(state, query, made.is_narrow);
  const std::size_t count = query.count();
  charge(state, 50 + (count / (query.handle().shared_state() ? 4 : 64)));
  check_query_memory(state, query, kept ? own_memory_of(query.handle()) : 0);
  return return_count(state, count);
}

template <Step Each>
int run_query(lua_State* state) {
  return open_query(state, Each);
}
int count_query(lua_State* state) { return count_matches(state, read_query(state, false), false); }

void list_cursor(const ScriptQuery& made, ReaderRole& role) {
  if (made.query.handle().reads_changes()) role.state->readers.push_back(made.query.handle().shared_state());
}
void list_cursor(const UntypedWatch& watch, ReaderRole& role) { role.state->watches.push_back(watch.watcher()); }

void note_run(const Script& script, ReaderRole& role) {
  if (role.state->empty()) return;
  role.note_run(script.turn.context,
                script.turn.system != nullptr ? script.turn.system->writes : std::span<const ComponentId>());
}

/// Keeps a query or a watch for the life of the script, and pushes its number as an object.
template <class T>
int return_kept(lua_State* state, std::vector<PreparedReader<T>>& list, T made, const char* metatable) {
  if (list.size() == most_queries) raise(state, "a mod may keep ", most_queries, " queries, and as many watches");
  Script& script = script_of(state);
  script.meter.hold(1024);
  auto role =
      std::make_unique<ReaderRole>(script.world().core(), text(script.name, "/", metatable, " ", list.size() + 1));
  list_cursor(made, *role);
  list.push_back({std::move(made), std::move(role)});
  ::new (lua_newuserdatauv(state, sizeof(std::size_t), 0)) std::size_t(list.size() - 1);
  luaL_setmetatable(state, metatable);
  return 1;
}

int prepare_query(lua_State* state) {
  check_alone_for(state, "prepare");
  return return_kept(state, script_of(state).prepared, read_query(state, true), query_metatable);
}

PreparedReader<ScriptQuery>& prepared_query(lua_State* state) {
  return script_of(state).prepared[*static_cast<std::size_t*>(luaL_checkudata(state, 1, query_metatable))];
}

template <Step Each>
int run_prepared(lua_State* state) {
  const PreparedReader<ScriptQuery>& kept = prepared_query(state);
  note_run(script_of(state), *kept.role);
  return open_loop(state, kept.reader, true, Each);
}

int count_prepared(lua_State* state) { return count_matches(state, prepared_query(state).reader, true); }

int prepared_contains(lua_State* state) {
  const UntypedQuery& query = prepared_query(state).reader.query;
  begin_reading(state, query, false);
  charge_joins(state, query, true);
  return return_boolean(state, query.contains(entity_at(state, 2)));
}

int make_watch(lua_State* state) {
  Script& script = script_of(state);
  check_alone_for(state, "watch");
  AccessDescriptor access;
  if (const int options = read_terms(state, access)) check_options(state, options, {"with", "without", "any_of"});
  charge(state, 2000 + script.world().size());
  UntypedWatch watch = script.world().watch(access);
  set_budget(*watch.watcher(), script.watch_budget);
  script.check_world();
  const int results = return_kept(state, script.watches, std::move(watch), watch_metatable);
  ++script.queries.plans;
  return results;
}

template <bool Entered>
int report_watch(lua_State* state) {
  auto& [watch, role] =
      script_of(state).watches[*static_cast<std::size_t*>(luaL_checkudata(state, 1, watch_metatable))];
  script_of(state).check_world();
  charge(state, 20);
  if (!Entered && !knows_who_left(*watch.watcher()))
    raise(state, "this watch has stopped listing who left, since nobody asked. Call left() as often as entered()");
  note_run(script_of(state), *role);
  lua_newtable(state);
  const auto append = [&](Entity entity) {
    push_entity(state, entity);
    append_to_list(state);
  };
  Entered ? watch.entered(append) : watch.left(append);
  return 1;
}

}  // namespace

int open_query(lua_State* state, Step step) { return open_loop(state, read_query(state, false), false, step); }

void add_query_methods(lua_State* state) {
  set_functions(state, {{"query", method<run_query<Step::row>>},
                        {"columns", method<run_query<Step::batch>>},
                        {"count", method<count_query>},
                        {"prepare", method<prepare_query>},
                        {"watch", method<make_watch>}});
  define_class(state, query_metatable,
               {{"each", guarded<run_prepared<Step::row>>},
                {"columns", guarded<run_prepared<Step::batch>>},
                {"count", guarded<count_prepared>},
                {"contains", guarded<prepared_contains>}});
  define_class(state, watch_metatable,
               {{"entered", guarded<report_watch<true>>}, {"left", guarded<report_watch<false>>}});
}

}  // namespace quire::detail::scripting
