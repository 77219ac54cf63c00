#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "lua/sandbox/cpu_timer.hpp"
#include "quire/lua/options.hpp"

namespace quire::detail::scripting {

/// What a script has run out of.
enum class Spent : std::uint8_t { nothing, memory, instructions, time, stored, watches, world, indices, pages };

/// Counts what a script uses. Once a budget is spent it stays spent.
class Meter {
 public:
  /// How many instructions pass between two looks at the budgets, at most.
  static constexpr int period = 500;
  /// How many bytes can be copied or scanned for the price of one instruction.
  static constexpr std::size_t bytes_per_instruction = 16;

  explicit Meter(const lua::Budget& budget) noexcept : budget_(budget) { plan_collection(); }

  void begin_turn(std::uint64_t instructions) noexcept;
  /// Leaves room for a failure to be described.
  void lift() noexcept;

  void charge(std::uint64_t instructions) noexcept {
    used_ += std::min(instructions, std::uint64_t{1} << 48);
    if (used_ >= next_check_) [[unlikely]] {
      check_limits();
    }
  }
  /// For what a script puts into the world.
  void store(std::size_t count, std::size_t size) noexcept;
  /// Takes back some of that, for a value that has only replaced another.
  void unstore(std::size_t bytes) noexcept { stored_ -= std::min(stored_, bytes); }
  /// For memory that is kept for the script outside Lua's heap.
  void hold(std::size_t bytes) noexcept { memory_ += bytes; }
  void release(std::size_t bytes) noexcept { memory_ -= bytes; }

  /// Half of the room that the last collection left is gone, or all of it.
  [[nodiscard]] bool wants_collection() const noexcept { return memory_ > collect_at_; }
  /// Charges for a full collection, and holds what that has left to the budget.
  void note_collection() noexcept;
  /// Lua's own collector has been stopped, so from now on a collection is also wanted when the heap has doubled.
  void pace_collections() noexcept;

  void spend(Spent what) noexcept {
    if (spent_ == Spent::nothing) spent_ = what;
  }
  [[nodiscard]] bool spent() const noexcept { return spent_ != Spent::nothing; }
  /// Which budget is spent.
  [[nodiscard]] std::string reason() const;
  /// In every turn or in none, since a coroutine keeps the hook of the turn that made it.
  [[nodiscard]] bool counts_instructions() const noexcept {
    return budget_.instructions != 0 || budget_.load_instructions != 0 || budget_.seconds > 0;
  }
  /// How many instructions pass between two looks now. Fewer than `period` while there is a long string, since one
  /// instruction can compare all of it, and 1 while the script must stop or the heap is above its budget.
  [[nodiscard]] int stride() const noexcept { return is_urgent() ? 1 : stride_; }
  [[nodiscard]] bool is_urgent() const noexcept { return spent() || (budget_.memory != 0 && memory_ > budget_.memory); }
  /// What this turn has put into the world.
  [[nodiscard]] std::size_t stored() const noexcept { return stored_; }
  [[nodiscard]] std::size_t memory() const noexcept { return memory_; }
  [[nodiscard]] std::uint64_t instructions() const noexcept { return used_; }
  [[nodiscard]] const lua::Budget& budget() const noexcept { return budget_; }

  /// As a lua_Alloc, except that `old_size` is 0 for a new block.
  void* allocate(void* block, std::size_t old_size, std::size_t size) noexcept;
  void* allocate_string(std::size_t size) noexcept;
  /// Says that a block is a string from now on. False for want of memory.
  [[nodiscard]] bool note_string(const void* block, std::size_t size) noexcept;
  /// Call it before allocating what may be a stack. It spends the time if one instruction is about to use that up.
  void check_growth(std::size_t size) noexcept;

 private:
  struct LargeBlock {
    std::size_t size = 0;
    /// The instructions and the processor's seconds that were used once it was made.
    std::uint64_t used = 0;
    double seconds = 0;
  };

  void check_limits() noexcept;
  void plan_stride() noexcept;
  void plan_collection() noexcept;
  [[nodiscard]] bool may_grow(std::size_t bytes) noexcept;

  lua::Budget budget_;
  Spent spent_ = Spent::nothing;
  std::uint64_t limit_ = 0;
  std::uint64_t used_ = 0;
  std::uint64_t next_check_ = 0;
  std::size_t memory_ = 0;
  std::size_t collect_at_ = 0;
  std::size_t refused_bytes_ = 0;
  std::size_t stored_ = 0;
  /// The size and the address of each string that is long enough to shorten the stride.
  std::set<std::pair<std::size_t, const void*>> long_strings_;
  int stride_ = period;
  CpuTimer cpu_timer_;
  LargeBlock last_block_;
  bool paces_collections_ = false;
};

}  // namespace quire::detail::scripting
