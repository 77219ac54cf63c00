// Moving entities to the ranks that have their places.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "cluster/arrivals.hpp"
#include "cluster/node.hpp"
#include "core/access/blocks.hpp"
#include "core/access/links.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {

namespace {

using Departures = std::vector<std::pair<Entity, int>>;

Departures roots_that_leave(const Node& node, bool joins_parents) {
  const LinkView family(node.roster.core(), component_for<ChildOf>());
  const int rank = node.ranks.rank();
  const Box inner = node.space.inside(node.partition.part(rank), 0);
  Departures roots;
  for_each_position(node.roster.world(), node.space.position, [&](Entity entity, const Point& at) {
    if (Space::is_in(at, inner)) return;
    const int owner = node.partition.owner(at);
    if (owner != rank && !family.first(entity, LinkEnd::source)) roots.emplace_back(entity, owner);
  });
  if (!joins_parents) return roots;
  for (const LinkEnds link : family.in_order()) {
    const Member* child = node.roster.find(link.source);
    const Member* parent = node.roster.find(link.target);
    if (child != nullptr && parent != nullptr && !child->is_ghost && parent->is_ghost && parent->owner != unknown_rank)
      roots.emplace_back(link.source, parent->owner);
  }
  return roots;
}

/// Each stays as a ghost, under its Entity and with its external components, until nothing here needs it.
void let_go(Node& node, const Departures& departures, FirstException& thrown) {
  const CauseScope cause(node.roster.core(), Cause::detach);
  for (const auto& [entity, to] : departures) {
    Member& member = *node.roster.find(entity);
    node.departed[member.id] = to;
    thrown.run([&, owner = to] { node.roster.set_owner(member, owner); });
  }
  node.ranks.traffic.migrations += departures.size();
}

Result<void> place_migrants(Node& node, const Mail& mail) {
  Arrivals arrivals(node.roster);
  const auto resolve = [&](const Reference& reference) {
    const Member* member = node.roster.find_or_stand_in(reference.id, static_cast<int>(reference.owner));
    return member != nullptr ? member->entity : Entity{};
  };
  // The senders have let go, so one hook that throws must not keep the rest out.
  FirstException thrown;
  const Result<void> read = read_parcels(mail, resolve, [&](ArrivingEntity& arriving) -> Result<void> {
    bool has_room = true;
    thrown.run([&] { has_room = arrivals.place(arriving, node.roster.find(arriving.id), false) != nullptr; });
    node.departed.erase(arriving.id);
    return has_room ? Result<void>() : full_world_error();
  });
  const Result<void> linked = arrivals.finish();
  thrown.rethrow();
  return read ? linked : read;
}

}  // namespace

Result<void> wrap_positions(World& world, const Space& space) {
  const Box inner = space.inside(space.box, 0);
  std::vector<Entity> outside;
  for_each_position(world, space.position, [&](Entity entity, const Point& at) {
    if (!Space::is_in(at, inner)) outside.push_back(entity);
  });
  const Component& position = *space.position.component.component();
  for (const Entity entity : outside) {
    const Result<void> wrapped = space.wrap(write_value(world.core(), entity, position));
    if (wrapped) continue;
    const GlobalId* id = world.get<GlobalId>(entity);
    return Error(wrapped.error().code(), text("entity ", entity, id != nullptr ? text(" of global id ", id->value) : "",
                                              " has the position ", wrapped.error().message()));
  }
  return {};
}

Result<void> write_family(ParcelWriter& writer, const Roster& roster, Entity root, int to,
                          FunctionRef<void(Entity)> written) {
  const LinkView links(roster.core(), component_for<ChildOf>());
  std::vector<Entity> family{root};
  Shape shape;
  for (std::size_t next = 0; next < family.size(); ++next) {
    const Entity entity = family[next];
    const Member* member = roster.find(entity);
    if (member == nullptr || member->is_ghost) continue;
    find_shape(roster.core(), entity, shape);
    if (Result<void> done = writer.write(to, roster.core(), entity, member->id, {}, shape); !done) return done;
    written(entity);
    links.for_each(entity, LinkEnd::target, [&](Entity child) { family.push_back(child); });
  }
  return {};
}

Result<void> check_migrants(const Roster& roster, const Mail& mail) {
  std::vector<GlobalId> ids;
  Result<void> checked = check_parcels(mail, roster, [&](const ArrivingEntity& arriving) -> Result<void> {
    const Member* present = roster.find(arriving.id);
    if (present != nullptr && !present->is_ghost) return repeated_id_error(arriving.id);
    ids.push_back(arriving.id);
    return {};
  });
  std::ranges::sort(ids);
  const auto repeated = std::ranges::adjacent_find(ids);
  return checked && repeated != ids.end() ? repeated_id_error(*repeated) : checked;
}

Result<void> take_in(Node& node, const Mail& mail, ReaderPlaces& places, const Mail& unseen) {
  Result<void> placed;
  FirstException thrown;
  thrown.run([&] { placed = guard_hooks(node.roster, [&] { return place_migrants(node, mail); }); });
  places.read(unseen, node.roster);
  places.put_back();
  thrown.rethrow();
  return placed;
}

Result<void> migrate(Node& node, bool joins_parents) {
  Departures departures;
  const Result<Mail> migrants = node.ranks.trade([&](Mail& mail) {
    ParcelWriter writer(node.roster, node.ranks.rank());
    for (const auto& [root, to] : roots_that_leave(node, joins_parents)) {
      const auto note = [&, owner = to](Entity entity) { departures.emplace_back(entity, owner); };
      if (Result<void> written = write_family(writer, node.roster, root, to, note); !written) return written;
    }
    writer.finish(mail);
    return Result<void>();
  });
  if (!migrants) return migrants.error();
  const Core& core = node.roster.core();
  const Result<Votes> checked = node.ranks.vote([&](Votes& votes) {
    votes[0] = departures.empty() ? 0 : 1;
    votes[1] = ReaderPlaces::are_in(core) ? 1 : 0;
    return check_migrants(node.roster, *migrants);
  });
  if (!checked) return checked.error();
  if ((*checked)[0] == 0) return {};
  std::optional<ReaderPlaces> places;
  const auto write_unseen = [&](Mail& mail) {
    places.emplace(core);
    for (const auto& [entity, to] : departures) {
      places->write(entity, node.roster.find(entity)->id, mail[to]);
      places->forget(entity);
    }
    return Result<void>();
  };
  const Result<Mail> unseen = (*checked)[1] != 0 ? node.ranks.trade(write_unseen) : Mail();
  if (!unseen) return unseen.error();
  return node.ranks.together([&] {
    if (!places) places.emplace(core);
    FirstException thrown;
    let_go(node, departures, thrown);
    const CauseScope cause(node.roster.core(), Cause::attach);
    Result<void> taken = take_in(node, *migrants, *places, *unseen);
    thrown.rethrow();
    return taken;
  });
}

}  // namespace quire::detail::clustering
