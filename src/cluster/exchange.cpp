// The order of the steps of exchange and balance.
#include <cmath>
#include <vector>

#include "cluster/node.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {

namespace {

/// Each round moves a child one rank closer to its root, or takes a cascade over one more border.
constexpr int most_settling_rounds = 1000;

}  // namespace

Result<void> settle_owners(Node& node) {
  ++node.counters.settlings;
  for (int round = 0; round < most_settling_rounds; ++round) {
    const Result<Votes> births = node.ranks.vote([&](Votes& votes) {
      votes[0] = node.births.empty() ? 0 : 1;
      Result<void> wrapped = wrap_positions(node.roster.world(), node.space);
      if (!wrapped) return wrapped;
      Result<void> refreshed = node.roster.refresh();
      votes[1] = node.roster.size() != node.roster.world().size() ? 1 : 0;
      return refreshed;
    });
    if (!births) return births.error();
    if ((*births)[1] != 0) {
      if (Result<void> named = name_newcomers(node); !named) return named;
    }
    if (*births != Votes{}) end_birth_round(node);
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
