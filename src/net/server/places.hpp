// Finding which of an entity's components says where it is.
#pragma once

#include <string_view>

#include "quire/core/world.hpp"

namespace quire::detail::replication {

/// The world's spatial index of the place in a component. With no `field`, it picks the likeliest. A failure if there
/// is none.
[[nodiscard]] UntypedSpatialIndex index_of_place(const World& world, ComponentId component, std::string_view field);
/// The index of the likeliest place among an entity's components. A failure if it has none, or several as likely.
[[nodiscard]] UntypedSpatialIndex index_of_place(const World& world, Entity entity);

}  // namespace quire::detail::replication
