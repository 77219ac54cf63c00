#include "save/id_index.hpp"

#include "save/document.hpp"

namespace quire::detail {

Result<IdIndex> IdIndex::of(std::span<const Table> tables) {
  IdIndex index;
  for (const Table& table : tables) {
    for (const Entity id : table.ids) {
      if (!is_valid_id(id)) return Error(ErrorCode::corrupt, text(id.bits(), " is not the id of an entity"));
      const std::uint32_t word = id.index() / 64;
      if (word >= index.used_.size()) index.used_.resize(std::bit_ceil(word + 1));
      if ((index.used_[word] & bit(id.index())) != 0) {
        return Error(ErrorCode::corrupt, text("the entity ", id, " has the same index as another"));
      }
      index.used_[word] |= bit(id.index());
    }
  }
  std::uint32_t count = 0;
  index.used_before_.reserve(index.used_.size());
  for (const std::uint64_t word : index.used_) {
    index.used_before_.push_back(count);
    if (word != 0) count += static_cast<std::uint32_t>(std::popcount(word));
  }
  index.sorted_.resize(count);
  for (const Table& table : tables) {
    for (const Entity id : table.ids) index.sorted_[index.rank(id.index())] = id;
  }
  return index;
}

}  // namespace quire::detail
