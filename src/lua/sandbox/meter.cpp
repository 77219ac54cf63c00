#include "lua/sandbox/meter.hpp"

#include <cstdlib>
#include <limits>
#include <locale>
#include <new>
#include <sstream>

#include "core/base/support.hpp"

namespace quire::detail::scripting {
namespace {

/// How much the instructions between two looks may compare. Text that is all zeros takes half a second for this.
constexpr std::size_t bytes_per_stride = std::size_t{64} << 20;
constexpr std::size_t long_string = bytes_per_stride / Meter::period;

}  // namespace

void Meter::begin_turn(std::uint64_t instructions) noexcept {
  limit_ = instructions;
  used_ = stored_ = 0;
  next_check_ = stride_;
  cpu_timer_ = {};
  last_block_ = {};
}

void Meter::lift() noexcept {
  constexpr std::size_t room = std::size_t{1} << 20;
  budget_.memory = memory_ + room;
  limit_ = 0;
  cpu_timer_ = {};
  spent_ = Spent::nothing;
  refused_bytes_ = 0;
}

void Meter::check_limits() noexcept {
  next_check_ = used_ + stride_;
  if (limit_ != 0 && used_ > limit_) spend(Spent::instructions);
  if (cpu_timer_.exceeds(budget_.seconds)) spend(Spent::time);
}

void Meter::plan_stride() noexcept {
  const std::size_t longest = long_strings_.empty() ? long_string : long_strings_.rbegin()->first;
  stride_ = static_cast<int>(std::max<std::size_t>(bytes_per_stride / longest, 1));
  next_check_ = std::min(next_check_, used_ + stride_);
}

void Meter::store(std::size_t count, std::size_t size) noexcept {
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max() / 4;
  const std::size_t bytes = size != 0 && count > most / size ? most : count * size;
  stored_ = std::min(stored_ + bytes, most);
  if (budget_.memory != 0 && stored_ > budget_.memory) spend(Spent::stored);
  charge(bytes / bytes_per_instruction);
}

void Meter::note_collection() noexcept {
  if (budget_.memory != 0 && memory_ > budget_.memory) spend(Spent::memory);
  charge(memory_ / (4 * bytes_per_instruction));
  plan_collection();
}

void Meter::plan_collection() noexcept {
  const std::size_t room = budget_.memory - std::min(memory_, budget_.memory);
  collect_at_ = budget_.memory == 0 ? std::numeric_limits<std::size_t>::max()
                                    : memory_ + std::min(room, std::max(room / 2, budget_.memory / 64));
  constexpr std::size_t small_heap = std::size_t{1} << 20;
  if (paces_collections_) collect_at_ = std::min(collect_at_, std::max(2 * memory_, small_heap));
}

void Meter::pace_collections() noexcept {
  paces_collections_ = true;
  plan_collection();
}

// A chain of __call that never ends is one instruction, which shifts an ever longer stack. Each doubling of that stack
// takes four times as long as the last, and only a refused allocation can end it.
void Meter::check_growth(std::size_t size) noexcept {
  constexpr std::size_t large = std::size_t{32} << 10;
  constexpr double share_of_the_budget = 1.0 / 16;
  if (size < large || budget_.seconds <= 0) return;
  const double now = processor_seconds();
  const bool doubles = size > last_block_.size && size <= 2 * last_block_.size && used_ <= last_block_.used;
  if (doubles && now - last_block_.seconds > share_of_the_budget * budget_.seconds) spend(Spent::time);
  last_block_ = {size, used_ + (size / bytes_per_instruction), now};
}

std::string Meter::reason() const {
  switch (spent_) {
    case Spent::instructions:
      return text("the budget of ", limit_, " instructions is spent");
    case Spent::time: {
      std::ostringstream seconds;
      seconds.imbue(std::locale::classic());
      seconds << budget_.seconds;
      return text("the budget of ", seconds.str(), " seconds is spent");
    }
    case Spent::world:
      return text("the budget of ", budget_.world_memory, " bytes of world_memory is spent");
    case Spent::indices:
      return "the mod's changes have set off spawns that would use up the world's entity indices";
    case Spent::pages:
      return "the mod's changes would use up the world's pages. Use fewer different sets of components";
    default:
      return text("the budget of ", budget_.memory, " bytes of memory is spent",
                  spent_ == Spent::stored    ? " on what this turn has put into the world"
                  : spent_ == Spent::watches ? " on watches"
                                             : "");
  }
}

// After a refusal Lua collects its garbage and asks again, and up to 5.4.7 that collection may free the very table that
// is growing. So a refusal is final. To keep garbage free of charge, the heap may pass the budget until the next
// instruction, where it is safe to collect.
bool Meter::may_grow(std::size_t bytes) noexcept {
  if (std::exchange(refused_bytes_, 0) == bytes) return false;
  const bool fits = budget_.memory == 0 || (bytes <= budget_.memory && (memory_ + bytes) / 2 <= budget_.memory);
  fits ? charge(bytes / bytes_per_instruction) : spend(Spent::memory);
  // One instruction can join two huge strings, so those must not wait for the next count.
  constexpr std::size_t small = 4096;
  if (fits && (!spent() || bytes <= small)) return true;
  refused_bytes_ = bytes;
  return false;
}

void* Meter::allocate(void* block, std::size_t old_size, std::size_t size) noexcept {
  if (size == 0) {
    memory_ -= old_size;
    if (old_size > long_string && long_strings_.erase({old_size, block}) != 0) plan_stride();
    std::free(block);
    return nullptr;
  }
  if (size > old_size && !may_grow(size - old_size)) return nullptr;
  void* moved = std::realloc(block, size);
  if (moved != nullptr) {
    memory_ = memory_ - old_size + size;
  } else {
    refused_bytes_ = size - old_size;
  }
  return moved;
}

void* Meter::allocate_string(std::size_t size) noexcept {
  void* block = allocate(nullptr, 0, size);
  return block == nullptr || note_string(block, size) ? block : allocate(block, size, 0);
}

bool Meter::note_string(const void* block, std::size_t size) noexcept {
  if (size <= long_string || budget_.seconds <= 0) return true;
  try {
    long_strings_.emplace(size, block);
  } catch (const std::bad_alloc&) {
    return false;
  }
  plan_stride();
  return true;
}

}  // namespace quire::detail::scripting
