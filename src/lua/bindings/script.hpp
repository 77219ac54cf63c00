#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/access/system_state.hpp"
#include "core/access/world_ref.hpp"
#include "guest/field_index.hpp"
#include "lua/bindings/change_guard.hpp"
#include "lua/bindings/footprint.hpp"
#include "lua/bindings/observers.hpp"
#include "lua/bindings/reader_role.hpp"
#include "lua/bindings/replaced_values.hpp"
#include "lua/bindings/rows.hpp"
#include "lua/sandbox/random_state.hpp"
#include "lua/sandbox/sandbox.hpp"
#include "quire/lua/mods.hpp"

namespace quire::detail::scripting {

/// A prefab, and about how many bytes one copy of it takes.
struct WeighedPrefab {
  explicit WeighedPrefab(Prefab captured);

  Prefab prefab;
  std::size_t bytes = 0;
};

/// What the mods of one schedule share.
struct ModHost {
  struct OfferedFunction {
    std::string name;
    HostFunction function;
    lua::Reach reach;
  };

  /// Entities that a system's commands will spawn after the stage.
  struct QueuedSpawns {
    const Commands* commands;
    std::size_t entities;
  };

  Schedule& schedule;
  lua::Options options;
  std::map<std::string, OfferedFunction, std::less<>> functions{};
  std::map<std::string, WeighedPrefab, std::less<>> prefabs{};
  std::vector<QueuedSpawns> queued_spawns{};
  bool in_turn = false;
};

struct SystemDeclaration {
  Stage stage = Stage::input;
  /// With the mod's name in front.
  std::string name;
  std::vector<ComponentId> reads;
  std::vector<ComponentId> writes;
  std::vector<ComponentId> sends;
  std::vector<ComponentId> receives;
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::vector<std::string> sets;
  /// By name, such as "game::mode::play".
  std::vector<std::string> states;
  std::int64_t every = 1;
  bool exclusive = false;
  bool main_thread = false;

  friend bool operator==(const SystemDeclaration&, const SystemDeclaration&) = default;
};

struct ScriptSystem {
  SystemDeclaration declaration;
  /// A reference in Lua's registry.
  int function;
};

/// What lasts for one run of a system, one call, one notice or hook from outside the script, or the top level.
struct ScriptTurn {
  /// Null outside a system, as `system` is.
  SystemContext* context = nullptr;
  const SystemDeclaration* system = nullptr;
  bool loading = false;
  /// It runs an observer or a hook, perhaps inside the turn of another mod.
  bool observes = false;
  /// The turn has removed a value or an entity, to which the script may still hold a reference.
  bool has_removed = false;
  /// What the latest provisional ids stand for.
  std::vector<Pending> pending{};
  /// How many entities those will be, with all those of prefabs.
  std::size_t spawns = 0;
  /// The entities that a command waits for, so that a later set must wait too.
  std::unordered_set<Entity> deferred{};
  /// How many more entities are known to fit the world.
  std::size_t room = 0;
  /// How many indices have used half of their generations, once that is counted.
  std::optional<std::size_t> worn_indices{};
  /// How many indices lie in the blocks that have entities, once that is counted.
  std::optional<std::size_t> spanned_indices{};
  /// Null unless it has the world to itself.
  ChangeGuard* guard = nullptr;

  /// False between turns.
  bool is_open = false;
  /// The first error of an observer that ran inside it, or of its own code. No observer runs after that.
  std::optional<Error> error{};

  /// Whether it has the world to itself, and so changes it at once.
  [[nodiscard]] bool alone() const noexcept { return context == nullptr || context->runs_alone(); }
};

/// What to take back if the top level fails.
struct MadeByLoad {
  struct MadeLink {
    ComponentId relation;
    Entity source;
    Entity target;
  };

  struct Declared {
    const Component* component;
    /// Null if no script had declared it before.
    const void* former_default;
  };

  std::vector<Declared> declared;
  /// Of a prefab's copy, only the root.
  std::vector<Entity> entities;
  std::vector<MadeLink> links;
};

struct ScriptQuery {
  UntypedQuery query;
  /// It looks only at some given entities, or at the sources of one.
  bool is_narrow = false;
};

/// A prepared query or a watch.
template <class T>
struct PreparedReader {
  T reader;
  std::unique_ptr<ReaderRole> role;
};

/// What the world keeps for a script's queries and indexes.
struct QueryMemory {
  /// The most that each plan, prepared query and index has been seen to take.
  std::unordered_map<const void*, std::size_t> most;
  std::size_t total = 0;
  /// The world keeps a plan for each different query, and for each watch.
  std::size_t plans = 0;
};

/// Leads to the world for one call that may run the host's hooks.
struct HookedWorld {
  World* operator->() const noexcept { return &world; }

  World& world;
  LocaleScope locale;
};

/// One version of one mod.
class Script : public Sandbox {
 public:
  Script(ModHost& shared, std::string mod_name, const lua::Budget& budget);
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  ~Script() { close(); }

