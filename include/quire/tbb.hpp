// Runs a schedule on oneTBB's threads. Link quire::tbb.
#pragma once

#include <oneapi/tbb/task_arena.h>

#include <cstddef>

#include "quire/schedule.hpp"

namespace quire {

class TbbExecutor final : public Executor {
 public:
  /// Uses an arena of its own. `threads` counts the caller, and 0 means as many as oneTBB would use.
  explicit TbbExecutor(std::size_t threads = 0)
      : own_(threads != 0 ? static_cast<int>(threads) : oneapi::tbb::task_arena::automatic), arena_(own_) {}
  /// Shares the application's arena, which must outlive it.
  explicit TbbExecutor(oneapi::tbb::task_arena& arena) : arena_(arena) {}

  [[nodiscard]] std::size_t threads() const override { return static_cast<std::size_t>(arena_.max_concurrency()); }
  void submit(Job job) override { arena_.enqueue(job); }

 private:
  oneapi::tbb::task_arena own_;
  oneapi::tbb::task_arena& arena_;
};

}  // namespace quire
