// Small tools that the compiled modules share.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "quire/core/detail/record.hpp"
#include "quire/core/entity.hpp"

namespace quire::detail {

/// Runs an action when the scope is left, unless it was dismissed first.
template <class F>
class OnExit {
 public:
  explicit OnExit(F action) : action_(std::move(action)) {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() {  // NOLINT(bugprone-exception-escape): an action that throws terminates
    if (armed_) action_();
  }

  void dismiss() noexcept { armed_ = false; }

 private:
  F action_;
  bool armed_ = true;
};

/// Lets a list of jobs run to its end, and then throws what the first of them threw.
class FirstException {
 public:
  template <class F>
  void run(F&& job) noexcept {
#ifdef __cpp_exceptions
    try {
      job();
    } catch (...) {
      if (!exception_) exception_ = std::current_exception();
    }
#else
    job();
#endif
  }

  explicit operator bool() const noexcept { return static_cast<bool>(exception_); }

  void rethrow() {
    if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
  }

 private:
  std::exception_ptr exception_;
};

/// Runs a job. Returns the std::bad_alloc that it threw, or null. Other exceptions pass through.
template <class F>
[[nodiscard]] std::exception_ptr catch_bad_alloc(F&& job) {
#ifdef __cpp_exceptions
  try {
    job();
  } catch (const std::bad_alloc&) {
    return std::current_exception();
  }
#else
  job();
#endif
  return nullptr;
}

/// A scratch array that is on the stack when it is short. Its elements start with no particular value.
template <class T, std::size_t Inline = 16>
class SmallArray {
 public:
  explicit SmallArray(std::size_t size) : size_(size) {
    if (size > Inline) {
      heap_.resize(size);
      data_ = heap_.data();
    }
  }
  SmallArray(const SmallArray&) = delete;
  SmallArray& operator=(const SmallArray&) = delete;

  T& operator[](std::size_t index) noexcept { return data_[index]; }
  [[nodiscard]] T* data() noexcept { return data_; }
  [[nodiscard]] T* begin() noexcept { return data_; }
  [[nodiscard]] T* end() noexcept { return data_ + size_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  std::array<T, Inline> inline_;
  std::vector<T> heap_;
  T* data_ = inline_.data();
  std::size_t size_;
};

/// Makes the next `extra` pushes unable to throw, without giving up geometric growth.
template <class Vector>
void make_room(Vector& vector, std::size_t extra = 1) {
  if (vector.capacity() - vector.size() < extra) vector.reserve(std::max(2 * vector.capacity(), vector.size() + extra));
}

template <class Vector>
std::size_t bytes_of(const Vector& vector) noexcept {
  return vector.capacity() * sizeof(typename Vector::value_type);  // NOLINT(bugprone-sizeof-expression)
}

constexpr std::size_t round_up(std::size_t size, std::size_t alignment) noexcept {
  return (size + alignment - 1) & ~(alignment - 1);
}

constexpr std::uint64_t bit(std::uint32_t index) noexcept { return std::uint64_t{1} << (index & 63); }
constexpr std::uint32_t lowest_bit(std::uint64_t word) noexcept {
  return static_cast<std::uint32_t>(std::countr_zero(word));
}
/// `count` bits from `first` up; count is 1 to 64 - first.
constexpr std::uint64_t bit_range(std::uint32_t first, std::uint32_t count) noexcept {
  return (~std::uint64_t{0} >> (64 - count)) << first;
}

/// Calls `visit(word, mask)` for each 64-bit word that a range of bits touches.
template <class F>
void for_each_mask(std::uint32_t first, std::uint32_t count, F&& visit) {
  while (count != 0) {
    const std::uint32_t taken = std::min(count, 64 - (first & 63));
    visit(first >> 6, bit_range(first & 63, taken));
    first += taken;
    count -= taken;
  }
}

/// The first bit from `from` on that is `wanted`, or `limit` if there is none below that.
inline std::uint32_t next_bit(const std::uint64_t* words, std::uint32_t from, std::uint32_t limit,
                              bool wanted) noexcept {
  const std::uint64_t flip = wanted ? 0 : ~std::uint64_t{0};
  for (; from < limit; from = (from | 63) + 1) {
    const std::uint64_t word = (words[from >> 6] ^ flip) >> (from & 63);
    if (word != 0) return std::min(from + lowest_bit(word), limit);
  }
  return limit;
}

/// Calls `visit(first, count)` for each run of set bits below `limit`.
template <class F>
void for_each_bit_run(const std::uint64_t* words, std::uint32_t limit, F&& visit) {
  for (std::uint32_t first = next_bit(words, 0, limit, true); first < limit;) {
    const std::uint32_t end = next_bit(words, first, limit, false);
    visit(first, end - first);
    first = next_bit(words, end, limit, true);
  }
}

constexpr std::uint32_t chunks_for(std::uint32_t rows) noexcept { return (rows + chunk_rows - 1) >> chunk_bits; }

/// Reads a world's version, which a system that copies other components may be raising.
inline std::uint64_t load_version(const std::uint64_t& version) noexcept {
  return std::atomic_ref<std::uint64_t>(const_cast<std::uint64_t&>(version)).load(std::memory_order_relaxed);
}

/// Stamps the chunks of some rows. Threads that write different rows of one chunk store the same number.
inline void stamp_chunks(std::uint64_t* versions, std::uint32_t first, std::uint32_t count,
                         const std::uint64_t& world_version) noexcept {
  const std::uint64_t version = load_version(world_version);
  for (std::uint32_t chunk = first >> chunk_bits; chunk <= (first + count - 1) >> chunk_bits; ++chunk) {
    std::atomic_ref<std::uint64_t>(versions[chunk]).store(version, std::memory_order_relaxed);
  }
}

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
inline constexpr bool has_threads = false;
#else
inline constexpr bool has_threads = true;
#endif

constexpr char lower_case(char letter) noexcept {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Joins text, numbers, entities and paths into a message.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, Entity>) {
      joined += to_string(part);
    } else if constexpr (std::is_arithmetic_v<Part>) {
      joined += std::to_string(part);
    } else if constexpr (requires { part.u8string(); }) {
      for (const char8_t letter : part.u8string()) joined += static_cast<char>(letter);
    } else {
      joined += std::string_view(part);
    }
  };
  (append(parts), ...);
  return joined;
}

}  // namespace quire::detail
