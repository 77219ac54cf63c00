// The difference between two strings of bytes.
#pragma once

#include <cstring>

#include "core/types/numbers.hpp"
#include "net/wire/bits.hpp"

namespace quire::detail::replication {

/// Spares short values the call of memcmp, whose wide loads may also reach into a line that is not in the cache.
[[nodiscard, gnu::always_inline]] inline bool same_bytes(ByteSpan one, ByteSpan other) noexcept {
  const std::size_t size = one.size();
  const auto same_ends = [&]<class Word>(Word /*width*/) {
    const std::size_t last = size - sizeof(Word);
    return load_as<Word>(one.data()) == load_as<Word>(other.data()) &&
           load_as<Word>(&one[last]) == load_as<Word>(&other[last]);
  };
  if (size != other.size()) return false;
  if (size >= 4 && size <= 8) return same_ends(std::uint32_t{});
  if (size > 8 && size <= 16) return same_ends(std::uint64_t{});
  return size == 0 || std::memcmp(one.data(), other.data(), size) == 0;
}

void write_patch(BitWriter& out, ByteSpan from, ByteSpan to);
/// Appends what `from` becomes. With a null `to`, it only steps over the patch. A patch that does not fit fails `in`.
void read_patch(BitReader& in, ByteSpan from, Bytes* to);

}  // namespace quire::detail::replication
