// Events for an entity on any rank. While one waits it is an entity of the outbox, with an Envelope and the event.
#include <algorithm>
#include <tuple>
#include <variant>
#include <vector>

#include "cluster/node.hpp"
#include "core/access/blocks.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {

/// Checkpoints hold it.
struct Envelope {
  [[nodiscard]] auto order() const noexcept { return std::tie(sender, settling, tick, system, sequence); }

  GlobalId sender{};
  /// Set while the sender has no id.
  Entity unnamed_sender{};
  Entity target{};
  /// Set until the target has an entity in this world.
  std::optional<GlobalId> target_id{};
  std::uint64_t settling = 0;
  std::uint64_t tick = 0;
  std::uint64_t system = 0;
  std::uint64_t sequence = 0;
};
QUIRE_COMPONENT(Envelope, "quire::cluster_envelope",
                (sender, unnamed_sender, target, target_id, settling, tick, system, sequence));

namespace {

/// The carriers of a world of events, in the order of delivery.
std::vector<Entity> carriers_in_order(const World& events) {
  std::vector<Entity> carriers = events.entities();
  std::ranges::sort(carriers, {}, [&](Entity carrier) { return events.get<Envelope>(carrier)->order(); });
  return carriers;
}

Result<void> notify_targets(Node& node, World& inbox) {
  World& world = node.roster.world();
  FirstException thrown;
  Shape shape;
  for (const Entity carrier : carriers_in_order(inbox)) {
    const Envelope& envelope = *inbox.get<Envelope>(carrier);
    find_shape(inbox.core(), carrier, shape);
    std::erase(shape, &component_for<Envelope>());
    node.sender = envelope.sender;
    for (const Component* type : shape) {
      void* event = write_value(inbox.core(), carrier, *type);
      thrown.run([&] { world.notify(envelope.target, ComponentValue::moved_from(type->id(), event)); });
    }
  }
  node.sender.reset();
  thrown.rethrow();
  return {};
}

}  // namespace

void post_event(Node& node, const cluster::Cluster::Who& sender, const cluster::Cluster::Who& target,
                const ComponentValue& event) {
  const std::scoped_lock lock(node.mutex);
  const Component& type = component_of(event.component);
  if (!type.described || !travels(type) || type.attributes.has_needs || type.attributes.resource_only ||
      type.described_as_relation()) {
    if (!node.mistake)
      node.mistake.emplace(
          ErrorCode::invalid_argument,
          text(type.name, " was sent as an event. Describe it with QUIRE_COMPONENT, as a plain component"));
    return;
  }
  const Core& core = node.roster.core();
  Pending& pending = pending_of(node);
  Envelope envelope{.settling = pending.counters.settlings,
                    .tick = tick_of(core),
                    .system = place_of_system(core),
                    .sequence = pending.events_sent++};
  if (const std::optional<GlobalId> id = id_of_actor(node, sender, "sender")) {
    envelope.sender = *id;
  } else {
    envelope.unnamed_sender = *std::get_if<Entity>(&sender);
    if (!node.roster.world().alive(envelope.unnamed_sender) ||
        find_value(core, envelope.unnamed_sender, component_for<Ghost>()) != nullptr)
      return;
  }
  if (const Entity* entity = std::get_if<Entity>(&target)) {
    envelope.target = *entity;
  } else {
    envelope.target_id = *std::get_if<GlobalId>(&target);
  }
  if (!pending.outbox) pending.outbox.emplace();
  pending.outbox->spawn(ComponentValues(std::array{value_of(std::as_const(envelope)), event}));
}

Result<void> address_events(Node& node) {
  std::optional<World>& outbox = pending_of(node).outbox;
  if (!outbox) return {};
  for (auto [envelope] : outbox->query<Envelope>()) {
    if (const Member* sender = node.roster.find(std::exchange(envelope.unnamed_sender, {})))
      envelope.sender = sender->id;
    if (!envelope.target_id) continue;
    const Member* target = node.roster.find_or_stand_in(*envelope.target_id, unknown_rank);
    if (target == nullptr) return full_world_error();
    envelope.target = target->entity;
    envelope.target_id.reset();
  }
  return {};
}

Result<void> write_events(const World& outbox, ParcelWriter& writer, FunctionRef<int(Entity)> to) {
  Shape shape;
  for (const Entity carrier : outbox.entities()) {
    const Envelope* envelope = outbox.get<Envelope>(carrier);
    if (envelope == nullptr) return Error(ErrorCode::corrupt, "an event has no envelope");
    const int rank = to(envelope->target);
    if (rank == unknown_rank) continue;
    find_shape(outbox.core(), carrier, shape);
    if (Result<void> written = writer.write(rank, outbox.core(), carrier, {}, {}, shape); !written) return written;
  }
  return {};
}

Result<void> read_events(Node& node, const Mail& mail, World& into) {
  const auto resolve = [&](const Reference& reference) {
    const Member* member = node.roster.find_or_stand_in(reference.id, static_cast<int>(reference.owner));
    return member != nullptr ? member->entity : Entity{};
  };
  return read_parcels(mail, resolve, [&](const ArrivingEntity& arriving) {
    into.spawn(ComponentValues(arriving.values));
    return Result<void>();
  });
}

Result<bool> deliver_events(Node& node) {
  if (!node.any_events) return false;
  std::optional<World>& outbox = pending_of(node).outbox;
  const Result<Mail> events = node.ranks.trade([&](Mail& mail) {
    if (!outbox) return Result<void>();
    ParcelWriter writer(node.roster, node.ranks.rank());
    Result<void> written = write_events(*outbox, writer, [&](Entity target) {
      const Member* member = node.roster.find(target);
      return member == nullptr ? unknown_rank : member->is_ghost ? member->owner : node.ranks.rank();
    });
    writer.finish(mail);
    return written;
  });
  if (!events) return events.error();
  std::optional<World> inbox;
  const Result<Votes> any = node.ranks.vote([&](Votes& votes) {
    votes[0] = events->empty() ? 0 : 1;
    return events->empty() ? Result<void>() : read_events(node, *events, inbox.emplace());
  });
  if (!any) return any.error();
  outbox.reset();
  if ((*any)[0] == 0) return false;
  const Result<void> delivered =
      node.ranks.together([&] { return inbox ? notify_targets(node, *inbox) : Result<void>(); });
  if (!delivered) return delivered.error();
  return true;
}

}  // namespace quire::detail::clustering
