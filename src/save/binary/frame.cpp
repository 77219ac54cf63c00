#include "save/binary/frame.hpp"
#include "save/binary/compression.hpp"

#include <xxhash.h>
#ifdef QUIRE_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

#include <algorithm>
#include <memory>
#include <utility>

#include "save/forms.hpp"

namespace quire::detail {
namespace {

constexpr std::string_view file_magic = "\x89QUIRE\r\n";
constexpr std::uint32_t zstd_flag = 1;
constexpr std::size_t header_size = 32;
constexpr std::size_t checksum_size = 8;

/// Long copies are much quicker than short ones, so the hash follows behind them, over bytes that are still in the
/// second-level cache.
Result<void> write_stored(std::span<const ByteSpan> stored, std::uint32_t flags, std::uint64_t body_size, Bytes& out) {
  constexpr std::size_t chunk_size = std::size_t{192} << 10;
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(), &XXH3_freeState);
  if (XXH3_64bits_reset(hash.get()) != XXH_OK) return Error(ErrorCode::io, "xxHash failed: it is out of memory");
  std::size_t hashed = 0;
  const auto hash_new_bytes = [&] {
    const ByteSpan bytes = ByteSpan(out).subspan(std::exchange(hashed, out.size()));
    XXH3_64bits_update(hash.get(), bytes.data(), bytes.size());
  };

  const std::size_t stored_size = total_size(stored);
  out.reserve(header_size + stored_size + checksum_size);
  put_bytes(out, as_byte_span(file_magic));
  put_fixed(out, file_format_version);
  put_fixed(out, flags);
  put_fixed<std::uint64_t>(out, stored_size);
  put_fixed(out, body_size);
  for (const ByteSpan piece : stored) {
    for (std::size_t at = 0; at < piece.size(); at += chunk_size) {
      put_bytes(out, piece.subspan(at, std::min(chunk_size, piece.size() - at)));
      if (out.size() - hashed >= chunk_size / 2) hash_new_bytes();
    }
  }
  hash_new_bytes();
  put_fixed<std::uint64_t>(out, XXH3_64bits_digest(hash.get()));
  return {};
}

}  // namespace

bool is_binary(ByteSpan input) noexcept { return !input.empty() && as_chars(input)[0] == file_magic[0]; }

bool is_compressed(ByteSpan file) noexcept {
  return ByteReader(file.subspan(file_magic.size() + sizeof(file_format_version))).fixed<std::uint32_t>() == zstd_flag;
}

Result<void> write_frame(std::span<const ByteSpan> body, bool compress, Bytes& out) {
  const std::size_t body_size = total_size(body);
  if (!compress) return write_stored(body, 0, body_size, out);
  Bytes whole;
  whole.reserve(body_size);
  for (const ByteSpan piece : body) put_bytes(whole, piece);
  const Result<Bytes> packed = compressed(whole);
  return packed ? write_stored(std::array{ByteSpan(*packed)}, zstd_flag, body_size, out) : packed.error();
}

Result<void> check_frame_start(ByteSpan start, std::uint64_t file_size) {
  if (!file_magic.starts_with(as_chars(start).substr(0, file_magic.size()))) {
    return corrupt_error("it is not a Quire file, or its first bytes are damaged");
  }
  if (file_size < header_size + checksum_size)
    return corrupt_error("it is truncated: only ", file_size, " bytes are left");
  ByteReader in(start.subspan(file_magic.size()));
  if (const auto version = in.fixed<std::uint32_t>(); version > file_format_version) return newer_format_error(version);
  in.fixed<std::uint32_t>();
  const auto promised = in.fixed<std::uint64_t>();
  const std::uint64_t present = file_size - header_size - checksum_size;
  if (promised == present) return {};
  return corrupt_error(promised > present ? "it is truncated" : "it is corrupt", ": its header promises ", promised,
                       " bytes of contents, and there are ", present);
}

Result<ByteSpan> read_frame(ByteSpan file, Budget& budget, Bytes& buffer) {
  if (const Result<void> checked = check_frame_start(file, file.size()); !checked) return checked.error();
  ByteReader in(file.subspan(file_magic.size()));
  const auto version = in.fixed<std::uint32_t>();
  const auto flags = in.fixed<std::uint32_t>();
  const auto stored_size = in.fixed<std::uint64_t>();
  const auto body_size = in.fixed<std::uint64_t>();
  const ByteSpan stored = in.take(stored_size);
  if (XXH3_64bits(file.data(), file.size() - checksum_size) != in.fixed<std::uint64_t>()) {
    return corrupt_error("it is corrupt: its checksum does not match");
  }
  if (version == 0 || flags > zstd_flag || (flags == 0 && body_size > stored_size)) {
    return corrupt_error("it is corrupt: its header makes no sense");
  }
  // Older writers padded a body: with zeros, or with frames that zstd skips.
  if (flags == 0) {
    const auto size = static_cast<std::size_t>(body_size);
    if (as_chars(stored).find_first_not_of('\0', size) == std::string_view::npos) return stored.first(size);
    return corrupt_error("it is corrupt: its padding is not zeros");
  }

  if (!budget.spend(body_size)) return budget.error();
  if (const Result<void> unpacked = decompress(stored, body_size, buffer); !unpacked) return unpacked.error();
  return ByteSpan(buffer);
}

}  // namespace quire::detail