  /// `chunk_name` is what messages call the source.
  Result<void> load(std::string_view source, const std::string& chunk_name, bool reloaded);
  /// Takes back the entities, the links and the declarations that the top level made.
  void take_back_load();
  void run_system(std::size_t number, SystemContext& context, const Time& time);
  /// For the end of the stage in which that system ran.
  void apply_commands(std::size_t number, Commands& commands);
  void switch_off(const Error& error);
  /// Stops the world from following changes for a mod that is switched off. It needs the world to itself.
  void drop_readers(const Core& core) noexcept;
  Result<void> call(std::string_view function, std::span<const TypedAddress> arguments, TypedAddress result);

  /// Runs an observer or a hook: as a part of the script's turn if it is in one, and otherwise as a turn of its own.
  void observe(FunctionRef<void(lua_State*)> body);

  [[nodiscard]] World& world() const noexcept { return *world_; }
  [[nodiscard]] HookedWorld hooked_world() const { return {*world_, host_locale()}; }
  /// Spends the meter if the script's watches, or this turn's changes, have gone too far.
  void check_world() noexcept;
  /// Notes what the world keeps for a query or an index, and spends the meter if all of that is too much.
  void note_kept(const void* owner, std::size_t bytes);

  ModHost& host;
  const std::string name;
  OpenLoops rows;
  ReplacedValues replaced;
  ScriptTurn turn;
  std::optional<Error> failure;
  std::vector<ScriptSystem> systems;
  MadeByLoad made_by_load;
  std::set<std::string> declared_components;
  /// How many provisional ids it has given out.
  lua_Integer provisional_ids = 0;
  const void* world_table = nullptr;
  std::unordered_map<std::string_view, ComponentId> known_components;
  /// The lists of components that it has named in one call. The process keeps each for good.
  std::set<std::vector<std::uint64_t>> bundles;
  QueryMemory queries;
  /// About what the defaults weigh that each component needs.
  std::unordered_map<ComponentId, std::size_t> bytes_needed;
  /// The resources that the world lacked until the script set them.
  std::set<ComponentId> added_resources;
  const std::shared_ptr<WatchBudget> watch_budget = std::make_shared<WatchBudget>();
  // Queries and watches may not be dropped while other systems run, so Lua's collector does not own them.
  std::vector<PreparedReader<ScriptQuery>> prepared;
  std::vector<PreparedReader<UntypedWatch>> watches;
  std::vector<FieldIndex> indexes;
  ScriptObservers observers;

 private:
  Result<void> take_turn(ScriptTurn next, FunctionRef<void(lua_State*)> body);
  /// Takes a turn that has the world to itself, perhaps inside the host's loop or hook. An error switches the mod off.
  Result<void> take_turn_alone(ScriptTurn next, FunctionRef<void(lua_State*)> body);
  /// Makes the changes that have waited, and holds the outcome to the budgets. `guard` is null in a shared world.
  Result<void> settle(ChangeGuard* guard, FunctionRef<void()> apply);
  /// For the changes that a call has left to wait for the host's own loop or hook.
  void apply_late(FunctionRef<void()> apply);
  [[nodiscard]] Error in_system(const Error& error, std::size_t number) const;

  World* world_ = nullptr;
  Footprint footprint_;
  /// Empty until the top level has run.
  std::optional<RandomState> random_;
  /// Of the latest run of a system.
  std::uint64_t tick_ = 0;
  /// A tick, and the restores before it. A restore has one of its own, since only some players of a match may roll
  /// back.
  struct Occasion {
    std::uint64_t tick = 0;
    std::uint64_t restores = 0;
    bool is_replacing = false;

    friend bool operator==(const Occasion&, const Occasion&) = default;
  };
  /// What observers and hooks have used in their own turns, on one occasion and since the script's last other turn.
  /// They share one budget, because they can set each other off without end.
  struct ObserverCost {
    Occasion occasion{};
    std::uint64_t instructions = 0;
    double seconds = 0;
    std::size_t runs = 0;
    std::size_t most_entities = 0;
  };
  ObserverCost observed_;
  /// Waiting changes may outlive the script.
  const std::shared_ptr<Script*> self_ = std::make_shared<Script*>(this);
  const std::shared_ptr<Sponsor> sponsor_;
  /// The changes that waited for the host's loop or hook have spent a budget.
  bool late_changes_stopped_ = false;
};

inline Script& script_of(lua_State* state) noexcept { return static_cast<Script&>(sandbox_of(state)); }

/// The same in every process.
[[nodiscard]] inline std::uint64_t mix_name(std::uint64_t hash, std::string_view name) noexcept {
  for (const char c : name) hash = (hash * 1000003) + static_cast<unsigned char>(c);
  return hash;
}

/// Sets `print`, `mod` and `host`.
void open_host(lua_State* state, bool reloaded);

// An add_*_methods function adds methods to `world`, which is on top of the stack.
void add_entity_methods(lua_State* state);
void add_query_methods(lua_State* state);
void add_link_methods(lua_State* state);
void add_system_methods(lua_State* state);
void add_index_methods(lua_State* state);
void add_observer_methods(lua_State* state);
void add_random_methods(lua_State* state);
void add_pool_methods(lua_State* state);
void add_declaration_methods(lua_State* state);

/// world:query or world:columns, whose terms start at index 2.
int open_query(lua_State* state, Step step);
/// world:index with the name of a component.
int open_value_index(lua_State* state);

}  // namespace quire::detail::scripting
