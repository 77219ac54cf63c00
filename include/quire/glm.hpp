// Lets glm's vectors, quaternions and matrices be fields. Include it before the descriptions that use them.
#pragma once

#include <glm/gtc/quaternion.hpp>
#include <glm/mat4x4.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>

#include "quire/core/type_of.hpp"

namespace quire::detail {

// Each is an array of its numbers, in memory order: a matrix column by column, and a quaternion x, y, z, w.
template <glm::length_t Length, class T, glm::qualifier Q>
struct Shape<glm::vec<Length, T, Q>> : ShapeOf<TypeKind::array, T, static_cast<std::size_t>(Length)> {};

template <glm::length_t Columns, glm::length_t Rows, class T, glm::qualifier Q>
struct Shape<glm::mat<Columns, Rows, T, Q>>
    : ShapeOf<TypeKind::array, glm::vec<Rows, T, Q>, static_cast<std::size_t>(Columns)> {};

template <class T, glm::qualifier Q>
struct Shape<glm::qua<T, Q>> : ShapeOf<TypeKind::array, T, 4> {
  using Quaternion = glm::qua<T, Q>;
  static_assert(offsetof(Quaternion, x) == 0,
                "quire: quaternions are stored as x, y, z, w. Build without GLM_FORCE_QUAT_DATA_WXYZ");
};

}  // namespace quire::detail
