#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace quire::detail {

/// A hash map from small integers, which are mostly consecutive and so are their own hash. Nothing is ever erased.
template <class Value>
class IdMap {
 public:
  [[nodiscard]] const Value* find(std::uint32_t key) const noexcept {
    if (size_ == 0) return nullptr;
    for (std::uint32_t at = key & mask_;; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      if (slot.key == key) [[likely]] {
        return &slot.value;
      }
      if (slot.key == vacant) return nullptr;
    }
  }
  [[nodiscard]] Value* find(std::uint32_t key) noexcept { return const_cast<Value*>(std::as_const(*this).find(key)); }

  /// For a map of smart pointers: the object, or null.
  [[nodiscard]] auto* get(std::uint32_t key) const noexcept {
    const Value* value = find(key);
    return value != nullptr ? value->get() : nullptr;
  }

  /// Inserts a default value if the key is new, which moves the other values.
  Value& operator[](std::uint32_t key) {
    if (Value* value = find(key)) return *value;
    if (2 * (std::size_t{size_} + 1) > slots_.size()) grow();
    ++size_;
    return claim(key).value;
  }

  /// Calls `visit(key, value)` in no particular order.
  template <class F>
  void for_each(F&& visit) const {
    for (const Slot& slot : slots_) {
      if (slot.key != vacant) visit(slot.key, slot.value);
    }
  }

  void clear() noexcept { *this = {}; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::size_t bytes() const noexcept { return slots_.capacity() * sizeof(Slot); }

 private:
  static constexpr std::uint32_t vacant = ~std::uint32_t{0};

  struct Slot {
    std::uint32_t key = vacant;
    Value value{};
  };

  Slot& claim(std::uint32_t key) noexcept {
    std::uint32_t at = key & mask_;
    while (slots_[at].key != vacant) at = (at + 1) & mask_;
    slots_[at].key = key;
    return slots_[at];
  }

  void grow() {
    std::vector<Slot> old(slots_.empty() ? 4 : 2 * slots_.size());
    old.swap(slots_);
    mask_ = static_cast<std::uint32_t>(slots_.size() - 1);
    for (Slot& slot : old) {
      if (slot.key != vacant) claim(slot.key).value = std::move(slot.value);
    }
  }

  std::vector<Slot> slots_;
  std::uint32_t mask_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace quire::detail
