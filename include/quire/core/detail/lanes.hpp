// Keeps what is recorded inside par_each in the order of the rows.
//
// Each chunk of rows writes to a lane of its own in place of the shared buffer. When the pass ends, the lanes are
// merged into their buffers, chunk by chunk.
#pragma once

#include <cstdint>
#include <memory_resource>
#include <new>
#include <utility>
#include <vector>

namespace quire::detail {

/// The heap, behind a bounded cache of freed blocks. A world gives memory back as soon as maintain() finds it unused;
/// the cache spares it the page faults of getting that memory again a frame later. Any thread may use it.
[[nodiscard]] std::pmr::memory_resource& default_memory();

struct LaneType {
  std::size_t size;
  /// Constructs a lane. No two threads of one pass run it at once.
  void (*open)(void* memory, void* buffer);
  /// Moves a lane's contents to the end of its buffer, and destroys it.
  void (*merge)(void* lane, void* buffer) noexcept;
};

/// The member of a buffer that finds its lane. A buffer that was made inside a chunk is that chunk's own, and has none.
class Lanes {
 public:
  Lanes() noexcept;
  Lanes(const Lanes& /*other*/) noexcept : Lanes() {}
  Lanes& operator=(const Lanes& /*other*/) noexcept { return *this; }  // NOLINT(bugprone-unhandled-self-assignment)

  /// Null if this thread may write to the buffer itself.
  [[nodiscard]] void* find(void* buffer, const LaneType& type) const;

 private:
  std::uint64_t birthplace_;
};

/// A vector that the threads of a par_each may append to.
template <class T>
class Outbox {
 public:
  template <class Value>
  void push(Value&& value) {
    if (void* lane = lanes_.find(&values, lane_type)) [[unlikely]] {
      static_cast<Lane*>(lane)->push_back(std::forward<Value>(value));
    } else {
      values.push_back(std::forward<Value>(value));
    }
  }

  std::vector<T> values;

 private:
  /// Not std::pmr::vector's own allocator, which would hand itself on to the values.
  template <class U>
  struct Allocator {
    using value_type = U;

    Allocator() = default;
    template <class Other>
    Allocator(const Allocator<Other>& /*other*/) noexcept {}
    U* allocate(std::size_t count) { return static_cast<U*>(default_memory().allocate(count * sizeof(U), alignof(U))); }
    void deallocate(U* block, std::size_t count) { default_memory().deallocate(block, count * sizeof(U), alignof(U)); }
    bool operator==(const Allocator&) const = default;
  };
  using Lane = std::vector<T, Allocator<T>>;

  static void open(void* memory, void* /*buffer*/) { ::new (memory) Lane(); }
  static void merge(void* lane, void* buffer) noexcept {
    for (T& value : *static_cast<Lane*>(lane)) static_cast<std::vector<T>*>(buffer)->push_back(std::move(value));
    static_cast<Lane*>(lane)->~Lane();
  }
  static constexpr LaneType lane_type{sizeof(Lane), &open, &merge};

  Lanes lanes_;
};

}  // namespace quire::detail
