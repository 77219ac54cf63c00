#pragma once

#include <cstdint>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "core/base/sparse_array.hpp"
#include "core/base/support.hpp"
#include "quire/core/detail/compiler.hpp"
#include "quire/core/detail/record.hpp"
#include "quire/core/detail/world_view.hpp"

namespace quire::detail {

/// Hands out ids and holds their records.
///
/// The records of the indices from `first` up are a flat window, which grows by doubling. Indices outside it, which
/// only spawn_at reaches, are kept sparsely. The lowest free index is reused first: that keeps the window dense, and
/// makes the ids to come a function of the records alone.
class EntityTable {
 public:
  /// In a free record: the index has no generation left.
  static constexpr std::uint32_t retired = Record::retired;
  /// For each live record that is flagged as rewound, the generation that comes next.
  using Rewound = std::unordered_map<std::uint32_t, std::uint32_t>;

  EntityTable(std::pmr::memory_resource& memory, WorldView& view, const std::uint64_t& version, std::uint32_t first,
              std::uint32_t last);
  EntityTable(const EntityTable&) = delete;
  EntityTable& operator=(const EntityTable&) = delete;
  ~EntityTable();

  /// Null if the entity is dead. Good until the next create or claim.
  [[nodiscard]] Record* find(Entity entity) const noexcept {
    Record* record = at(entity.index());
    return record != nullptr && record->holds(entity) ? record : nullptr;
  }
  /// Null, or a free record, for an index that is not in use.
  [[nodiscard]] Record* at(std::uint32_t index) const noexcept {
    const std::uint32_t slot = index - first_;
    if (slot < window_size_) [[likely]] {
      if (window_ == nullptr) QUIRE_DETAIL_UNREACHABLE();
      return window_ + slot;
    }
    return outside_.find(index);
  }
  /// For a live entity.
  [[nodiscard]] Record& operator[](Entity entity) const noexcept {
    const std::uint32_t slot = entity.index() - first_;
    return slot < window_size_ ? window_[slot] : outside_[entity.index()];
  }

  /// True if create_ready may be called.
  [[nodiscard]] bool ready() const noexcept { return free_[lowest_word_] != 0; }

  Entity create_ready(Location location) noexcept {
    const std::uint64_t word = free_[lowest_word_];
    const std::uint32_t slot = (lowest_word_ * 64) + lowest_bit(word);
    free_[lowest_word_] = word & (word - 1);
    versions_[slot >> chunk_bits] = version_;
    ++size_;
    return occupy(slot, location);
  }

  /// Running out of indices is a failure.
  Entity create(Location location) {
    if (!ready()) find_free_word();
    return create_ready(location);
  }

  /// Whether that many indices are free. Running out of them is a failure, which no file or packet may cause.
  [[nodiscard]] bool has_room(std::size_t count) const noexcept;
  /// Makes sure that `count` more entities can be created without allocating.
  void reserve(std::size_t count);
  /// Creates entities at consecutive locations, after reserve.
  void create_run(Entity* ids, std::uint32_t count, Location first) noexcept;
  /// Takes a free or detached index under the given generation, on page 0.
  void claim(Entity entity);

  [[gnu::always_inline]] void release(Entity entity, Record& record) noexcept {
    const std::uint32_t slot = entity.index() - first_;
    std::uint32_t next = entity.generation() + 1;
    std::uint32_t state = Record::free;
    if ((record.state & (Record::rewound | Record::detached)) != 0) [[unlikely]] {
      if ((record.state & Record::rewound) != 0) next = take_rewound(entity.index());
      if ((record.state & Record::detached) != 0) {
        state = detached_state(entity);
        next += retired;
      }
    }
    record = {state, next};
    --size_;
    touch(entity);
    if (slot < window_size_ && next < retired) [[likely]] {
      mark_free(slot);
    }
  }

