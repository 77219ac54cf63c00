// Change feed: what a module keeps in a world from one of its calls to the next.
#pragma once

#include <cstdint>
#include <memory>

#include "quire/core/world.hpp"

namespace quire::detail {

enum class KeptFor : std::uint8_t { saves, checksums };

/// Calls `use` with the object that the world keeps for that job, while no other thread does so or takes a snapshot.
/// If the world has none, `make` makes it, and with a null `make` nothing is called. The world drops it when it is
/// destroyed, and when a plugin that it has used is unloaded.
void use_kept_state(Core& core, KeptFor job, std::shared_ptr<void> (*make)(), FunctionRef<void(void* state)> use);

}  // namespace quire::detail
