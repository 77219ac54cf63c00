// Capture: what systems carry from one run to the next. The world lists it, so that snapshots and files can hold it.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/access/world_ref.hpp"
#include "core/types/registry/process.hpp"
#include "quire/core/detail/local_slot.hpp"

namespace quire::detail {

struct Schema;
struct Unload;

/// What a change reader has yet to see, in a snapshot or on its way to or from a file. The lists are sorted.
struct ReaderPlace {
  using Entities = std::shared_ptr<const std::vector<Entity>>;

  struct Filter {
    Term term;
    /// Null for none.
    Entities unseen{};
  };

  /// One for each Changed or Added term.
  std::vector<Filter> filters;
  /// Without a first pass, every match is new.
  bool has_run = false;
  /// The entities that a pass which was left early did not reach.
  std::vector<Entity> unvisited{};
};

/// The memory that some watches may take together. Once it is spent they follow no more indices, and must not be asked
/// to report.
struct WatchBudget {
  std::size_t limit = 0;
  std::atomic<std::size_t> used{0};
  std::atomic<bool> spent{false};
};

/// What a watch has yet to report, in a snapshot or on its way to or from a file.
struct WatchPlace {
  /// What the watch last knew of an index.
  struct Member {
    std::uint32_t index;
    /// Null if nobody matched there.
    Entity entity;
    bool unreported;
  };
  using Departures = std::vector<std::shared_ptr<const std::vector<Entity>>>;

  std::vector<Term> terms;
  /// The indices at which the watch is behind the world. At all others it has reported whoever matches.
  std::vector<Member> members{};
  /// Instead, `members` has all that the watch knows of, for a world that will come back without some of the terms.
  bool lists_everyone = false;
  Departures left{};
  bool asked_who_entered = false;
  bool asked_who_left = false;
  bool reports_everyone = true;
  bool dropped_departures = false;
  /// That of the watch, for one that stands in for it after a restore.
  std::shared_ptr<WatchBudget> budget{};
};

struct SystemState;

/// What only a system's schedule knows about it.
class SystemRole {
 public:
  /// False if it presents.
  [[nodiscard]] virtual bool simulates() const = 0;
  [[nodiscard]] virtual bool declares_write(FunctionRef<bool(const Component&)> of) const = 0;
  /// The system has recorded commands that wait for the end of its stage.
  [[nodiscard]] virtual bool has_commands() const noexcept = 0;
  virtual void drop_commands() noexcept = 0;
  /// A change of state is under way, and the system is to run in it after the other. A stored world would skip it.
  [[nodiscard]] virtual bool is_due_after(const SystemState& /*running*/) const noexcept { return false; }
  /// It simulates, and nobody has said that it should.
  [[nodiscard]] virtual bool simulates_by_default() const { return false; }
  /// Visits the type of each of its Res parameters.
  virtual void for_each_resource(FunctionRef<void(const Component&)> /*visit*/) const {}

  /// An external component that its commands have given to an entity, or null.
  const Component* gives_external = nullptr;

 protected:
  ~SystemRole() = default;
};

/// A Local's value as a file would hold it.
struct StoredLocal {
  std::shared_ptr<const Schema> schema;
  std::uint32_t type;
  std::string bytes;
};

/// The value of a Local, in a snapshot or on its way to or from a file.
struct LocalValue {
  /// Reads a StoredLocal over a live value.
  using Decode = Result<void> (*)(const void* encoded, const TypeInfo* type, void* value);

  /// Null for a Local that is left out.
  std::shared_ptr<const void> data{};
  /// Either this, which is called with a null type if no Local takes the value, or the two below.
  Decode decode = nullptr;
  /// Null for the plain bytes of an undescribed type whose plugin has gone.
  const TypeInfo* type = nullptr;
  ComponentId id{};
};

/// Tells a range-for over a temporary query from the others: its file and line, and its plan.
using LoopKey = std::pair<std::string, const Plan*>;

/// The change readers, watches and Local values of one system, in the order declared.
struct SystemState {
  [[nodiscard]] bool simulates() const { return role == nullptr || role->simulates(); }
  [[nodiscard]] bool empty() const noexcept {
    return readers.empty() && watches.empty() && locals.empty() && stored_locals.empty();
  }

  std::string name;
  /// Null outside a schedule.
  SystemRole* role = nullptr;
  /// False if it can work its state out again from a loaded world.
  bool in_files = true;
  std::uint64_t serial = next_serial();
  std::vector<std::shared_ptr<QueryState>> readers{};
  std::vector<std::shared_ptr<Watcher>> watches{};
  std::vector<LocalSlot> locals{};
  /// In place of `locals`, for a system that is awaited.
  std::vector<LocalValue> stored_locals{};
  /// For each loop over a temporary change reader that the system has run, a state with that reader alone.
  std::map<LoopKey, std::shared_ptr<ListedSystemState>> loops{};
  /// False once its system is gone.
  bool present = true;
  /// Set if it is awaited because its system has gone with a plugin. It then waits for as long as that takes.
  bool awaits_plugin = false;
  /// The system is awaited, and a load has brought it.
  bool is_from_file = false;
};

/// Makes a system the one that this thread is running.
class RunningSystem {
 public:
  RunningSystem(const Core& core, SystemState& state) noexcept;
  RunningSystem(const RunningSystem&) = delete;
  RunningSystem& operator=(const RunningSystem&) = delete;
  ~RunningSystem();