  /// Null unless the entity is alive in the window with none of `flags`, and its index has generations left.
  [[nodiscard]] Record* find_plain(Entity entity, std::uint32_t flags) const noexcept {
    const std::uint32_t slot = entity.index() - first_;
    if (slot >= window_size_ || entity.bits() >> 24 >= Entity::max_generation) return nullptr;
    if (window_ == nullptr) QUIRE_DETAIL_UNREACHABLE();
    const std::uint32_t ignored = ((1U << Record::flag_bits) - 1) & ~flags;
    return (window_[slot].state & ~ignored) == entity.generation() << Record::flag_bits ? window_ + slot : nullptr;
  }
  /// As release, for a record that find_plain has given and that is not rewound.
  void release_plain(Entity entity, Record& record) noexcept {
    const std::uint32_t slot = entity.index() - first_;
    record = {Record::free, entity.generation() + 1};
    --size_;
    versions_[slot >> chunk_bits] = version_;
    mark_free(slot);
  }

  /// The generation that spawn gives the index once it is free: `retired` if it has none left.
  [[nodiscard]] std::uint32_t next_generation(std::uint32_t index) const noexcept;
  /// Sets that for a free index. A claim of a lower generation keeps it.
  void set_next_generation(std::uint32_t index, std::uint32_t generation);
  [[nodiscard]] bool is_detached(Entity entity) const noexcept {
    const Record* record = entity.bits() >> 48 == 0 ? at(entity.index()) : nullptr;
    return record != nullptr && (record->state & ~Record::doomed) == detached_state(entity);
  }
  /// Reserves a free index for a detached entity, of a generation below the one to come.
  void claim_detached(Entity entity);
  void free_detached(Entity entity) noexcept {
    const std::uint32_t slot = entity.index() - first_;
    Record& record = (*this)[entity];
    record = {Record::free, record.location - retired};
    touch(entity);
    if (slot < window_size_ && record.is_available()) mark_free(slot);
  }
  /// Marks a detached entity as one that dies when it comes back. It does nothing to any other.
  void doom(Entity entity) noexcept {
    if (is_detached(entity)) flag(entity, (*this)[entity], Record::doomed);
  }
  /// Makes the window reach an index, if a table of `count` entities would grow that far.
  void extend_window(std::uint32_t index, std::size_t count);
  /// Takes the records of a table that has the same memory resource and range. No entity of this one may be alive.
  void adopt(EntityTable& other) noexcept;
  /// How often adopt has been called. An id of one era has nothing to do with the same id of another.
  [[nodiscard]] std::uint64_t era() const noexcept { return era_; }

  /// Notes that the entity's record was written.
  void touch(Entity entity) noexcept {
    const std::uint32_t slot = entity.index() - first_;
    (slot < window_size_ ? versions_[slot >> chunk_bits] : outside_version_) = version_;
  }

  void place(Entity entity, Location location) noexcept {
    (*this)[entity].location = location;
    touch(entity);
  }

  void flag(Entity entity, Record& record, std::uint32_t flags) noexcept {
    if ((record.state & flags) == flags) return;
    record.state |= flags;
    touch(entity);
  }

  /// Calls `visit(index, record)` in rising order for at least every index that was ever used.
  template <class F>
  void for_each(F&& visit) const {
    outside_.for_each([&](std::uint32_t index, const Record& record) {
      if (index < first_) visit(index, record);
    });
    for (std::uint32_t slot = 0; slot < window_size_; ++slot) visit(first_ + slot, window_[slot]);
    outside_.for_each([&](std::uint32_t index, const Record& record) {
      if (index >= first_ + window_size_) visit(index, record);
    });
  }

  // For copying the table, and for putting a copy back. The caller keeps the records and the rows in step.

  /// A window of another size, ready to take the place of the present one.
  class SpareWindow;

