#include "core/access/save_support.hpp"

#include "core/base/support.hpp"
#include "core/world/core.hpp"

namespace quire::detail {

bool ids_changed(const Core& core, const BlockCursor& cursor) noexcept {
  const EntityTable& table = core.entities;
  const std::uint64_t outside = table.outside_version();
  return cursor.any_rows_changed({.chunks = 1, .row_versions = &outside}) ||
         cursor.any_rows_changed({.chunks = chunks_for(table.window_size()), .row_versions = table.versions()});
}

std::uint64_t lineage_of(const Core& core) noexcept { return core.lineage.current(); }

void note_saved_earlier(Core& core, std::uint64_t file_hash, std::uint64_t lineage) {
  const OnExit put_back([&core, now = core.lineage.current()] { core.lineage.set(now); });
  core.lineage.set(lineage);
  core.lineage.note_save(file_hash);
}

KeptNames& kept_names(Core& core) noexcept { return core.plugins.kept_names; }

}  // namespace quire::detail
