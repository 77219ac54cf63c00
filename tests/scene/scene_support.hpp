// What the tests of transforms share.
#pragma once

#include <quire/scene.hpp>

#include <array>
#include <bit>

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

/// Empty if neither the entity nor an ancestor has a Transform.
inline std::optional<glm::mat4> naive_matrix(const quire::World& world, quire::Entity entity) {
  if (!entity) return std::nullopt;
  const std::optional<glm::mat4> above = naive_matrix(world, world.target<quire::ChildOf>(entity));
  const auto* local = world.get<quire::Transform>(entity);
  if (local == nullptr) return above;
  return above ? local->matrix_under(*above) : local->matrix();
}

/// For an entity with a Transform: its GlobalTransform has the bits of the naive computation.
inline void expect_current(const quire::World& world, quire::Entity entity) {
  using Bits = std::array<std::uint32_t, 16>;
  const auto* global = world.get<quire::GlobalTransform>(entity);
  ASSERT_NE(global, nullptr) << entity;
  ASSERT_EQ(std::bit_cast<Bits>(global->matrix), std::bit_cast<Bits>(*naive_matrix(world, entity))) << entity;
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