  /// The innermost one of this world, or null.
  [[nodiscard]] static SystemState* in(const Core& core) noexcept;

 private:
  const Core& core_;
  SystemState& state_;
  const RunningSystem* outer_;
};

/// Applies the commands of a system, and notes in its role what they give.
void apply_commands_of(Core& core, SystemRole& system, FunctionRef<void()> apply);

/// How the name of a loop's state begins.
inline constexpr std::string_view loop_prefix = "quire::loop(";

using SystemList = std::list<std::shared_ptr<SystemState>>;

/// Keeps a SystemState on its world's list. It may be destroyed after the world.
class ListedSystemState {
 public:
  ListedSystemState(WorldRef world, SystemState state);
  ListedSystemState(const ListedSystemState&) = delete;
  ListedSystemState& operator=(const ListedSystemState&) = delete;
  ~ListedSystemState();

  SystemState* operator->() const noexcept { return state_.get(); }
  SystemState& operator*() const noexcept { return *state_; }

 private:
  WorldRef world_;
  std::shared_ptr<SystemState> state_;
  SystemList::iterator place_;
};

struct SystemImage {
  std::string name;
  std::uint64_t serial = 0;
  std::vector<ReaderPlace> readers{};
  std::vector<WatchPlace> watches{};
  std::vector<LocalValue> locals{};
};

enum class Locals : std::uint8_t {
  /// The image points at the system's own values.
  borrowed,
  /// Each must be copyable or external.
  copied,
};

/// A watch that names a type which `left_out` accepts lists all of its members.
[[nodiscard]] SystemImage image_of(
    const SystemState& state, Locals locals,
    FunctionRef<bool(const Component&)> left_out = [](const Component&) { return false; });
/// The terms of a state's change readers and watches.
[[nodiscard]] std::vector<Term> followed_terms(const SystemState& state);

/// Counts a watch's memory against a budget from now on.
void set_budget(Watcher& watch, std::shared_ptr<WatchBudget> budget) noexcept;
[[nodiscard]] bool is_over_budget(const Watcher& watch) noexcept;
/// False once a watch has stopped keeping a list that nobody asked for, after which asking is a failure.
[[nodiscard]] bool knows_who_left(const Watcher& watch) noexcept;

/// The states of the world's systems, in the order added.
[[nodiscard]] const SystemList& present_systems(const Core& core) noexcept;
/// The states that a restore, a load or an unload has left for systems which the world does not have.
[[nodiscard]] const SystemList& awaited_systems(const Core& core) noexcept;
/// The states that a file should hold: those that simulate or are awaited, and are not empty.
[[nodiscard]] std::vector<SystemState*> systems_to_store(const Core& core);
/// An error if a simulating system has commands that are still to be applied, or is amid a pass over its changes.
Result<void> check_systems_settled(const Core& core);
/// An error if a simulating system gives external components to what is new, and would not do so again after a load.
Result<void> check_externals_return(const Core& core);
/// Visits the types of the Res parameters of the world's systems, some more than once.
void for_each_system_resource(const Core& core, FunctionRef<void(const Component&)> visit);
/// Gives the awaited states to the systems that have been added since. After an error nothing has changed.
Result<void> give_states_to_newcomers(Core& core);
/// Gives up on the awaited systems and event readers, as a step does.
void stop_waiting_for_systems(Core& core) noexcept;

/// Makes an awaited state of the Local values of a system that is about to go. `with_places` adds its readers and
/// watches, and a state for each of its loops. `heir` is its next version, if that has been added already.
void await_next_version(Core& core, const SystemState& system, bool with_places, const SystemState* heir = nullptr);
/// True if the unload removes the world's values of the component.
[[nodiscard]] bool is_dropped_by(const Core& core, const Unload& unload, const Component& component);
/// Runs `setup`, which is in a plugin. If the unload of its last version removed external components, the on_add and
/// on_set hooks that it connects then run for the entities that were there, as in a restore.
void set_up_plugin(Core& core, const Module& plugin, FunctionRef<void()> setup);
/// Runs `move`, which gives values back to the entities that had them, so that the waiting systems take none for new.
/// With `from`, the values go from that component to `to`, which the systems follow from then on.
void move_unnoticed(Core& core, FunctionRef<void()> move, const Component* from = nullptr,
                    const Component* to = nullptr);

/// Runs `load`, and then migrates to all that it has brought, so that the plugin's static objects are whole by then.
Result<void> migrate_after(FunctionRef<Result<void>()> load);

/// Puts the change readers and watches of a state at the places of an image that was taken of it, and uses those up.
void go_to_places(SystemState& state, SystemImage& image);

}  // namespace quire::detail
