// The value of a kind of links: the targets of one source, each with its link's value if the relation has data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/types/encoding/bytes.hpp"
#include "net/wire/catalog.hpp"

namespace quire::detail::replication {

struct WireLink {
  Entity target;
  /// Empty for a tag.
  ByteSpan value;
  /// For a kind that orders sources, the target has its own by these.
  std::uint64_t sequence = 0;
};

/// Calls `visit(WireLink)` for each link of a list, until the input fails.
template <class F>
void read_links(ByteReader& in, const Kind& kind, F&& visit) {
  for (std::size_t left = in.count(sizeof(Entity)); left != 0; --left) {
    const Entity target = Entity::from_bits(in.fixed<std::uint64_t>());
    const ByteSpan value = kind.has_link_values() ? in.take(in.count(1)) : ByteSpan();
    const std::uint64_t sequence = kind.orders_sources() ? in.varint() : 0;
    if (in.failed()) return;
    visit(WireLink{target, value, sequence});
  }
}

class LinkListWriter {
 public:
  /// Starts the list afresh in `out`.
  LinkListWriter(const Kind& kind, Bytes& out) noexcept : kind_(kind), out_(out) { out.clear(); }

  void put(const WireLink& link) {
    ++count_;
    put_fixed(out_, link.target.bits());
    if (kind_.has_link_values()) put_string(out_, as_chars(link.value));
    if (kind_.orders_sources()) put_varint(out_, link.sequence);
  }

  /// A list with no link is left with no bytes, since it is sent as a removal.
  void finish() {
    if (count_ == 0) return;
    const auto size = static_cast<std::ptrdiff_t>(out_.size());
    put_varint(out_, count_);
    std::rotate(out_.begin(), out_.begin() + size, out_.end());
  }

 private:
  const Kind& kind_;
  Bytes& out_;
  std::size_t count_ = 0;
};

}  // namespace quire::detail::replication
