#include "net/wire/patch.hpp"

namespace quire::detail::replication {

void write_patch(BitWriter& out, ByteSpan from, ByteSpan to) {
  const auto put_edit = [&](std::size_t kept, std::size_t dropped, ByteSpan added) {
    out.put_flag(true);
    out.put_number(kept);
    out.put_number(added.size());
    out.put_number(zigzag(std::uint64_t{dropped} - added.size()));
    out.put_bytes(added);
  };
  // What follows an insertion or an erasure has only moved.
  if (from.size() != to.size()) {
    const auto tail = static_cast<std::size_t>(std::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend()).first -
                                               from.rbegin());
    from = from.first(from.size() - tail);
    to = to.first(to.size() - tail);
  }
  // Fewer equal bytes than this cost less than another edit.
  constexpr std::size_t shortest_gap = 4;
  const std::size_t common = std::min(from.size(), to.size());
  std::size_t done = 0;
  for (std::size_t start = 0; start < common; ++start) {
    if (from[start] == to[start]) continue;
    std::size_t end = start + 1;
    for (std::size_t next = end; next < std::min(end + shortest_gap, common); ++next) {
      if (from[next] != to[next]) end = next + 1;
    }
    put_edit(start - done, end - start, to.subspan(start, end - start));
    start = done = end;
  }
  if (from.size() != to.size()) put_edit(common - done, from.size() - common, to.subspan(common));
  out.put_flag(false);
}

void read_patch(BitReader& in, ByteSpan from, Bytes* to) {
  while (in.flag()) {
    const std::uint64_t kept = in.number(UINT32_MAX);
    const std::uint64_t size = in.number(UINT32_MAX);
    const std::uint64_t dropped = size + unzigzag(in.number(UINT32_MAX));
    const ByteSpan added = in.bytes(size);
    if (to == nullptr) continue;
    if (kept > from.size() || dropped > from.size() - kept) return in.fail();
    put_bytes(*to, from.first(static_cast<std::size_t>(kept)));
    put_bytes(*to, added);
    from = from.subspan(static_cast<std::size_t>(kept + dropped));
  }
  if (to != nullptr) put_bytes(*to, from);
}

}  // namespace quire::detail::replication
