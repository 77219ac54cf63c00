// Which entities one client has, and as of which ticks.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/base/support.hpp"
#include "net/wire/packet.hpp"

namespace quire::detail::replication {

struct KnownEntity {
  /// The tick of its spawn, of its last reliable update, or of the last update that the client has acknowledged.
  Tick tick : 48 = 0;
  /// How long before that the client had it too, or 0.
  Tick earlier_age : 15 = 0;
  /// `tick` is of a reliable packet, which may still be on its way.
  Tick is_promised : 1 = 0;
  /// The first tick of the changes that no packet on its way carries, or 0.
  Tick missing : 48 = 0;
  /// The bytes of its last update, or 0.
  Tick size : 16 = 0;
};

/// Ticks go into a KnownEntity through this.
inline constexpr Tick tick_mask = (Tick{1} << 48) - 1;

/// Its memory follows the entities that the client has.
class KnownEntities {
 public:
  [[nodiscard]] std::uint64_t word(std::uint32_t word) const noexcept {
    return word < words_.size() ? words_[word] : 0;
  }
  [[nodiscard]] bool contains(std::uint32_t index) const noexcept { return (word(index / 64) & bit(index)) != 0; }
  /// For an index that it contains.
  [[nodiscard]] KnownEntity& operator[](std::uint32_t index) const noexcept {
    return (*blocks_[index / 64])[index % 64];
  }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  void insert(std::uint32_t index, Tick now) {
    if (index / 64 >= words_.size()) {
      blocks_.resize((index / 64) + 1);
      words_.resize(blocks_.size());
    }
    if (!blocks_[index / 64]) blocks_[index / 64] = std::make_unique<Block>();
    words_[index / 64] |= bit(index);
    (*this)[index] = {.tick = now & tick_mask, .is_promised = 1};
    ++size_;
  }
  void erase(std::uint32_t index) noexcept {
    words_[index / 64] &= ~bit(index);
    if (words_[index / 64] == 0) blocks_[index / 64].reset();
    --size_;
  }
  /// It contains no index from `limit` up.
  void trim(std::uint32_t limit) {
    if (words_.size() / 2 <= limit / 64) return;
    words_.resize(limit / 64);
    blocks_.resize(limit / 64);
    words_.shrink_to_fit();
    blocks_.shrink_to_fit();
  }

 private:
  using Block = std::array<KnownEntity, 64>;

  std::vector<std::uint64_t> words_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::size_t size_ = 0;
};

}  // namespace quire::detail::replication
