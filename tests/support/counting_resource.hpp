#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <map>
#include <memory_resource>
#include <new>
#include <utility>

namespace support {

/// Counts allocations, fails one on demand, and checks that each block comes back once, as it was asked for.
class CountingResource : public std::pmr::memory_resource {
 public:
  ~CountingResource() override { EXPECT_EQ(bytes_, 0U) << "memory was not given back"; }

  /// Lets `successes` more allocations through, and throws std::bad_alloc from the next one only.
  void fail_after(std::size_t successes) { fail_at_ = calls_ + successes + 1; }
  [[nodiscard]] bool has_failed() const { return fail_at_ != 0 && calls_ >= fail_at_; }

  [[nodiscard]] std::size_t calls() const { return calls_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  [[nodiscard]] bool owns(const void* address) const {
    auto block = blocks_.upper_bound(static_cast<const std::byte*>(address));
    if (block == blocks_.begin()) return false;
    --block;
    return address < block->first + block->second.first;
  }

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    if (++calls_ == fail_at_) throw std::bad_alloc();
    void* block = std::pmr::new_delete_resource()->allocate(size, alignment);
    blocks_[static_cast<const std::byte*>(block)] = {size, alignment};
    bytes_ += size;
    return block;
  }

  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    const auto found = blocks_.find(static_cast<const std::byte*>(block));
    ASSERT_TRUE(found != blocks_.end()) << "this block is not allocated";
    ASSERT_EQ(found->second, std::pair(size, alignment));
    blocks_.erase(found);
    bytes_ -= size;
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::map<const std::byte*, std::pair<std::size_t, std::size_t>> blocks_;
  std::size_t calls_ = 0;
  std::size_t fail_at_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace support
