// Keeping each GlobalTransform equal to the product of the Transforms from the root down.
#pragma once

#include <cstddef>
#include <memory>

#include "quire/core/world.hpp"
#include "quire/scene/transform.hpp"

namespace quire {

class Schedule;

/// Brings a world's GlobalTransforms up to date. It follows the world when that moves, and may be destroyed after it.
/// Keep one for a world: two would each redo what the other wrote.
class TransformPropagator {
 public:
  explicit TransformPropagator(World& world);
  TransformPropagator(TransformPropagator&& other) noexcept;
  TransformPropagator& operator=(TransformPropagator&& other) noexcept;
  ~TransformPropagator();

  /// Recomputes the entities whose Transform, GlobalTransform or parent changed since the last call, with their
  /// descendants, and returns how many. Only those count as changed. Disabled entities are included, and an entity
  /// that lacks a GlobalTransform gets one. Inside a loop it is a failure.
  std::size_t run();

  /// Adds three systems that call run: "quire::global_transforms" to pre_physics, which runs again when the physics
  /// stages have ended; "quire::transforms" to pre_render; and "quire::late_transforms" to render.
  /// Call it before adding your own, so that these come first. The systems may outlive this object.
  void add_to(Schedule& schedule);

 private:
  class State;
  [[nodiscard]] State& state() const;

  std::shared_ptr<State> state_;
};

/// Recomputes the GlobalTransforms of an entity and its descendants now, from the Transforms alone, so stale ancestors
/// do no harm. False if the entity is dead. Inside a loop, a GlobalTransform that must be added is queued.
bool sync_global_transform(World& world, Entity entity);

}  // namespace quire
