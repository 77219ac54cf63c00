#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <type_traits>
#include <vector>

#include <algorithm>
#include "core/base/memory.hpp"
#include "core/base/support.hpp"

namespace quire::detail {

/// A value for every entity index, `T{}` until written. Memory is taken in blocks, only where indices are used.
template <class T>
class SparseArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  static constexpr std::uint32_t block_bits = 10;
  static constexpr std::uint32_t block_size = 1U << block_bits;

  explicit SparseArray(std::pmr::memory_resource& memory = default_memory()) : memory_(&memory) {}
  SparseArray(const SparseArray&) = delete;
  SparseArray& operator=(const SparseArray&) = delete;
  ~SparseArray() { clear(); }

  /// Null where nothing was ever written nearby.
  [[nodiscard]] T* find(std::uint32_t index) const noexcept {
    const std::uint32_t block = index >> block_bits;
    return block < block_limit_ && blocks_[block] != nullptr ? blocks_[block] + (index & (block_size - 1)) : nullptr;
  }
  [[nodiscard]] T get(std::uint32_t index) const noexcept {
    const T* value = find(index);
    return value != nullptr ? *value : T{};
  }
  /// For an index that `at` has been given.
  T& operator[](std::uint32_t index) const noexcept { return blocks_[index >> block_bits][index & (block_size - 1)]; }

  /// Never moves other values.
  T& at(std::uint32_t index) {
    T* value = find(index);
    return value != nullptr ? *value : add_block(index);
  }

  /// Calls `visit(index, value)` for the indices of every block, in rising order.
  template <class F>
  void for_each(F&& visit) const {
    for (std::uint32_t block = 0; block < blocks_.size(); ++block) {
      if (blocks_[block] == nullptr) continue;
      for (std::uint32_t i = 0; i < block_size; ++i) visit((block << block_bits) | i, blocks_[block][i]);
    }
  }

  void clear() noexcept {
    for (T* block : blocks_) {
      if (block != nullptr) memory_->deallocate(block, block_bytes, alignof(T));
    }
    blocks_.clear();
    block_limit_ = 0;
    allocated_ = 0;
  }

  /// Says that `count` values have become unused. Once that is a fair share of all, it frees each block that has only
  /// such values, for which `at` must then be called again.
  template <class F>
  void note_unused(std::size_t count, F is_unused) noexcept {
    unused_ += count;
    if (unused_ < std::max<std::size_t>(4, allocated_ / 8) * block_size) return;
    unused_ = 0;
    for (T*& block : blocks_) {
      if (block == nullptr || !std::all_of(block, block + block_size, is_unused)) continue;
      memory_->deallocate(std::exchange(block, nullptr), block_bytes, alignof(T));
      --allocated_;
    }
  }

  /// The two arrays must use one memory resource.
  void swap(SparseArray& other) noexcept {
    blocks_.swap(other.blocks_);
    std::swap(block_limit_, other.block_limit_);
    std::swap(allocated_, other.allocated_);
  }

  /// One above the highest block that has memory.
  [[nodiscard]] std::uint32_t block_limit() const noexcept { return block_limit_; }
  [[nodiscard]] bool empty() const noexcept { return allocated_ == 0; }
  [[nodiscard]] std::size_t directory_bytes() const noexcept { return bytes_of(blocks_); }
  [[nodiscard]] std::size_t bytes() const noexcept { return directory_bytes() + (allocated_ * block_bytes); }

 private:
  static constexpr std::size_t block_bytes = sizeof(T) * block_size;  // NOLINT(bugprone-sizeof-expression)

  [[gnu::noinline]] T& add_block(std::uint32_t index) {
    const std::uint32_t block = index >> block_bits;
    if (block >= block_limit_) {
      blocks_.resize(std::size_t{block} + 1);
      block_limit_ = block + 1;
    }
    blocks_[block] = static_cast<T*>(memory_->allocate(block_bytes, alignof(T)));
    std::uninitialized_value_construct_n(blocks_[block], block_size);
    ++allocated_;
    return (*this)[index];
  }

  std::vector<T*> blocks_;
  /// Its size, which this spares each lookup from working out.
  std::uint32_t block_limit_ = 0;
  std::pmr::memory_resource* memory_;
  std::size_t allocated_ = 0;
  std::size_t unused_ = 0;
};

}  // namespace quire::detail
