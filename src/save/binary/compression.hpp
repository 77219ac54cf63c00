#pragma once

#include <cstdint>

#include "core/types/encoding/bytes.hpp"
#include "quire/core/error.hpp"

namespace quire::detail {

/// Both are errors in a build without zstd.
[[nodiscard]] Result<Bytes> compressed(ByteSpan body);
Result<void> decompress(ByteSpan stored, std::uint64_t body_size, Bytes& body);

}  // namespace quire::detail