  /// One for each chunk of the window.
  [[nodiscard]] const std::uint64_t* versions() const noexcept { return versions_.data(); }
  [[nodiscard]] const SparseArray<Record>& outside() const noexcept { return outside_; }
  [[nodiscard]] std::uint64_t outside_version() const noexcept { return outside_version_; }
  [[nodiscard]] const Rewound& rewound() const noexcept { return rewound_; }
  /// Replaces the records of one chunk of the window.
  void overwrite_chunk(std::uint32_t chunk, const Record* records) noexcept;
  void reserve_outside(std::uint32_t index) { outside_.at(index); }
  /// For an index that reserve_outside has been given: its record and those after it in its block.
  [[nodiscard]] Record* write_outside(std::uint32_t index) noexcept {
    outside_version_ = version_;
    return &outside_[index];
  }
  void set_size(std::size_t size) noexcept { size_ = size; }
  void swap_rewound(Rewound& rewound) noexcept { rewound_.swap(rewound); }

  [[nodiscard]] std::vector<Entity> live() const;
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const Record* window() const noexcept { return window_; }
  [[nodiscard]] std::uint32_t window_size() const noexcept { return window_size_; }
  [[nodiscard]] std::uint32_t first() const noexcept { return first_; }
  [[nodiscard]] std::uint32_t last() const noexcept { return first_ + range_size_ - 1; }
  [[nodiscard]] std::size_t heap_bytes() const noexcept;
  /// Empty if the count and the set of free indices agree with the records.
  [[nodiscard]] std::string check() const;

 private:
  static constexpr std::uint32_t detached_state(Entity entity) noexcept {
    return Record::free | (entity.generation() << Record::flag_bits) | Record::detached;
  }
  Entity occupy(std::uint32_t slot, Location location) noexcept {
    const std::uint32_t generation = window_[slot].location;
    window_[slot] = {generation << Record::flag_bits, location};
    return Entity::from_bits((std::uint64_t{generation} << 24) | (first_ + slot));
  }

  void mark_free(std::uint32_t slot) noexcept {
    free_[slot >> 6] |= bit(slot);
    maybe_free_[slot >> 12] |= bit(slot >> 6);
    lowest_word_ = std::min(lowest_word_, slot >> 6);
  }

  void show_window() noexcept {
    view_.records = window_;
    view_.first_index = first_;
    view_.record_count = window_size_;
  }
  [[nodiscard]] bool advance() noexcept;
  void find_free_word();
  void grow(std::size_t at_least);
  Record& record_to_claim(std::uint32_t index);
  std::uint32_t take_rewound(std::uint32_t index) noexcept;

  Record* window_ = nullptr;
  std::uint32_t window_size_ = 0;
  std::uint32_t first_;
  /// No word of free_ below this one has a bit set.
  std::uint32_t lowest_word_ = 0;
  std::uint32_t range_size_;
  std::size_t size_ = 0;
  std::vector<std::uint64_t> free_{0};
  /// A bit for each word of free_, cleared only when that word is found empty.
  std::vector<std::uint64_t> maybe_free_{0};
  std::vector<std::uint64_t> versions_;
  const std::uint64_t& version_;

  SparseArray<Record> outside_;
  std::uint64_t outside_version_ = 0;
  std::uint64_t era_ = 0;
  Rewound rewound_;
  std::pmr::memory_resource& memory_;
  WorldView& view_;
};

class EntityTable::SpareWindow {
 public:
  SpareWindow(EntityTable& table, std::uint32_t size);
  SpareWindow(const SpareWindow&) = delete;
  SpareWindow& operator=(const SpareWindow&) = delete;
  ~SpareWindow();

  /// Every chunk must be overwritten next.
  void commit() noexcept;

 private:
  EntityTable& table_;
  std::vector<std::uint64_t> free_;
  std::vector<std::uint64_t> maybe_free_;
  std::vector<std::uint64_t> versions_;
  Record* window_ = nullptr;
  std::uint32_t size_;
};

}  // namespace quire::detail
