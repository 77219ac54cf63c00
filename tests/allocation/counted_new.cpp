#include "counted_new.hpp"

#include <atomic>
#include <cstdlib>
#include <limits>
#include <new>

namespace {

std::atomic<std::size_t> calls{0};
std::atomic<std::size_t> blocks{0};
/// The calls that fail, numbered from 0.
std::atomic<std::size_t> failing_from{0};
std::atomic<std::size_t> failing_until{0};

void* try_counted(std::size_t size, std::size_t alignment = alignof(std::max_align_t)) noexcept {
  const std::size_t call = calls++;
  if (call >= failing_from && call < failing_until) return nullptr;
  void* block = alignment <= alignof(std::max_align_t)
                    ? std::malloc(size != 0 ? size : 1)
                    : std::aligned_alloc(alignment, (size + alignment) & ~(alignment - 1));
  if (block != nullptr) ++blocks;
  return block;
}

void* counted(std::size_t size, std::size_t alignment = alignof(std::max_align_t)) {
  void* block = try_counted(size, alignment);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void uncounted(void* block) noexcept {
  if (block != nullptr) --blocks;
  std::free(block);
}

}  // namespace

namespace support {

std::size_t allocations() noexcept { return calls; }
std::size_t live_blocks() noexcept { return blocks; }

Shortage::Shortage(std::size_t successes, bool lasting) noexcept : first_failure_(calls + successes) {
  failing_from = first_failure_;
  failing_until = lasting ? std::numeric_limits<std::size_t>::max() : first_failure_ + 1;
}

Shortage::~Shortage() { failing_until = 0; }

}  // namespace support

// ASan's own forms do not fall back on one another, so each that may be paired with these is replaced.
void* operator new(std::size_t size) { return counted(size); }
void* operator new[](std::size_t size) { return counted(size); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return counted(size, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return try_counted(size); }
void* operator new[](std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return try_counted(size); }
void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  return try_counted(size, static_cast<std::size_t>(alignment));
}
void operator delete(void* block) noexcept { uncounted(block); }
void operator delete[](void* block) noexcept { uncounted(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { uncounted(block); }
void operator delete[](void* block, std::size_t /*size*/) noexcept { uncounted(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { uncounted(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept { uncounted(block); }
