#pragma once

#include <atomic>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/command_list.hpp"
#include "core/sparse_array.hpp"

namespace quire::detail {

/// Holds back structural changes while user code runs inside the world, and applies them when it is done.
class Queue {
 public:
  explicit Queue(Core& core) : core_(core) {}

  /// A loop, a hook, or a component's constructor or destructor is running.
  [[nodiscard]] bool busy() const noexcept { return depth_.load(std::memory_order_relaxed) != 0; }
  /// Atomic, because threads that share a const World each run loops.
  void enter() noexcept { depth_.fetch_add(1, std::memory_order_relaxed); }
  /// The outermost one applies the queue. If commands throw, the rest still run, and the first exception is thrown.
  void leave() {
    if (depth_.fetch_sub(1, std::memory_order_relaxed) == 1 && commands_.size() != 0) flush();
  }
  /// For destructors. A hook's exception terminates, unless another is already on its way.
  void leave_noexcept() noexcept;

  /// The world is being destroyed: from now on nothing is queued.
  void close() noexcept;
  [[nodiscard]] bool closed() const noexcept { return closed_; }

  /// Runs a command now, or queues it if the world is busy. False if it was skipped.
  bool submit(Command& command);
  /// Queues a command whose subjects are plain entities.
  Command& push(const Command& command);

  /// Something is waiting for this entity.
  [[nodiscard]] bool has_waiting(Entity entity) const noexcept { return latest_.get(entity.index()) > applied_; }
  /// World::ensure while the world is busy.
  void* ensure(Entity entity, const Component& component);

  [[nodiscard]] std::size_t skipped() const noexcept { return skipped_; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept { return latest_.bytes(); }

 private:
  /// What the queue will have done to one component of one entity.
  struct Staged {
    std::uint64_t number = 0;
    /// Null if it will have been removed.
    void* value = nullptr;
  };

  struct Numbered {
    const Command* command;
    std::uint64_t number;
  };

  void flush();
  void index_new_commands();
  Staged& staged(Entity entity, const Component& component);

  std::atomic<std::uint32_t> depth_{0};
  bool closed_ = false;
  Core& core_;
  CommandList commands_;
  /// Commands are numbered from 1, for the life of the world.
  std::uint64_t pushed_ = 0;
  std::uint64_t applied_ = 0;
  /// By index, the number of the last command that concerns the entity.
  SparseArray<std::uint64_t> latest_;
  std::size_t skipped_ = 0;

  // Only ensure needs to know which values are staged, so they are indexed when it asks.
  std::pmr::unordered_map<std::uint64_t, Staged> staged_{&default_memory()};
  std::vector<Numbered> whole_query_commands_;
  Numbered indexed_{nullptr, 0};
};

/// Keeps a world busy. Call finish() on the way out, so that a hook's exception can pass.
class Scope {
 public:
  explicit Scope(Core& core) noexcept;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    if (queue_ != nullptr) queue_->leave_noexcept();
  }

  void finish() { std::exchange(queue_, nullptr)->leave(); }

 private:
  Queue* queue_;
};

}  // namespace quire::detail
