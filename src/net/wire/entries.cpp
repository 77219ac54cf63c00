#include "net/wire/entries.hpp"

#include "net/wire/link_list.hpp"

namespace quire::detail::replication {
namespace {

Result<void> check_links(ByteReader& in, const Kind& kind, ValueCodec& codec) {
  Result<void> checked;
  read_links(in, kind, [&](const WireLink& link) {
    if (!checked || !kind.has_link_values()) return;
    ByteReader value(link.value);
    if (const Result<ByteSpan> read = codec.check(*kind.component->relation, value); !read) {
      checked = read.error();
    } else if (!value.at_end()) {
      checked = malformed("bytes follow the value of a link");
    }
  });
  return checked;
}

Result<ByteSpan> read_value(ByteReader& in, const Kind& kind, ValueCodec& codec) {
  const ByteSpan start = in.rest();
  if (kind.component == nullptr) {
    in.take(sizeof(Receipt));
  } else if (kind.number == identity_kind) {
    in.take(sizeof(NetworkId) + sizeof(ClientId));
  } else if (kind.is_links()) {
    if (const Result<void> checked = check_links(in, kind, codec); !checked) return checked.error();
  } else {
    return codec.check(*kind.component, in);
  }
  if (in.failed()) return malformed("it ends inside a value");
  return in.since(start);
}

Result<void> check_place(const ValueEntry& entry, std::uint32_t index) {
  const Kind& kind = *entry.kind;
  const bool is_defined = entry.number >= first_defined_kind;
  const bool fits = index == resource_index ? is_defined && !kind.is_links() && !kind.component->attributes.entity_only
                    : is_defined            ? !kind.component->attributes.resource_only
                                            : !entry.removed;
  return fits ? Result<void>() : malformed("kind ", entry.number, " is out of place at index ", index);
}

}  // namespace

Result<void> check_entry(const ValueEntry& entry, std::uint32_t index, ValueCodec& codec) {
  if (Result<void> fits = check_place(entry, index); !fits || entry.removed) return fits;
  ByteReader in(entry.bytes);
  if (const Result<ByteSpan> read = read_value(in, *entry.kind, codec); !read) return read.error();
  return in.at_end() ? Result<void>() : malformed("bytes follow a value");
}

Result<void> read_entries(ByteReader& in, std::uint32_t index, std::span<const Kind* const> kinds, ValueCodec& codec,
                          std::vector<ValueEntry>& entries) {
  for (std::uint64_t lowest = 0;;) {
    const std::uint64_t tag = in.varint();
    const std::uint64_t number = tag >> 2;
    if (in.failed()) return malformed("it ends inside an entity's values");
    if (number < lowest || number >= kinds.size()) return malformed("kind ", number, " is unknown or out of order");
    lowest = number + 1;
    ValueEntry entry{kinds[number], static_cast<std::uint32_t>(number), (tag & 2) != 0, {}};
    if (Result<void> fits = check_place(entry, index); !fits) return fits;
    if (!entry.removed) {
      const Result<ByteSpan> bytes = read_value(in, *entry.kind, codec);
      if (!bytes) return bytes.error();
      entry.bytes = *bytes;
    }
    entries.push_back(entry);
    if ((tag & 1) == 0) return {};
  }
}

}  // namespace quire::detail::replication
