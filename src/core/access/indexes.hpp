// Indexes: what code that keeps an untyped index needs to know of it.
#pragma once

#include "quire/core/index.hpp"

namespace quire::detail {

/// False if the index is another world's, or has gone with its plugin. Threads that share the world may ask.
[[nodiscard]] bool has_index(Core& core, const IndexHandle& index);

/// True of an array or a structure of 2 or 3 numbers.
[[nodiscard]] bool is_place(const TypeInfo& type) noexcept;

/// The place that a key of a spatial index stands for.
[[nodiscard]] Coordinates place_of(const IndexKey& how, const void* key);

}  // namespace quire::detail
