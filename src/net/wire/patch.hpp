// The difference between two strings of bytes.
#pragma once

#include "net/wire/bits.hpp"

namespace quire::detail::replication {

void write_patch(BitWriter& out, ByteSpan from, ByteSpan to);
/// Appends what `from` becomes. With a null `to`, it only steps over the patch. A patch that does not fit fails `in`.
void read_patch(BitReader& in, ByteSpan from, Bytes* to);

}  // namespace quire::detail::replication
