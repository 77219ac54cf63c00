// The order of the steps of exchange and balance.
#include <algorithm>
#include <cmath>
#include <vector>

#include "cluster/node.hpp"
#include "core/access/links.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {

namespace {

/// Each round moves a child one rank closer to its root, or takes a cascade over one more border.
constexpr int most_settling_rounds = 1000;

/// What the ranks tell each other at the start of a round, by its place among the votes.
enum Fact : std::uint8_t { births, unnamed, new_ids, links, events, most_settlings, fewest_settlings };

Result<void> take_stock(Node& node, Votes& votes) {
  Roster& roster = node.roster;
  const Pending& pending = pending_of(node);
  Result<void> done = wrap_positions(roster.world(), node.space);
  if (done) done = roster.refresh();
  const auto has_links = [&](const Component* relation) { return !LinkView(roster.core(), *relation).empty(); };
  votes[births] = pending.births.empty() ? 0 : 1;
  votes[unnamed] = roster.size() != roster.world().size() ? 1 : 0;
  votes[new_ids] = roster.has_new_ids ? 1 : 0;
  votes[links] = std::ranges::any_of(relation_tags(roster.core()), has_links) ? 1 : 0;
  votes[events] = pending.outbox ? 1 : 0;
  votes[most_settlings] = static_cast<std::int64_t>(pending.counters.settlings & INT64_MAX);
  votes[fewest_settlings] = INT64_MAX - votes[most_settlings];
  return done;
}

/// Collective. Sees to it that every entity has an id, and no two the same.
Result<void> settle_ids(Node& node, const Votes& facts) {
  if (facts[unnamed] != 0) {
    if (Result<void> named = name_newcomers(node); !named) return named;
  }
  if (facts[births] != 0 || facts[unnamed] != 0) end_birth_round(node);
  if (node.ranks.size() == 1 || (facts[new_ids] == 0 && facts[unnamed] == 0)) return {};
  Result<void> entered = node.directory.update(node.ranks, node.roster);
  if (entered) node.roster.has_new_ids = false;
  return entered;
}

}  // namespace

Result<void> settle_owners(Node& node) {
  ++pending_of(node).counters.settlings;
  for (int round = 0; round < most_settling_rounds; ++round) {
    const Result<Votes> facts = node.ranks.vote([&](Votes& votes) { return take_stock(node, votes); });
    if (!facts) return facts.error();
    if ((*facts)[most_settlings] != INT64_MAX - (*facts)[fewest_settlings]) {
      return Error(ErrorCode::invalid_argument,
                   "the ranks' worlds are of different exchanges. Have every rank restore a snapshot of the same one");
    }
    node.any_links = (*facts)[links] != 0;
    node.any_events = (*facts)[events] != 0;
    if (Result<void> named = settle_ids(node, *facts); !named) return named;
    if (Result<void> moved = migrate(node, round != 0); !moved) return moved;
    const Result<bool> is_unsettled = resolve_references(node);
    if (!is_unsettled) return is_unsettled.error();
    if (!*is_unsettled) return {};
  }
  return Error(ErrorCode::cycle, "entities on different ranks have made each other their parents. Break that cycle");
}

Result<void> settle(Node& node) {
  const Result<void> settled = settle_owners(node);
  return settled ? renew_ghosts(node) : settled;
}

Result<void> exchange(Node& node) {
  if (Result<void> ready = check_ranks_ready(node); !ready) return ready;
  if (Result<void> settled = settle_owners(node); !settled) return settled;
  const Result<bool> had_events = deliver_events(node);
  if (!had_events) return had_events.error();
  // Observers may have moved, spawned and despawned.
  return *had_events ? settle(node) : renew_ghosts(node);
}

Result<void> weigh(const World& world, const PositionType& position, FunctionRef<double(Entity)> work,
                   std::vector<WeightedPoint>& points) {
  std::vector<Entity> family;
  for_each_position(world, position, [&](Entity entity, const Point& /*at*/) {
    if (!world.target<ChildOf>(entity)) family.push_back(entity);
  });
  for (const Entity root : std::exchange(family, {})) {
    WeightedPoint point{position.read(world.get(root, position.component)), 0};
    for (family.assign(1, root); !family.empty();) {
      const Entity entity = family.back();
      family.pop_back();
      if (world.has<Ghost>(entity)) continue;
      const double weight = work(entity);
      point.weight += weight;
      if (weight < 0 || !std::isfinite(point.weight))
        return Error(ErrorCode::invalid_argument, text("the work of entity ", entity, " is ", weight,
                                                       ". Give a finite number that is not negative"));
      for (const Entity child : world.sources<ChildOf>(entity)) family.push_back(child);
    }
    points.push_back(point);
  }
  return {};
}

Result<void> balance(Node& node, FunctionRef<double(Entity)> work) {
  if (Result<void> ready = check_ranks_ready(node); !ready) return ready;
  std::vector<WeightedPoint> points;
  Result<void> weighed = node.ranks.together([&] {
    const Result<void> wrapped = wrap_positions(node.roster.world(), node.space);
    return wrapped ? weigh(node.roster.world(), node.space.position, work, points) : wrapped;
  });
  if (!weighed) return weighed;
  const Partition before = node.partition;
  node.partition.balance(node.ranks, points);
  points = std::vector<WeightedPoint>();
  Result<void> settled = settle(node);
  // Otherwise what has kept an entity from moving would fail every exchange from now on.
  if (!settled) node.partition = before;
  return settled;
}

}  // namespace quire::detail::clustering
