#include "quire/scene/vessel.hpp"

#include "scene/hierarchy.hpp"

namespace quire::detail {
namespace {

void despawn_if_orphan(World& world, Entity child) {
  if (!world.target<ChildOf>(child)) world.despawn(child);
}

}  // namespace

GlobalTransform first_global(const World& world, Entity parent, const Transform& local) {
  GlobalTransform global;
  compose(global, world.has<Transform>(parent) ? world.get<GlobalTransform>(parent) : nullptr, local);
  return global;
}

void adopt(World& world, Entity parent, Entity child) {
  if (!world.relate<ChildOf>(child, parent)) {
    world.despawn(child);
  } else if (world.core().queue.busy()) {
    // The link is only queued, and the parent's despawn may be ahead of it.
    Commands check;
    check.then(child, &despawn_if_orphan);
    check.apply(world);
  }
}

void adopt(Commands& commands, const CommandTarget& parent, const CommandTarget& child) {
  commands.relate<ChildOf>(child, parent);
  commands.then(child, &despawn_if_orphan);
}

}  // namespace quire::detail
