#pragma once

#include <xxhash.h>

#include "codec/bytes.hpp"
#include "quire/core/detail/row_loop.hpp"

/// XXH3_64bits_update, compiled for AVX2.
extern "C" void quire_hash_update_avx2(void* state, const void* bytes, std::size_t size);

namespace quire::detail {

/// The checksum of a binary file. Hashing is a good part of a save's time, so it uses the widest form that will run.
class FileHash {
 public:
  FileHash() noexcept { XXH3_64bits_reset(&state_); }

  void add(ByteSpan bytes) noexcept {
    if (avx2_) {
      quire_hash_update_avx2(&state_, bytes.data(), bytes.size());
    } else {
      XXH3_64bits_update(&state_, bytes.data(), bytes.size());
    }
  }
  [[nodiscard]] std::uint64_t finish() const noexcept { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
  bool avx2_ = processor_has_avx2();
};

}  // namespace quire::detail
