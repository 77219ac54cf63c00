#pragma once

#include "quire/core/describe.hpp"
#include "quire/glm.hpp"

namespace quire {

/// Where an entity is, relative to its nearest ancestor that has a Transform, or else to the world. A point is scaled,
/// then rotated, then translated.
struct Transform {
  glm::vec3 translation = glm::vec3(0.0F);
  /// Of unit length.
  glm::quat rotation = glm::quat(1.0F, 0.0F, 0.0F, 0.0F);
  glm::vec3 scale = glm::vec3(1.0F);

  [[nodiscard]] glm::mat4 matrix() const noexcept {
    const glm::mat3 axes = glm::mat3_cast(rotation);
    return {glm::vec4(axes[0] * scale.x, 0.0F), glm::vec4(axes[1] * scale.y, 0.0F), glm::vec4(axes[2] * scale.z, 0.0F),
            glm::vec4(translation, 1.0F)};
  }

  /// `parent * matrix()`, without the products that are known to be zero.
  [[nodiscard]] glm::mat4 matrix_under(const glm::mat4& parent) const noexcept {
    const glm::mat3 axes = glm::mat3_cast(rotation);
    const auto turn = [&](const glm::vec3& v) { return (parent[0] * v.x) + (parent[1] * v.y) + (parent[2] * v.z); };
    return {turn(axes[0] * scale.x), turn(axes[1] * scale.y), turn(axes[2] * scale.z), turn(translation) + parent[3]};
  }

  friend bool operator==(const Transform&, const Transform&) = default;
};
QUIRE_COMPONENT(Transform, "quire::transform", (translation, rotation, scale), in_domain(Domain::spatial), replicated,
                predicted, interpolated, debuggable);

/// From an entity's own space to the world's. Propagation adds it to each entity that has a Transform, and overwrites
/// whatever else is written to it there.
struct GlobalTransform {
  glm::mat4 matrix = glm::mat4(1.0F);

  /// Where the entity's origin is in the world.
  [[nodiscard]] glm::vec3 translation() const noexcept { return {matrix[3]}; }

  friend bool operator==(const GlobalTransform&, const GlobalTransform&) = default;
};
QUIRE_COMPONENT(GlobalTransform, "quire::global_transform", (matrix), in_domain(Domain::spatial), debuggable);

static_assert(sizeof(Transform) == 10 * sizeof(float) && alignof(GlobalTransform) == alignof(float),
              "quire: transforms use glm's packed types. Build without GLM_FORCE_DEFAULT_ALIGNED_GENTYPES");

}  // namespace quire
