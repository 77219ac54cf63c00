// Streams of bits, lowest first, and the codes for numbers that updates are made of.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/types/encoding/bytes.hpp"

namespace quire::detail::replication {

[[nodiscard]] constexpr std::uint64_t zigzag(std::uint64_t signed_bits) noexcept {
  return (signed_bits << 1) ^ (0 - (signed_bits >> 63));
}
[[nodiscard]] constexpr std::uint64_t unzigzag(std::uint64_t number) noexcept {
  return (number >> 1) ^ (0 - (number & 1));
}
[[nodiscard]] constexpr unsigned width_of(std::uint64_t number) noexcept {
  return 64 - static_cast<unsigned>(std::countl_zero(number));
}
/// `count` is below 64.
[[nodiscard]] constexpr std::uint64_t low_bits(std::uint64_t number, unsigned count) noexcept {
  return number & ((std::uint64_t{1} << count) - 1);
}

/// The most bits that one step of a stream moves.
inline constexpr unsigned short_bits = 56;
/// A Rice code gives a quotient in unary up to this, and a larger one by its width.
inline constexpr std::uint64_t longest_unary = 3;

class BitWriter {
 public:
  [[nodiscard]] std::size_t bits() const noexcept { return bits_; }
  /// Drops all that follows that many bits.
  void rewind(std::size_t bits) noexcept {
    bits_ = bits;
    partial_ = bits % 8 != 0 ? low_bits(static_cast<std::uint64_t>(bytes_[bits / 8]), bits % 8) : 0;
  }

  /// `value` has no bit above `count`, which is at most short_bits.
  [[gnu::always_inline]] void put(std::uint64_t value, unsigned count) {
    const std::size_t at = bits_ / 8;
    const auto used = static_cast<unsigned>(bits_ % 8);
    if (at + 8 > bytes_.size()) [[unlikely]] {
      grow(at + 8);
    }
    const std::uint64_t word = partial_ | (value << used);
    bits_ += count;
    partial_ = word >> ((used + count) & ~7U);
    std::memcpy(bytes_.data() + at, &word, 8);
  }
  void put_flag(bool flag) { put(flag ? 1 : 0, 1); }
  /// The low `count` bits, of up to 64.
  void put_wide(std::uint64_t value, unsigned count) {
    const unsigned first = std::min(count, 32U);
    put(low_bits(value, first), first);
    put(low_bits(value >> 32, count - first), count - first);
  }
  /// The Exp-Golomb code of a number below 2 to the 63.
  void put_number(std::uint64_t number) {
    const unsigned width = width_of(number + 1) - 1;
    put_wide(std::uint64_t{1} << width, width + 1);
    put_wide(number + 1, width);
  }
  /// Short for numbers of about `order` bits, which is below short_bits - 3.
  [[gnu::always_inline]] void put_rice(std::uint64_t number, unsigned order) {
    const std::uint64_t quotient = number >> order;
    if (quotient >= longest_unary) return put_escape(number, order);
    const auto unary = static_cast<unsigned>(quotient);
    put(((low_bits(number, order) << 1) | 1) << unary, order + unary + 1);
  }
  /// Starts at the next whole byte.
  void put_bytes(ByteSpan bytes) {
    put(0, static_cast<unsigned>((0 - bits_) % 8));
    grow((bits_ / 8) + bytes.size());
    std::ranges::copy(bytes, bytes_.begin() + static_cast<std::ptrdiff_t>(bits_ / 8));
    bits_ += 8 * bytes.size();
  }

  /// Ends the stream with a set bit. Good until the next call.
  [[nodiscard]] ByteSpan finish() {
    put(1, 1);
    return ByteSpan(bytes_).first((bits_ + 7) / 8);
  }
  void release() noexcept { *this = {}; }

 private:
  [[gnu::noinline]] void grow(std::size_t size) {
    if (size > bytes_.size()) bytes_.resize(std::max(size, 2 * bytes_.size()));
  }
  void put_escape(std::uint64_t number, unsigned order) {
    const std::uint64_t excess = (number >> order) - longest_unary + 1;
    const unsigned width = width_of(excess) - 1;
    put(0, longest_unary);
    put_number(width / 2);
    put(width % 2, 1);
    put_wide(excess, width);
    put(low_bits(number, order), order);
  }

