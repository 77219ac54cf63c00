// Keeping hooks from changing who exists when entities and ghosts only pass between ranks.
#include <algorithm>
#include <vector>

#include "cluster/node.hpp"
#include "core/access/changes.hpp"

namespace quire::detail::clustering {

namespace {

/// Despawning what a hook has spawned runs hooks too.
constexpr int most_despawning_rounds = 16;

struct Population {
  explicit Population(const Roster& roster) {
    const World& world = roster.world();
    std::size_t living = 0;
    roster.for_each([&](const Member& member) {
      const bool is_alive = world.alive(member.entity);
      living += is_alive ? 1 : 0;
      own_dead += !is_alive && !member.is_ghost ? 1 : 0;
    });
    if (living == world.size()) return;
    strangers = world.entities();
    std::erase_if(strangers, [&](Entity entity) { return roster.find(entity) != nullptr; });
    std::ranges::sort(strangers);
  }

  /// Of the roster's members, without ghosts.
  std::size_t own_dead = 0;
  /// The entities that the roster does not have, sorted.
  std::vector<Entity> strangers;
};

Error hook_error(std::string_view deed) {
  return {ErrorCode::failed, text("a hook ", deed,
                                  " when an entity or a ghost only came to this rank or went from it. Have it do so "
                                  "only if cause() is Cause::call")};
}

}  // namespace

Result<void> guard_hooks(Roster& roster, FunctionRef<Result<void>()> work) {
  if (!has_hooks(roster.core())) return work();
  const Population before(roster);
  Result<void> done;
  FirstException thrown;
  thrown.run([&] { done = work(); });
  for (int round = 0; round < most_despawning_rounds; ++round) {
    Population now(roster);
    std::erase_if(now.strangers, [&](Entity entity) { return std::ranges::binary_search(before.strangers, entity); });
    for (const Entity entity : now.strangers) thrown.run([&] { roster.world().despawn(entity); });
    if (!now.strangers.empty()) continue;
    thrown.rethrow();
    return done && now.own_dead > before.own_dead ? hook_error("has despawned an entity") : done;
  }
  return hook_error("keeps spawning");
}

}  // namespace quire::detail::clustering
