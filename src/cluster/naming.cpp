// Giving out global ids that do not depend on which rank an entity was born on.
#include <unordered_map>
#include <vector>

#include "cluster/node.hpp"
#include "core/access/blocks.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {

namespace {

std::uint64_t birth_round(Node& node) {
  const Counters& counters = pending_of(node).counters;
  return tick_of(node.roster.core()) == counters.birth_tick ? counters.birth_rounds : 0;
}

/// The highest bit keeps it apart from the ids that a program chooses.
GlobalId derived_id(Node& node, std::uint64_t origin, std::uint64_t kind, std::uint64_t count) {
  return {Random(origin, tick_of(node.roster.core()), birth_round(node), kind, count)() | (std::uint64_t{1} << 63)};
}

/// Names entities whose parents have ids, or that have none, after their values.
Result<void> name_generation(Node& node, const std::vector<Entity>& entities) {
  World& world = node.roster.world();
  const PositionType& position = node.space.position;
  std::vector<GlobalId> hashes;
  Result<void> hashed = node.ranks.together([&] {
    ValueCodec codec;
    for (const Entity entity : entities) hashes.push_back({hash_of_entity(node.roster, codec, entity)});
    return Result<void>();
  });
  if (!hashed) return hashed;
  // Entities with equal values may be born on several ranks, so one rank counts them all: the one that has their place.
  const auto counter_of = [&](std::size_t i) {
    const void* value = world.get(entities[i], position.component);
    if (value != nullptr) return node.partition.owner(position.read(value));
    const Member* parent = node.roster.find(world.target<ChildOf>(entities[i]));
    if (world.target<ChildOf>(entities[i]) && (parent == nullptr || !parent->is_ghost)) return node.ranks.rank();
    return static_cast<int>(hashes[i].value % static_cast<std::uint64_t>(node.ranks.size()));
  };
  std::unordered_map<GlobalId, int> counts;
  const Result<std::vector<int>> numbers =
      ask_about(node.ranks, hashes, counter_of, [&](int /*asker*/, GlobalId hash) { return counts[hash]++; });
  if (!numbers) return numbers.error();
  return node.ranks.together([&] {
    for (std::size_t i = 0; i < entities.size(); ++i)
      world.set(entities[i], derived_id(node, hashes[i].value, 0, static_cast<std::uint64_t>((*numbers)[i])));
    return Result<void>();
  });
}

}  // namespace

GlobalId newborn_id(Node& node, const cluster::Cluster::Who& parent) {
  const std::scoped_lock lock(node.mutex);
  const std::optional<GlobalId> id = id_of_actor(node, parent, "parent");
  if (!id && !node.mistake)
    node.mistake.emplace(ErrorCode::not_found, "a parent had no global id. Spawn it with one, or call exchange first");
  const std::uint64_t system = place_of_system(node.roster.core());
  const GlobalId origin = id.value_or(GlobalId{});
  return derived_id(node, origin.value, system, ++pending_of(node).births[{origin, system}]);
}

Result<void> name_newcomers(Node& node) {
  World& world = node.roster.world();
  std::vector<Entity> generation;
  bool is_first = true;
  while (true) {
    const Result<Votes> any = node.ranks.vote([&](Votes& votes) {
      if (std::exchange(is_first, false)) {
        world.query(even_if_disabled(AccessDescriptor().without(ComponentId::of<GlobalId>())))
            .each_run([&](const Run& run) {
              generation.insert(generation.end(), run.entities().begin(), run.entities().end());
            });
        std::erase_if(generation, [&](Entity entity) {
          const Entity parent = world.target<ChildOf>(entity);
          return parent && !world.has<GlobalId>(parent);
        });
        std::ranges::sort(generation, {}, &Entity::index);
      } else {
        for (const Entity parent : std::exchange(generation, {})) {
          for (const Entity child : world.sources<ChildOf>(parent)) {
            if (!world.has<GlobalId>(child)) generation.push_back(child);
          }
        }
      }
      votes[0] = generation.empty() ? 0 : 1;
      return Result<void>();
    });
    if (!any) return any.error();
    if ((*any)[0] == 0) return node.ranks.together([&] { return node.roster.refresh(); });
    if (Result<void> named = name_generation(node, generation); !named) return named;
  }
}

void end_birth_round(Node& node) {
  Pending& pending = pending_of(node);
  pending.counters.birth_rounds = birth_round(node) + 1;
  pending.counters.birth_tick = tick_of(node.roster.core());
  pending.births.clear();
}

}  // namespace quire::detail::clustering