  Bytes bytes_;
  std::size_t bits_ = 0;
  /// The bits of the last byte, if that is not whole.
  std::uint64_t partial_ = 0;
};

/// Reads untrusted bits. After a read that fails, all give zero or nothing, so a caller may test failed() once.
class BitReader {
 public:
  explicit BitReader(ByteSpan bytes) noexcept : bytes_(bytes) {
    const unsigned last = bytes.empty() ? 0 : width_of(static_cast<std::uint64_t>(bytes.back()));
    failed_ = last == 0;
    end_ = failed_ ? 0 : (8 * (bytes.size() - 1)) + last - 1;
  }

  [[nodiscard]] bool failed() const noexcept { return failed_; }
  [[nodiscard]] bool at_end() const noexcept { return at_ == end_; }
  void fail() noexcept {
    failed_ = true;
    at_ = end_;
  }

  /// `count` is at most short_bits.
  std::uint64_t take(unsigned count) noexcept {
    if (count > end_ - at_) fail();
    if (failed_) return 0;
    std::uint64_t word = 0;
    std::memcpy(&word, bytes_.data() + (at_ / 8), std::min<std::size_t>(8, bytes_.size() - (at_ / 8)));
    return low_bits(word >> (std::exchange(at_, at_ + count) % 8), count);
  }
  bool flag() noexcept { return take(1) != 0; }
  std::uint64_t wide(unsigned count) noexcept {
    const std::uint64_t low = take(std::min(count, 32U));
    return count > 32 ? low | (take(count - 32) << 32) : low;
  }
  /// A number that may not be above `most`.
  std::uint64_t number(std::uint64_t most) noexcept {
    unsigned width = 0;
    while (!flag() && !failed_) {
      if (++width == 64) fail();
    }
    const std::uint64_t read = failed_ ? 0 : (wide(width) | (std::uint64_t{1} << width)) - 1;
    if (read > most) fail();
    return failed_ ? 0 : read;
  }
  std::uint64_t rice(unsigned order) noexcept {
    std::uint64_t quotient = 0;
    while (quotient < longest_unary && !flag()) ++quotient;
    if (quotient == longest_unary) {
      const auto half = static_cast<unsigned>(number(31));
      const unsigned width = (2 * half) + (flag() ? 1 : 0);
      quotient += (wide(width) | (std::uint64_t{1} << width)) - 1;
    }
    return (quotient << order) | take(order);
  }
  ByteSpan bytes(std::uint64_t count) noexcept {
    take(static_cast<unsigned>((0 - at_) % 8));
    if (count > (end_ - at_) / 8) fail();
    if (failed_) return {};
    const auto size = static_cast<std::size_t>(count);
    return bytes_.subspan(std::exchange(at_, at_ + (8 * size)) / 8, size);
  }

 private:
  ByteSpan bytes_;
  std::size_t at_ = 0;
  std::size_t end_;
  bool failed_;
};

/// Learns how wide the numbers of one sort are, alike on both sides.
class RiceOrder {
 public:
  [[nodiscard]] unsigned order() const noexcept { return mean_ < 3 * one / 2 ? 0 : std::min(mean_ / one, widest); }
  void learn(std::uint64_t number) noexcept {
    const int error = (static_cast<int>(width_of(number)) * static_cast<int>(one)) - static_cast<int>(mean_);
    // Once it has settled, one unit that turns must not widen the code for the steady ones.
    const int change = seen_ < 3 ? error >> seen_++ : std::min(error, 2 * static_cast<int>(one)) >> 3;
    mean_ = static_cast<unsigned>(static_cast<int>(mean_) + change);
  }

  static constexpr unsigned widest = 52;

 private:
  static constexpr unsigned one = 256;

  unsigned mean_ = 2 * one;
  unsigned seen_ = 0;
};

}  // namespace quire::detail::replication
