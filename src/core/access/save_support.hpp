// Capture: what a save needs of a world in order to finish after its call has returned.
#pragma once

#include <cstdint>

#include "core/access/change_feed.hpp"

namespace quire::detail {

/// Since the cursor last moved, an id may have been given out, placed or freed. A restore or a load may not count.
[[nodiscard]] bool ids_changed(const Core& core, const BlockCursor& cursor) noexcept;

/// A number that two worlds share if an id means the same entity in both.
[[nodiscard]] std::uint64_t lineage_of(const Core& core) noexcept;
/// As note_saved, for a file that was made while the world had that lineage. No other thread may be using the world.
void note_saved_earlier(Core& core, std::uint64_t file_hash, std::uint64_t lineage);

struct KeptNames;
[[nodiscard]] KeptNames& kept_names(Core& core) noexcept;

}  // namespace quire::detail
