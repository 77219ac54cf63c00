// What the tests of transforms share.
#pragma once

#include <quire/scene.hpp>

#include "support/test_world.hpp"

namespace scene_support {

/// Empty if the entity has no GlobalTransform.
inline std::optional<float> global_x(const quire::World& world, quire::Entity entity) {
  const auto* global = world.get<quire::GlobalTransform>(entity);
  return global != nullptr ? std::optional(global->translation().x) : std::nullopt;
}

inline quire::Transform at_x(float x) { return {.translation = {x, 0, 0}}; }

/// An entity that is given nothing but a Transform, and perhaps a parent.
inline quire::Entity node(quire::World& world, float x, quire::Entity parent = {}) {
  const quire::Entity entity = world.spawn(at_x(x));
  if (parent) *world.relate<quire::ChildOf>(entity, parent);
  return entity;
}

/// A reader of changed GlobalTransforms, disabled ones too, that has seen all so far.
inline quire::UntypedQuery reader_of_globals(quire::World& world) {
  quire::UntypedQuery reader = world.query(quire::AccessDescriptor()
                                               .changed(support::id_of<quire::GlobalTransform>())
                                               .read_optional(support::id_of<quire::Disabled>()));
  support::visited(reader);
  return reader;
}

}  // namespace scene_support
