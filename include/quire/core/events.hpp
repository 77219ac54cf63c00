#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "quire/core/detail/lanes.hpp"

namespace quire {

/// A double buffer of events: what is sent becomes readable at the next swap, and is dropped at the one after.
/// Sending is safe while reading, and inside par_each. Once both buffers have grown, it allocates nothing.
template <class T>
class Events {
  static_assert(!std::is_same_v<T, bool>, "quire: wrap a bool in a struct to send it as an event");

 public:
  void send(const T& event) { sent_.push(event); }
  void send(T&& event) { sent_.push(std::move(event)); }

  /// Drops the readable events, and publishes those sent since the last swap.
  void swap() noexcept {
    readable_.clear();
    readable_.swap(sent_.values);
  }

  /// The events that the last swap published, in the order sent. Good until the next swap or clear.
  [[nodiscard]] std::span<const T> read() const noexcept { return readable_; }
  /// How many events wait for the next swap.
  [[nodiscard]] std::size_t pending() const noexcept { return sent_.values.size(); }

  void clear() noexcept {
    sent_.values.clear();
    readable_.clear();
  }

 private:
  detail::Outbox<T> sent_;
  std::vector<T> readable_;
};

}  // namespace quire
