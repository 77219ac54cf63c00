#include "lua/bindings/script.hpp"

#include <algorithm>
#include <exception>
#include <iostream>
#include <limits>

#include "core/access/change_feed.hpp"
#include "core/access/system_state.hpp"
#include "core/access/world_ref.hpp"
#include "core/base/support.hpp"
#include "core/base/utf8.hpp"
#include "core/types/registry/process.hpp"
#include "lua/bindings/columns.hpp"
#include "lua/sandbox/library.hpp"

namespace quire::detail::scripting {
namespace {

/// Editors add a byte order mark, and Lua's own loader skips a first line that starts with #.
std::string_view without_preamble(std::string_view source) {
  source = without_bom(source);
  if (source.starts_with('#')) source.remove_prefix(std::min(source.find_first_of("\r\n"), source.size()));
  return source;
}

void open_world(lua_State* state) {
  open_values(state);
  open_references(state);
  open_rows(state);
  open_columns(state);
  lua_newtable(state);
  script_of(state).world_table = lua_topointer(state, -1);
  add_entity_methods(state);
  add_query_methods(state);
  add_link_methods(state);
  add_system_methods(state);
  add_index_methods(state);
  add_observer_methods(state);
  add_random_methods(state);
  add_pool_methods(state);
  add_declaration_methods(state);
  lua_setglobal(state, "world");
}

/// Declarations may name their mod's own systems without the mod.
void qualify_order(std::vector<ScriptSystem>& systems, std::string_view mod) {
  std::unordered_set<std::string> own;
  for (const ScriptSystem& system : systems) own.insert(system.declaration.name);
  for (ScriptSystem& system : systems) {
    for (std::vector<std::string>* names : {&system.declaration.before, &system.declaration.after}) {
      for (std::string& other : *names) {
        if (own.contains(text(mod, "/", other))) other = text(mod, "/", other);
      }
    }
  }
}

}  // namespace

Script::Script(ModHost& shared, std::string mod_name, const lua::Budget& budget)
    : Sandbox(budget),
      host(shared),
      name(std::move(mod_name)),
      sponsor_(std::make_shared<Sponsor>([self = std::weak_ptr(self_)](FunctionRef<void()> apply) {
        const std::shared_ptr<Script*> script = self.lock();
        script ? (*script)->apply_late(apply) : apply();
      })) {
  watch_budget->limit = budget.memory != 0 ? budget.memory : std::numeric_limits<std::size_t>::max();
}

void Script::check_world() noexcept {
  if (watch_budget->spent) meter.spend(Spent::watches);
  if (turn.guard != nullptr) (*turn.guard)();
}

void Script::note_kept(const void* owner, std::size_t bytes) {
  std::size_t& most = queries.most[owner];
  if (bytes > most) queries.total += bytes - std::exchange(most, bytes);
  const std::size_t limit = meter.budget().world_memory;
  if (limit != 0 && queries.total + rows.bytes() > limit / 2) meter.spend(Spent::world);
}

Result<void> Script::settle(ChangeGuard* guard, FunctionRef<void()> apply) {
  const std::size_t limit = meter.budget().world_memory;
  try {
    if (guard != nullptr) guard->restart_clock();
    apply();
    if (guard != nullptr) footprint_.add(guard->growth());
    // The systems of one stage may queue no more than that between them.
    const bool fits =
        guard != nullptr ? footprint_.fits(world(), limit) : limit == 0 || footprint_.unchecked() <= limit;
    if (!fits) meter.spend(Spent::world);
  } catch (const std::exception& exception) {
    return Error(ErrorCode::invalid_argument, text("the host threw an exception: ", exception.what()));
  } catch (...) {
    return Error(ErrorCode::invalid_argument, "the host threw an exception");
  }
  if (watch_budget->spent) meter.spend(Spent::watches);
  if (meter.spent()) return Error(ErrorCode::limit_exceeded, meter.reason());
  return {};
}

Result<void> Script::take_turn(ScriptTurn next, FunctionRef<void(lua_State*)> body) {
  const bool is_nested = std::exchange(host.in_turn, true);
  if (is_nested && !next.observes)
    fail("a function that a mod called has run the schedule. Step it from a system of the host's own");
  const OnExit leave([this, is_nested] {
    replaced.clear();
    turn = {};
    host.in_turn = is_nested;
  });
  turn = std::move(next);
  turn.is_open = true;
  if (!turn.observes) observed_ = {};
  world_ = &host.schedule.world();
  std::optional<ChangeGuard> guard;
  if (turn.alone()) turn.guard = &guard.emplace(world_->core(), meter, queries.plans, false);
  std::erase_if(host.queued_spawns, [](const ModHost::QueuedSpawns& queued) { return queued.commands->empty(); });
  check_world();

  const SystemState* running = RunningSystem::in(world_->core());
  // What a hook draws during a restore must not move the sequence that is being restored.
  if (random_) random_->begin_turn(!is_replacing(world_->core()) && (running == nullptr || running->simulates()));
  const Result<void> ran = run(turn.loading ? meter.budget().load_instructions : meter.budget().instructions, body);
  if (!ran && !turn.error) turn.error = ran.error();

  if (!turn.pending.empty()) host.queued_spawns.push_back({&turn.context->commands(), turn.spawns});
  footprint_.add(meter.stored());
  const Result<void> settled = settle(turn.guard, [&] { rows.close_all(); });
  if (random_ && !turn.loading) random_->end_turn();
  return turn.error ? *turn.error : settled;
}

Result<void> Script::load(std::string_view source, const std::string& chunk_name, bool reloaded) {
  if (source.starts_with("\xFF\xFE") || source.starts_with("\xFE\xFF") || source.substr(0, 2).find('\0') < 2)
    return Error(ErrorCode::invalid_argument, text(chunk_name, ": this is UTF-16 or UTF-32. Save it as UTF-8"));
  if (source.starts_with(LUA_SIGNATURE))
    return Error(ErrorCode::invalid_argument, text(chunk_name, ": this is bytecode, and a mod must be source text"));
  const auto named = [&](const Error& error) {
    const bool has_place = error.message().find(':') != std::string::npos;
    return has_place ? error : Error(error.code(), text(chunk_name, ": ", error.message()));
  };
  if (const Result<void> opened = open(); !opened) return named(opened.error());
  const Result<void> loaded = take_turn({.loading = true}, [&](lua_State* state) {
    open_library(state, mix_name(host.options.seed, name));
    RandomState::find_generator(state);
    open_world(state);
    open_host(state, reloaded);
    if (compile(state, without_preamble(source), text("@", chunk_name).c_str()) != LUA_OK) lua_error(state);
    ::lua_call(state, 0, 0);
    random_.emplace(state, world().core(), text(name, "/quire.random"));
  });
  if (!loaded) return named(loaded.error());
  qualify_order(systems, name);
  return {};
}

void Script::take_back_load() {
  // The hooks of what goes may send notices, and the script must not run again.
  observers.clear();
  const MadeByLoad made = std::exchange(made_by_load, {});
  // Otherwise an older entity that the script has given a new parent would die with it.
  for (const MadeByLoad::MadeLink& link : made.links) world().unrelate(link.relation, link.source, link.target);
  for (const Entity entity : made.entities) world().despawn(entity);
  for (const auto& [component, former_default] : made.declared) {
    if (former_default != nullptr) process().registry.set_default(*component, former_default);
    process().registry.release_declaration(*component);
  }
}

void Script::switch_off(const Error& error) {
  failure = error;
  close();
  if (host.options.on_failure) {
    host.options.on_failure(name, error);
  } else {
    std::cerr << text("quire: the mod \"", name, "\" is switched off: ", error.message(), "\n");
  }
}

void Script::drop_readers(const Core& core) noexcept {
  observers.clear();
  // A restore or a load that has run a hook is still at work on the rest.
  if (is_replacing(core)) return;
  prepared.clear();
  watches.clear();
  indexes.clear();
}

Error Script::in_system(const Error& error, std::size_t number) const {
  return {error.code(),
          text(error.message(), "\nin the system \"", systems[number].declaration.name, "\", in tick ", tick_)};
}

void Script::run_system(std::size_t number, SystemContext& context, const Time& time) {
  if (failure) return;
  const ScriptSystem& system = systems[number];
  tick_ = time.tick;
  const Result<void> ran = take_turn({.context = &context, .system = &system.declaration}, [&](lua_State* state) {
    lua_rawgeti(state, LUA_REGISTRYINDEX, system.function);
    lua_pushnumber(state, time.delta);
    lua_pushinteger(state, static_cast<lua_Integer>(time.tick));
    ::lua_call(state, 2, 0);
  });
  if (!ran) switch_off(in_system(ran.error(), number));
}

void Script::apply_commands(std::size_t number, Commands& commands) {
  if (failure) drop_readers(world().core());
  if (commands.empty() && footprint_.unchecked() == 0) return;
  const bool spawns = std::ranges::count(host.queued_spawns, &commands, &ModHost::QueuedSpawns::commands) != 0;
  ChangeGuard guard(world().core(), meter, queries.plans, spawns);
  const Result<void> settled = settle(&guard, [&] { commands.apply(world()); });
  commands.clear();  // a lack of memory leaves some
  if (settled || failure) return;
  drop_readers(world().core());
  switch_off(in_system(settled.error(), number));
}

void Script::apply_late(FunctionRef<void()> apply) {
  ChangeGuard guard(world().core(), meter, queries.plans, true);
  if (late_changes_stopped_) guard.stop();
  const Result<void> settled = settle(&guard, apply);
  late_changes_stopped_ = late_changes_stopped_ || meter.spent();
  // The Lua state cannot be closed during a turn. A spent budget ends this one, or the next.
  if (settled || failure || host.in_turn) return;
  drop_readers(world().core());
  switch_off(settled.error());
}

Result<void> Script::take_turn_alone(ScriptTurn next, FunctionRef<void(lua_State*)> body) {
  Result<void> taken;
  const auto take = [&] { taken = take_turn(std::move(next), body); };
  Core& core = host.schedule.world().core();
  is_running(core) ? queue_through(core, sponsor_, take) : take();
  if (!taken) {
    drop_readers(core);
    switch_off(taken.error());
  }
  return taken;
}

void Script::observe(FunctionRef<void(lua_State*)> body) {
  if (failure || turn.error) return;
  if (turn.is_open) {
    // The turn's own code may have ended, and left a loop whose changes have set this off.
    const std::uint64_t loops = rows.opened();
    const std::size_t stored = meter.stored();
    const Result<void> ran = run_inside(body);
    if (!is_in_run()) footprint_.add(meter.stored() - std::min(stored, meter.stored()));
    if (!ran && !turn.error) turn.error = ran.error();
    rows.close_all(loops);
    return;
  }
  const World& observed = host.schedule.world();
  const Time* time = observed.resource<Time>();
  const Occasion now{time != nullptr ? time->tick : 0, restore_count(observed.core()), is_replacing(observed.core())};
  if (now != observed_.occasion) observed_ = {now};
  const double start = processor_seconds();
  static_cast<void>(take_turn_alone({.observes = true}, [&](lua_State* state) {
    if (meter.budget().seconds > 0 && observed_.seconds > meter.budget().seconds) meter.spend(Spent::time);
    charge(state, observed_.instructions + 100);
    body(state);
  }));
  // A restore or a load runs hooks for the whole world, so the start of each run is free, up to a few for each entity.
  constexpr std::size_t runs_of_an_entity = 16;
  constexpr std::uint64_t free_instructions = 1000;
  constexpr double free_seconds = 20e-6;
  observed_.most_entities = std::max(observed_.most_entities, observed.size());
  const bool is_free = now.is_replacing && ++observed_.runs <= runs_of_an_entity * observed_.most_entities;
  const std::uint64_t used = meter.instructions() - std::min(meter.instructions(), is_free ? free_instructions : 0);
  observed_.instructions = std::max(observed_.instructions, used);
  observed_.seconds += std::max(processor_seconds() - start - (is_free ? free_seconds : 0), 0.0);
}

Result<void> Script::call(std::string_view function, std::span<const TypedAddress> arguments, TypedAddress result) {
  if (failure) return *failure;
  bool found = false;
  const auto body = [&](lua_State* state) {
    lua_pushglobaltable(state);
    push_string(state, function);
    found = lua_rawget(state, -2) == LUA_TFUNCTION;
    if (!found) return;
    luaL_checkstack(state, static_cast<int>(arguments.size()) + LUA_MINSTACK, nullptr);
    for (const TypedAddress& argument : arguments) push_copy(state, live_value(*argument.type, argument.value));
    ::lua_call(state, static_cast<int>(arguments.size()), 1);
    if (result.type == nullptr) return;
    const std::string subject = text("the result of ", function);
    read_value(state, lua_gettop(state), live_value(*result.type, result.value), {.name = subject});
  };
  Result<void> called = take_turn_alone({}, body);
  if (!called || found) return called;
  return Error(ErrorCode::not_found, text("the mod \"", name, "\" has no global function \"", function, "\""));
}

}  // namespace quire::detail::scripting
