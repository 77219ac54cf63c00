// The part of a world that get, has and get_mut read inline. The world keeps it current.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "quire/core/component.hpp"
#include "quire/core/detail/compiler.hpp"
#include "quire/core/detail/record.hpp"

namespace quire::detail {

struct ColumnTable;
struct Core;

// A compiler takes an atomic load for a write to everything, and would then read the view afresh in each turn of the
// caller's loop. A volatile one is the same instruction on the processors that GCC and Clang target.
#if defined(__GNUC__) && !defined(__SANITIZE_THREAD__)
#define QUIRE_DETAIL_VOLATILE_LOADS
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#undef QUIRE_DETAIL_VOLATILE_LOADS
#endif
#endif
#endif

/// Reads a word that another thread may be storing through std::atomic_ref.
template <class T>
[[nodiscard, gnu::always_inline]] inline T load_relaxed(const T& word) noexcept {
#ifdef QUIRE_DETAIL_VOLATILE_LOADS
  return *static_cast<const volatile T*>(&word);
#else
  return std::atomic_ref(const_cast<T&>(word)).load(std::memory_order_relaxed);
#endif
}

/// Where one page keeps one component.
struct ColumnEntry {
  static constexpr std::uint32_t vacant = ~std::uint32_t{0};

  /// Takes a row of any page, so that the test of the page needs no branch.
  [[nodiscard]] bool has(Location row) const noexcept {
    return ((mask[(row >> 6) & last_word] >> (row & 63)) & 1) != 0;
  }
  [[nodiscard]] bool is_writable(Location row) const noexcept {
    return ((writable >> (row_of(row) >> chunk_bits)) & 1) != 0;
  }

  std::uint32_t page = vacant;
  /// The page again, if every live row has the component and no device can have newer values.
  std::uint32_t whole_page = vacant;
  std::byte* values = nullptr;
  /// A bit for each live row that has the component. Never null.
  const std::uint64_t* mask = nullptr;
  /// One for each chunk.
  std::uint64_t* versions = nullptr;
  /// One less than the mask's number of words, which is a power of two.
  std::uint32_t last_word = 0;
  /// A bit for each chunk in which a write needs no further note until maintain().
  std::uint16_t writable = 0;
  /// The column's place in its page.
  std::uint16_t column = 0;
};

/// One component's entries, each in the slot that the low bits of its page's id name.
struct ColumnIndex {
  [[nodiscard]] ColumnEntry& slot(std::uint32_t page) const noexcept { return entries[page & slot_mask]; }

  ColumnEntry* entries = nullptr;
  std::uint32_t slot_mask = 0;
  /// Some page has found its slot taken, so one without an entry may still have the component.
  bool incomplete = false;
  /// A device has newer values. Use load_relaxed.
  bool stale = false;
  /// Nothing but its page needs to know when a value comes, goes or is replaced.
  bool plain = false;
  /// Null if no page has ever had the component.
  ColumnTable* table = nullptr;
};

/// 0 until a module has met T as a paged component or a resource, and from then on one above its index. Unlike
/// ComponentId::of, reading it needs no guard. Use load_relaxed.
template <class T>
QUIRE_DETAIL_PER_MODULE constinit inline std::uint32_t column_key = 0;

/// What column_key holds for a component: 0 if it is pooled or stands for links.
[[nodiscard]] std::uint32_t key_of(ComponentId component) noexcept;

/// ComponentId::of, for the slow path of a call whose fast path goes by column_key.
template <class T>
[[gnu::noinline]] ComponentId keyed_id() {
  const ComponentId id = ComponentId::of<T>();
  if (load_relaxed(column_key<T>) == 0) std::atomic_ref(column_key<T>).store(key_of(id), std::memory_order_relaxed);
  return id;
}

/// The value of T in a row of an array.
template <class T>
[[nodiscard]] T* value_at(std::byte* values, Location row) noexcept {
  T* value = reinterpret_cast<T*>(values) + (is_tag<std::remove_const_t<T>> ? 0 : row_of(row));
  if (value == nullptr) QUIRE_DETAIL_UNREACHABLE();
  return value;
}

// What the slow paths of get and has change, a caller cannot see, and saying so keeps its loops tight. Clang would
// also take it to mean that they cannot throw.
#if defined(__GNUC__) && !defined(__clang__)
#define QUIRE_DETAIL_SLOW_PATH gnu::pure, gnu::cold
#else
#define QUIRE_DETAIL_SLOW_PATH
#endif
[[QUIRE_DETAIL_SLOW_PATH]] const void* ask_for_value(const Core* core, Entity entity, ComponentId (*id)());
[[QUIRE_DETAIL_SLOW_PATH]] bool ask_whether_alive(const Core* core, Entity entity) noexcept;
[[QUIRE_DETAIL_SLOW_PATH]] bool ask_whether_has(const Core* core, Entity entity, ComponentId (*id)());

/// What the short cut of a removal has come to.
enum class Removal : std::uint8_t { absent, done, not_short };

/// Each search takes `ask`, which has the library answer what the view cannot.
struct WorldView {
  template <class F>
  [[nodiscard, gnu::always_inline]] bool has(Entity entity, std::uint32_t key, F ask) const {
    if (key >= column_count) [[unlikely]] {
      return ask();
    }
    const Search search(*this, entity, columns[key]);
    if (!search.is_alive() || search.index.incomplete) [[unlikely]] {
      return ask();
    }
    // Whether an entity has a component is often a coin toss, so this has no branch.
    const ColumnEntry& entry = search.entry();
    return (static_cast<int>(entry.page == page_of(search.row())) & static_cast<int>(entry.has(search.row()))) != 0;
  }

