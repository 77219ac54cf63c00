#include "core/access/kept_state.hpp"

#include <mutex>

#include "core/structural/restore/baseline.hpp"
#include "core/world/core.hpp"

namespace quire::detail {

void use_kept_state(Core& core, KeptFor job, std::shared_ptr<void> (*make)(), FunctionRef<void(void* state)> use) {
  std::shared_ptr<void>& state = core.kept_states[static_cast<std::size_t>(job)];
  if (make == nullptr && !state) return;
  // Each of these jobs raises the world's version, as a snapshot does.
  const std::scoped_lock lock(BaselineKeeper::of(core).mutex);
  if (!state) {
    core.plugins.note_code(reinterpret_cast<const void*>(make));
    state = make();
  }
  use(state.get());
}

}  // namespace quire::detail
