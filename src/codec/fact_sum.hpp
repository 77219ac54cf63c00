// A checksum adds up a hash of each fact about a world: a name, an entity and a value. A sum does not depend on the
// order of its terms, and any part of it can be kept while that part stays as it is.
#pragma once

#include <cstdint>

#include "core/access/links.hpp"
#include "core/types/encoding/encode.hpp"

namespace quire::detail {

/// Each call returns the sum of the hashes of some facts.
class FactHasher {
 public:
  [[nodiscard]] static std::uint64_t of_ids(const Entity* ids, std::uint32_t count) noexcept;
  [[nodiscard]] std::uint64_t of_values(const Component& component, const Entity* ids, const void* values,
                                        std::uint32_t count);
  /// The rows of one chunk of a block. With a null component, their ids.
  [[nodiscard]] std::uint64_t of_chunk(const Component* component, const Block& block, std::uint32_t chunk);
  [[nodiscard]] std::uint64_t of_links(const Component& tag, const LinkView& links, std::uint32_t chunk);
  [[nodiscard]] static std::uint64_t finish(std::uint64_t sum) noexcept;

 private:
  Encoder encoder_;
  Bytes encoded_;
};

}  // namespace quire::detail