  template <class T, class F>
  [[nodiscard, gnu::always_inline]] const T* get(Entity entity, std::uint32_t key, F ask) const {
    if (const Search search(*this, entity, index(key)); search.is_alive()) [[likely]] {
      const ColumnEntry& entry = search.entry();
      if (entry.whole_page == page_of(search.row())) [[likely]] {
        return value_at<const T>(entry.values, search.row());
      }
      if (!search.index.incomplete && !load_relaxed(search.index.stale))
        return search.is_in(entry) ? value_at<const T>(entry.values, search.row()) : nullptr;
    }
    return static_cast<const T*>(ask());
  }

  /// An entity's value, if it may be written with no note. Otherwise null.
  template <class T>
  [[nodiscard, gnu::always_inline]] T* writable(Entity entity, std::uint32_t key) const noexcept {
    const Search search(*this, entity, index(key));
    if (!search.is_alive()) return nullptr;
    const ColumnEntry& entry = search.entry();
    const Location row = search.row();
    if (entry.whole_page != page_of(row)) [[unlikely]] {
      if (!search.is_in(entry) || load_relaxed(search.index.stale)) return nullptr;
    }
    const bool is_noted = entry.is_writable(row) && slow_writes.load(std::memory_order_relaxed) == 0;
    return is_noted ? value_at<T>(entry.values, row) : nullptr;
  }

  /// An entity's value, counted as written, if a set need only overwrite it. Otherwise null.
  template <class T>
  [[nodiscard, gnu::always_inline]] T* settable(Entity entity, std::uint32_t key) const noexcept {
    const Search search(*this, entity, index(key));
    if (!search.is_alive()) return nullptr;
    const ColumnEntry& entry = search.entry();
    const Location row = search.row();
    if (entry.whole_page != page_of(row) || !search.index.plain || depth() != 0) return nullptr;
    entry.versions[row_of(row) >> chunk_bits] = *version;
    return value_at<T>(entry.values, row);
  }

  /// For a key that the world has never met, the first, which is incomplete and has no table.
  [[nodiscard]] const ColumnIndex& index(std::uint32_t key) const noexcept {
    return columns[key < column_count ? key : 0];
  }
  /// Not zero while the world is busy.
  [[nodiscard]] std::uint32_t depth() const noexcept {
    return home_depth.load(std::memory_order_relaxed) + shared_depth.load(std::memory_order_relaxed);
  }

  /// The records of the indices from `first_index` on. The library has the others.
  const Record* records = nullptr;
  std::uint32_t first_index = 0;
  std::uint32_t record_count = 0;
  /// By column_key. Never empty.
  const ColumnIndex* columns = &no_columns;
  std::uint32_t column_count = 1;
  /// By column_key, null for one that is not set. The first is always null.
  void* const* resources = nullptr;
  std::uint32_t resource_count = 0;
  /// Not zero while get_mut must ask the library: commands are queued, or a par_each is running.
  std::atomic<std::uint32_t> slow_writes{0};
  /// The two parts of the Queue's depth.
  std::atomic<std::uint32_t> home_depth{0};
  std::atomic<std::uint32_t> shared_depth{0};
  /// What chunks are stamped with.
  const std::uint64_t* version = nullptr;

 private:
  static constexpr ColumnIndex no_columns{.incomplete = true};

  /// Reads all that does not depend on the entity before any test, which lets a loop read that once.
  struct Search {
    [[gnu::always_inline]] Search(const WorldView& view, Entity sought, const ColumnIndex& of_component) noexcept
        : index(of_component),
          entries(index.entries),
          slot_mask(index.slot_mask),
          records(view.records),
          record_count(view.record_count),
          slot(sought.index() - view.first_index),
          entity(sought) {}

    /// False also for one whose record only the library has. The calls below need it to be true.
    [[nodiscard]] bool is_alive() const noexcept { return slot < record_count && records[slot].holds(entity); }
    [[nodiscard]] Location row() const noexcept { return records[slot].location; }
    [[nodiscard]] const ColumnEntry& entry() const noexcept { return entries[page_of(row()) & slot_mask]; }
    [[nodiscard]] bool is_in(const ColumnEntry& found) const noexcept {
      return found.page == page_of(row()) && found.has(row());
    }

    const ColumnIndex& index;
    const ColumnEntry* entries;
    std::uint32_t slot_mask;
    const Record* records;
    std::uint32_t record_count;
    std::uint32_t slot;
    Entity entity;
  };
};

/// The view of a world that was moved from or is gone. It sends every search to the library.
extern constinit const WorldView empty_view;

/// What all the references to one world share.
struct Anchor {
  /// Null once the world is gone.
  Core* core = nullptr;
  const WorldView* view = &empty_view;
};

}  // namespace quire::detail
