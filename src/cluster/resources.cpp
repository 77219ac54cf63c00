// The resources through which a world's snapshots and indexes know of its cluster.
#include <limits>
#include <memory>
#include <utility>

#include "cluster/node.hpp"
#include "core/access/blocks.hpp"
#include "core/base/support.hpp"
#include "core/types/registry/process.hpp"
#include "quire/codec.hpp"

namespace quire::detail::clustering {

/// Spatial indexes find it by name.
struct Reach {
  double distance = 0;
};
QUIRE_COMPONENT(Reach, "quire::cluster_reach", (distance), external);

/// A copy has a Pending of its own.
class PendingHandle {
 public:
  PendingHandle() = default;
  explicit PendingHandle(std::shared_ptr<Pending> shared) noexcept : pending(std::move(shared)) {}
  PendingHandle(const PendingHandle& other) : pending(other.pending ? copy(*other.pending) : nullptr) {}
  PendingHandle(PendingHandle&&) noexcept = default;
  PendingHandle& operator=(const PendingHandle& other) { return *this = PendingHandle(other); }
  PendingHandle& operator=(PendingHandle&&) noexcept = default;
  ~PendingHandle() = default;

  std::shared_ptr<Pending> pending;

 private:
  static std::shared_ptr<Pending> copy(const Pending& from) {
    auto to = std::make_shared<Pending>();
    to->counters = from.counters;
    to->events_sent = from.events_sent;
    to->births = from.births;
    to->dead = from.roster != nullptr ? from.roster->dead() : from.dead;
    if (!from.outbox) return to;
    const Result<Snapshot> events = snapshot(*from.outbox);
    const Result<void> copied = events ? restore(to->outbox.emplace(), *events) : events.error();
    if (!copied) fail(text("a snapshot cannot hold the events that wait for an exchange: ", copied.error().message()));
    return to;
  }
};

struct PendingResource {
  /// New at each use, which tells a snapshot that the rest may differ.
  std::uint64_t edition = 0;
  PendingHandle handle;
};
QUIRE_COMPONENT(PendingResource, "quire::cluster_pending", (edition, QUIRE_SKIP(handle)), transient);

namespace {

template <class T>
T* resource_of(const Node& node) {
  return static_cast<T*>(find_resource(node.roster.core(), component_for<T>()));
}

std::uint64_t replacement_count(const Node& node) {
  return restore_count(node.roster.core()) + load_count(node.roster.core());
}

/// The caller holds the mutex, or is in a collective call.
void adopt_restored(Node& node) {
  if (node.replacements == replacement_count(node)) return;
  // The next exchange refreshes it again, and reports an error to all ranks.
  static_cast<void>(node.roster.refresh());
  const auto* held = resource_of<PendingResource>(node);
  if (held != nullptr && held->handle.pending && held->handle.pending != node.pending) {
    node.pending = held->handle.pending;
    node.pending->roster = &node.roster;
    node.roster.forget_gone();
    for (const Member& member : std::exchange(node.pending->dead, {})) node.roster.note_gone(member);
  }
  node.replacements = replacement_count(node);
}

}  // namespace

Node::Node(Ranks joined, World& world, const PositionType& position, const cluster::Options& given)
    : ranks(std::move(joined)),
      options(given),
      space(given, position),
      partition(space.box, ranks.size()),
      roster(world),
      replacements(replacement_count(*this)) {
  pending->roster = &roster;
}

Node::~Node() {
  pending->roster = nullptr;
  if (Reach* reach = roster.has_world() ? resource_of<Reach>(*this) : nullptr)
    reach->distance = std::numeric_limits<double>::infinity();
}

void follow_restores(Node& node) {
  if (node.replacements == replacement_count(node)) return;
  const std::scoped_lock lock(node.mutex);
  adopt_restored(node);
}

Pending& pending_of(Node& node) {
  adopt_restored(node);
  if (auto* held = resource_of<PendingResource>(node)) held->edition = next_serial();
  return *node.pending;
}

void set_resources(Node& node) {
  adopt_restored(node);
  World& world = node.roster.world();
  if (const auto* held = resource_of<PendingResource>(node); held == nullptr || held->handle.pending != node.pending)
    world.set_resource(PendingResource{next_serial(), PendingHandle(node.pending)});
  if (const auto* reach = resource_of<Reach>(node); reach == nullptr || reach->distance != node.options.reach)
    world.set_resource(Reach{node.options.reach});
}

}  // namespace quire::detail::clustering
