// The whole values of one entity, in a spawn or a write: a run of entries, by rising kind.
#pragma once

#include <span>
#include <vector>

#include "net/wire/catalog.hpp"
#include "net/wire/value_codec.hpp"

namespace quire::detail::replication {

/// The resources travel as the values of an entity with this index, which no real one has.
inline constexpr std::uint32_t resource_index = 0;

struct ValueEntry {
  const Kind* kind = nullptr;
  /// The server's number for the kind.
  std::uint32_t number = 0;
  bool removed = false;
  ByteSpan bytes;
};

/// Appends one run.
class EntryWriter {
 public:
  explicit EntryWriter(Bytes& out) noexcept : out_(out) {}

  void put(std::uint32_t kind, bool removed, ByteSpan bytes) {
    if (last_ != none) out_[last_] |= std::byte{1};
    last_ = out_.size();
    put_varint(out_, std::uint64_t{kind} << 2 | (removed ? 2U : 0U));
    if (!removed) put_bytes(out_, bytes);
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  Bytes& out_;
  std::size_t last_ = none;
};

/// Checks that an entity with this index may have the entry, and that its bytes are one value.
Result<void> check_entry(const ValueEntry& entry, std::uint32_t index, ValueCodec& codec);
/// Checks one run for the entity at `index`, values and all, and appends it to `entries`.
Result<void> read_entries(ByteReader& in, std::uint32_t index, std::span<const Kind* const> kinds, ValueCodec& codec,
                          std::vector<ValueEntry>& entries);

}  // namespace quire::detail::replication
