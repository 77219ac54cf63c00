#include "save/background_state.hpp"

#include "core/access/kept_state.hpp"
#include "core/access/save_support.hpp"

namespace quire::detail {

void SavedFiles::add(std::uint64_t hash, std::uint64_t lineage) {
  constexpr std::size_t kept = 4096;
  const std::scoped_lock lock(mutex_);
  if (files_.size() == kept) files_.erase(files_.begin());
  files_.push_back({hash, lineage});
}

void SavedFiles::hand_to(Core& core) {
  const std::scoped_lock lock(mutex_);
  for (const File& file : files_) note_saved_earlier(core, file.hash, file.lineage);
  files_.clear();
}

void use_background_state(Core& core, FunctionRef<void(BackgroundState&)> use) {
  const auto make = []() -> std::shared_ptr<void> { return std::make_shared<BackgroundState>(); };
  use_kept_state(core, KeptFor::saves, make, [&](void* state) { use(*static_cast<BackgroundState*>(state)); });
}

void note_background_saves(Core& core) {
  use_kept_state(core, KeptFor::saves, nullptr,
                 [&](void* state) { static_cast<BackgroundState*>(state)->files->hand_to(core); });
}

}  // namespace quire::detail
