#include "codec/fact_sum.hpp"

#include <xxhash.h>

#include <array>
#include <bit>
#include <type_traits>

namespace quire::detail {
namespace {

std::uint64_t hash_of_name(const Component& component) noexcept {
  return XXH3_64bits(component.name.data(), component.name.size());
}

[[gnu::always_inline]] inline std::uint64_t hash_of_fact(std::uint64_t name, Entity entity, const void* value,
                                                         std::size_t size) noexcept {
  const std::uint64_t id = entity.bits();
  return XXH3_64bits_withSeed(value, size, XXH3_64bits_withSeed(&id, sizeof(id), name));
}

/// With a size that is a constant, the hash is a few instructions with no branch.
template <class Size>
[[gnu::flatten]] std::uint64_t sum_of_rows(std::uint64_t name, const Entity* ids, const std::byte* values, Size size,
                                           std::uint32_t count) noexcept {
  std::uint64_t sum = 0;
  for (std::uint32_t row = 0; row < count; ++row) sum += hash_of_fact(name, ids[row], values + (row * size), size);
  return sum;
}

template <std::size_t Size>
using SizeOf = std::integral_constant<std::size_t, Size>;

}  // namespace

std::uint64_t FactHasher::of_ids(const Entity* ids, std::uint32_t count) noexcept {
  return sum_of_rows(0, ids, nullptr, SizeOf<0>(), count);
}

std::uint64_t FactHasher::of_values(const Component& component, const Entity* ids, const void* values,
                                    std::uint32_t count) {
  const std::uint64_t name = hash_of_name(component);
  const auto* bytes = static_cast<const std::byte*>(values);
  if (component.size == 0 || encoder_.is_plain(*component.type)) {
    switch (component.size) {
      case 4:
        return sum_of_rows(name, ids, bytes, SizeOf<4>(), count);
      case 8:
        return sum_of_rows(name, ids, bytes, SizeOf<8>(), count);
      case 12:
        return sum_of_rows(name, ids, bytes, SizeOf<12>(), count);
      case 16:
        return sum_of_rows(name, ids, bytes, SizeOf<16>(), count);
      default:
        return sum_of_rows(name, ids, bytes, component.size, count);
    }
  }
  std::uint64_t sum = 0;
  for (std::uint32_t row = 0; row < count; ++row) {
    encoded_.clear();
    encoder_.encode(*component.type, bytes + (row * component.size), 1, encoded_);
    sum += hash_of_fact(name, ids[row], encoded_.data(), encoded_.size());
  }
  return sum;
}

std::uint64_t FactHasher::of_chunk(const Component* component, const Block& block, std::uint32_t chunk) {
  const std::uint32_t start = chunk * chunk_rows;
  const Block part{.used = std::min(block.used - start, chunk_rows),
                   .present = block.present != nullptr ? block.present + (start / 64) : nullptr};
  std::uint64_t sum = 0;
  part.for_each_run([&](std::uint32_t first, std::uint32_t count) {
    const std::uint32_t row = start + first;
    sum += component != nullptr ? of_values(*component, block.ids + row, block.values + (row * component->size), count)
                                : of_ids(block.ids + row, count);
  });
  return sum;
}

std::uint64_t FactHasher::of_links(const Component& tag, const LinkView& links, std::uint32_t chunk) {
  const std::uint64_t name = hash_of_name(tag);
  std::uint64_t sum = 0;
  links.for_each_link_in(chunk, [&](LinkEnds link, const void* value) {
    const auto target = std::bit_cast<std::array<std::byte, sizeof(std::uint64_t)>>(link.target.bits());
    encoded_.assign(target.begin(), target.end());
    if (tag.size != 0) encoder_.encode(*tag.type, value, 1, encoded_);
    sum += hash_of_fact(name, link.source, encoded_.data(), encoded_.size());
  });
  return sum;
}

std::uint64_t FactHasher::finish(std::uint64_t sum) noexcept { return XXH3_64bits(&sum, sizeof(sum)); }

}  // namespace quire::detail
