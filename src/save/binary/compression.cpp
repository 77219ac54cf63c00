#include "save/binary/compression.hpp"

#ifdef QUIRE_ZSTD
#include <zstd.h>
#endif

#include "quire/save/save.hpp"
#include "save/forms.hpp"

namespace quire {

#ifdef QUIRE_ZSTD

bool can_compress() noexcept { return true; }

Result<detail::Bytes> detail::compressed(ByteSpan body) {
  Bytes packed(ZSTD_compressBound(body.size()));
  const std::size_t size = ZSTD_compress(packed.data(), packed.size(), body.data(), body.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) return Error(ErrorCode::io, text("zstd failed: ", ZSTD_getErrorName(size)));
  packed.resize(size);
  return packed;
}

Result<void> detail::decompress(ByteSpan stored, std::uint64_t body_size, Bytes& body) {
  if (ZSTD_getFrameContentSize(stored.data(), stored.size()) == body_size) {
    body.resize(static_cast<std::size_t>(body_size));
    if (ZSTD_decompress(body.data(), body.size(), stored.data(), stored.size()) == body_size) return {};
  }
  return corrupt_error("it is corrupt: its contents do not decompress");
}

#else

bool can_compress() noexcept { return false; }

Result<detail::Bytes> detail::compressed(ByteSpan /*body*/) {
  return Error(ErrorCode::invalid_argument,
               "Quire was built without zstd. Leave `compress` off, or build it with zstd");
}

Result<void> detail::decompress(ByteSpan /*stored*/, std::uint64_t /*body_size*/, Bytes& /*body*/) {
  return Error(ErrorCode::incompatible,
               "it is compressed, and Quire was built without zstd. Build it with zstd, or "
               "give the file to `quire convert` elsewhere");
}

#endif

}  // namespace quire
