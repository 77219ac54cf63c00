// What one rank of a cluster keeps, and the steps of its collective calls.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cluster/directory.hpp"
#include "cluster/parcel.hpp"
#include "cluster/partition.hpp"
#include "cluster/pending.hpp"
#include "cluster/ranks.hpp"
#include "cluster/reader_places.hpp"
#include "cluster/roster.hpp"
#include "cluster/space.hpp"
#include "core/access/change_feed.hpp"
#include "quire/cluster/cluster.hpp"

namespace quire::detail::clustering {

struct Node {
  Node(Ranks joined, World& world, const PositionType& position, const cluster::Options& given);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  Ranks ranks;
  cluster::Options options;
  Space space;
  Partition partition;
  Roster roster;
  Directory directory;
  /// The hash of the schema, and how many components the process had met when it was worked out.
  std::pair<std::uint64_t, std::size_t> schema{};

  /// Where the entities went that have left since the ghosts were last renewed.
  std::unordered_map<GlobalId, int> departed;
  /// The ranks that need a ghost of an entity wherever it lies, because something there is tied to it.
  std::vector<std::pair<int, Entity>> subscriptions;
  /// Whether any rank had links, or events to deliver, when owners were last settled. Without, some steps are left out.
  bool any_links = false;
  bool any_events = false;
  /// Of the event that is being delivered.
  std::optional<GlobalId> sender;

  /// Guards the members below, which systems reach.
  std::mutex mutex;
  /// Reached through pending_of.
  std::shared_ptr<Pending> pending = std::make_shared<Pending>();
  /// How many restores and loads of the world the roster has followed.
  std::atomic<std::uint64_t> replacements;
  /// The first mistake of a call that has no result of its own.
  std::optional<Error> mistake;
  /// Kept for their memory.
  std::shared_ptr<NeighbourLists> neighbour_lists;
};

/// Calls `visit(entity, place)` for each of a world's own entities that has a position, disabled ones too.
template <class F>
void for_each_position(const World& world, const PositionType& position, F&& visit) {
  const std::size_t size = position.component.size();
  world.query(even_if_disabled(AccessDescriptor().read(position.component))).each_run([&](const Run& run) {
    const auto* value = static_cast<const std::byte*>(run.column(0));
    for (const Entity entity : run.entities()) visit(entity, position.read(std::exchange(value, value + size)));
  });
}

// resources.cpp

/// Sets those that the world lacks. It is not busy.
void set_resources(Node& node);
/// Brings the roster and what is pending up to date, if the world has been restored or loaded. Any thread may call it.
void follow_restores(Node& node);
/// Does that too. The caller holds the mutex, or is in a collective call.
[[nodiscard]] Pending& pending_of(Node& node);

// hook_guard.cpp

/// Runs `work`, in which entities or ghosts come and go, and despawns what hooks have spawned meanwhile. An error if
/// they have despawned one of this rank's own entities.
Result<void> guard_hooks(Roster& roster, FunctionRef<Result<void>()> work);

// call_context.cpp

/// Time::tick, or 0 in a world without a schedule.
[[nodiscard]] std::uint64_t tick_of(const Core& core);
/// The place, in the order added, of the system that this thread runs for beside others. Above all such if there is
/// none.
[[nodiscard]] std::uint64_t place_of_system(const Core& core);
/// The id of an entity that acts. Empty if it has none yet, or with a mistake noted if it is dead or a ghost. The
/// caller holds the mutex.
[[nodiscard]] std::optional<GlobalId> id_of_actor(Node& node, const cluster::Cluster::Who& actor,
                                                  std::string_view role);

// schema.cpp

/// Collective. The first step of a call that moves entities: an error if the ranks' types differ or a world is busy.
Result<void> check_ranks_ready(Node& node);
/// Collective. An error if the ranks' options differ.
Result<void> check_same_options(Node& node);

// naming.cpp

[[nodiscard]] GlobalId newborn_id(Node& node, const cluster::Cluster::Who& parent);
/// Collective. Gives an id to each entity that has none, and refreshes the roster.
Result<void> name_newcomers(Node& node);
/// Starts the counts of newborn_id again.
void end_birth_round(Node& node);

// migration.cpp

/// Wraps the positions that have left the space.
Result<void> wrap_positions(World& world, const Space& space);
/// Writes an entity and then its descendants, and calls `written` for each.
Result<void> write_family(ParcelWriter& writer, const Roster& roster, Entity root, int to,
                          FunctionRef<void(Entity)> written);
/// Collective. Moves each family to the rank that has its root's place. With `joins_parents`, an entity whose parent
/// is a ghost goes to that rank.
Result<void> migrate(Node& node, bool joins_parents);
/// An error if the entities of the parcels could not all be taken in.
Result<void> check_migrants(const Roster& roster, const Mail& mail);
/// Makes this rank the owner of the entities in parcels that have passed their check. `places` are of before they
/// came, and are put back with what other ranks have written as `unseen`.
Result<void> take_in(Node& node, const Mail& mail, ReaderPlaces& places, const Mail& unseen);

// references.cpp

/// Replaces each Entity in the resources and the unread events.
Result<void> map_shared_references(Core& core, EntityMap map);
/// Collective. Finds the rank of all that this rank's entities refer to, and subscribes to it. True if that has left
/// some rank with a child whose parent is elsewhere, or has cost an entity its life.
Result<bool> resolve_references(Node& node);

// ghosts.cpp

/// Collective.
Result<void> renew_ghosts(Node& node);

// events.cpp

void post_event(Node& node, const cluster::Cluster::Who& sender, const cluster::Cluster::Who& target,
                const ComponentValue& event);
/// Gives the waiting events their senders' ids, and an entity for each target.
Result<void> address_events(Node& node);
/// Writes all that waits in an outbox for the rank `to(target)`, unless that is unknown_rank.
Result<void> write_events(const World& outbox, ParcelWriter& writer, FunctionRef<int(Entity)> to);
Result<void> read_events(Node& node, const Mail& mail, World& into);
/// Collective. True if any rank has had one.
Result<bool> deliver_events(Node& node);

// exchange.cpp

/// Collective. Puts every entity on its rank, and every reference right.
Result<void> settle_owners(Node& node);
/// Collective. That, and the ghosts.
Result<void> settle(Node& node);
Result<void> exchange(Node& node);
/// Adds a point for each of a world's entities that has a place, or an ancestor with one.
Result<void> weigh(const World& world, const PositionType& position, FunctionRef<double(Entity)> work,
                   std::vector<WeightedPoint>& points);
Result<void> balance(Node& node, FunctionRef<double(Entity)> work);

// checksum.cpp

/// A hash of an entity's values and links, under global ids.
[[nodiscard]] std::uint64_t hash_of_entity(const Roster& roster, ValueCodec& codec, Entity entity);
[[nodiscard]] std::uint64_t hash_of_resources(const Roster& roster);
[[nodiscard]] std::uint64_t hash_of_unread_events(const Roster& roster);
/// Adds this rank's share of the checksum.
void add_to_checksum(const Node& node, ExactSum& sum);

// save.cpp and load.cpp

Result<void> save_checkpoint(Node& node, const std::filesystem::path& folder, const SaveOptions& options);
Result<void> load_checkpoint(Node& node, const std::filesystem::path& folder, const LoadOptions& options);

// neighbours.cpp

[[nodiscard]] std::shared_ptr<const NeighbourLists> find_neighbours(Node& node, double radius);

}  // namespace quire::detail::clustering
