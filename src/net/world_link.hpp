#pragma once

#include <memory>
#include <string_view>

#include "core/core.hpp"

namespace quire::detail::replication {

/// Refers to a world wherever it moves.
class WorldLink {
 public:
  explicit WorldLink(World& world) : anchor_(world.core().anchor) {}

  [[nodiscard]] Core& core() const {
    if (anchor_->core == nullptr) fail("a net::Server or net::Client was used after its world was destroyed");
    return *anchor_->core;
  }
  World& operator*() const { return *core().owner; }
  World* operator->() const { return core().owner; }

  [[nodiscard]] bool busy() const { return core().queue.busy(); }

 private:
  std::shared_ptr<Anchor> anchor_;
};

inline Error busy_error(std::string_view call) {
  return {ErrorCode::busy, text(call, " was called inside a loop, a hook or one of its own callbacks. Call it after")};
}

}  // namespace quire::detail::replication
