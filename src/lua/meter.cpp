#include "lua/meter.hpp"

#include <cstdlib>
#include <ctime>
#include <limits>
#include <new>
#include <sstream>

#include "core/support.hpp"

namespace quire::detail::scripting {
namespace {

/// How much the instructions between two looks may compare. Text that is all zeros takes half a second for this.
constexpr std::size_t bytes_per_stride = std::size_t{64} << 20;
constexpr std::size_t long_string = bytes_per_stride / Meter::period;

/// Not the wall's time, so that neither a busy machine nor a breakpoint switches a mod off.
double processor_seconds() noexcept {
#ifdef CLOCK_THREAD_CPUTIME_ID
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) * 1e-9);
#else
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
#endif
}

}  // namespace

void Meter::begin_turn(std::uint64_t instructions) noexcept {
  limit_ = instructions;
  used_ = stored_ = 0;
  next_look_ = stride_;
  next_sample_.reset();
  first_sample_.reset();
}

void Meter::lift() noexcept {
  budget_ = {.memory = 0, .instructions = 0, .load_instructions = 0, .seconds = 0};
  limit_ = 0;
  spent_ = Spent::nothing;
}

void Meter::look() noexcept {
  next_look_ = used_ + stride_;
  if (limit_ != 0 && used_ > limit_) spend(Spent::instructions);
  if (budget_.seconds <= 0) return;
  // Reading the processor's time is a system call, which only a long turn pays for.
  const auto now = std::chrono::steady_clock::now();
  if (next_sample_ && now < *next_sample_) return;
  if (next_sample_) {
    const double sample = processor_seconds();
    if (!first_sample_) first_sample_ = sample;
    if (sample - *first_sample_ > budget_.seconds) spend(Spent::time);
  }
  next_sample_ = now + std::chrono::milliseconds(2);
}

void Meter::plan_stride() noexcept {
  const std::size_t longest = long_strings_.empty() ? long_string : long_strings_.rbegin()->first;
  stride_ = static_cast<int>(std::max<std::size_t>(bytes_per_stride / longest, 1));
  next_look_ = std::min(next_look_, used_ + stride_);
}

void Meter::store(std::size_t count, std::size_t size) noexcept {
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max() / 4;
  const std::size_t bytes = size != 0 && count > most / size ? most : count * size;
  stored_ = std::min(stored_ + bytes, most);
  if (budget_.memory != 0 && stored_ > budget_.memory) spend(Spent::stored);
  charge(bytes / bytes_per_instruction);
}

void Meter::hold(std::size_t bytes) noexcept {
  memory_ += bytes;
  if (budget_.memory != 0 && memory_ > budget_.memory) spend(Spent::memory);
}

void Meter::plan_collection() noexcept {
  const std::size_t room = budget_.memory - std::min(memory_, budget_.memory);
  collect_at_ =
      budget_.memory == 0 ? std::numeric_limits<std::size_t>::max() : memory_ + std::max(room / 2, budget_.memory / 64);
}

std::string Meter::reason() const {
  if (spent_ == Spent::instructions) return text("the budget of ", limit_, " instructions is spent");
  if (spent_ == Spent::time) {
    std::ostringstream seconds;
    seconds << budget_.seconds;
    return text("the budget of ", seconds.str(), " seconds is spent");
  }
  return text("the budget of ", budget_.memory, " bytes of memory is spent",
              spent_ == Spent::stored ? " on what this turn has put into the world" : "");
}

bool Meter::may_grow(std::size_t bytes) noexcept {
  const bool fits = budget_.memory == 0 || (memory_ <= budget_.memory && bytes <= budget_.memory - memory_);
  if (spent_ == Spent::refused) spent_ = fits && bytes == refused_bytes_ ? Spent::nothing : Spent::memory;
  if (!fits) {
    charge_for_collection();
    refused_bytes_ = bytes;
    spend(Spent::refused);
    return false;
  }
  charge(bytes / bytes_per_instruction);
  // One instruction can join two huge strings, so those must not wait for the next count.
  constexpr std::size_t small = 4096;
  return !spent() || bytes <= small;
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
  if (moved != nullptr) memory_ = memory_ - old_size + size;
  return moved;
}

void* Meter::allocate_string(std::size_t size) noexcept {
  void* block = allocate(nullptr, 0, size);
  if (block == nullptr || size <= long_string || budget_.seconds <= 0) return block;
  try {
    long_strings_.emplace(size, block);
  } catch (const std::bad_alloc&) {
    return allocate(block, size, 0);
  }
  plan_stride();
  return block;
}

}  // namespace quire::detail::scripting
