#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/sparse_array.hpp"
#include "quire/core/detail/query_handle.hpp"

namespace quire::detail {

/// Remembers who matched a plan when it last looked, and which indices may have changed since.
class Watcher {
 public:
  Watcher(Core& core, std::span<const Term> terms);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  /// The entity at this index may have come to match, or stopped.
  void notice(Entity entity) noexcept {
    if (!std::exchange(slots_.at(entity.index()).noticed, true)) noticed_.push_back(entity.index());
  }

  void report(bool entered, FunctionRef<void(Entity)> callback);
  [[nodiscard]] std::size_t bytes() const noexcept;

 private:
  struct Slot {
    Entity member;
    bool noticed = false;
    /// `member` has not been reported as entered yet.
    bool unreported = false;
    /// The index is in entered_.
    bool listed = false;
  };

  void catch_up(Core& core);

  std::shared_ptr<Plan> plan_;
  std::vector<const Component*> subjects_;
  SparseArray<Slot> slots_;
  std::vector<std::uint32_t> noticed_;
  std::vector<std::uint32_t> entered_;
  std::vector<Entity> left_;
  bool asked_who_entered_ = false;
  bool asked_who_left_ = false;
};

}  // namespace quire::detail
