// The events that systems send each other. They live in the world so that a snapshot can bring them back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "core/id_map.hpp"
#include "core/registry.hpp"
#include "quire/core/error.hpp"

namespace quire::detail {

/// Values of one type, packed, that come in at the back and leave at the front.
class EventQueue {
 public:
  explicit EventQueue(const Component& type) noexcept : type_(&type) {}
  EventQueue(EventQueue&& other) noexcept : type_(other.type_) { swap(other); }
  EventQueue& operator=(EventQueue&& other) noexcept {
    swap(other);
    return *this;
  }
  ~EventQueue();

  [[nodiscard]] std::size_t size() const noexcept { return end_ - first_; }
  [[nodiscard]] std::byte* at(std::size_t index) const noexcept { return data_ + ((first_ + index) * stride()); }

  /// The caller still destroys `values`.
  void move_in(void* values, std::size_t count);
  void drop_front(std::size_t count) noexcept;
  /// Its values from `first` on.
  [[nodiscard]] EventQueue copy(std::size_t first) const;
  void swap(EventQueue& other) noexcept;
  [[nodiscard]] std::size_t bytes() const noexcept { return capacity_ * stride(); }

 private:
  /// Not the component's size, which is 0 for an empty type.
  [[nodiscard]] std::size_t stride() const noexcept { return type_->type->size; }
  void reserve(std::size_t extra);

  const Component* type_;
  std::byte* data_ = nullptr;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::size_t capacity_ = 0;
};

/// The events of one type, and how far each reader has got.
struct EventChannel {
  struct Reader {
    enum class State : std::uint8_t {
      vacant,
      present,
      /// A restore has brought its cursor, which waits until the next tick for the reader to be added.
      awaited,
    };

    State state = State::vacant;
    /// Tells it from the channel's other readers, in this world and in one that is set up alike.
    std::size_t key = 0;
    /// How many it has had of `published`, and then of `sent`.
    std::size_t cursor = 0;
  };

  explicit EventChannel(const Component& event) noexcept : type(&event), published(event), sent(event) {}

  /// Returns its place in `readers`. It starts with the events that have not been published yet.
  [[nodiscard]] std::size_t add_reader(std::string_view name);
  /// Null unless a reader that is present or awaited has that key.
  [[nodiscard]] Reader* find_reader(std::size_t key) noexcept;
  [[nodiscard]] Reader& vacant_reader();
  /// Takes this many off the cursors.
  void rewind_readers(std::size_t count) noexcept;
  /// How many of the published events every reader has had.
  [[nodiscard]] std::size_t read_by_all() const noexcept;
  void publish();
  /// Makes a reader skip all but the last `backlog` published events, and returns how many it lost.
  std::size_t limit(std::size_t reader, std::size_t backlog) noexcept;

  const Component* type;
  EventQueue published;
  EventQueue sent;
  std::vector<Reader> readers;
};

/// A copy of the unread events and the cursors.
using EventState = std::shared_ptr<const std::vector<EventChannel>>;

class EventChannels {
 public:
  /// It keeps its address.
  EventChannel& ensure(const Component& type);
  /// Drops what all have read, and makes what was sent readable.
  void publish();
  /// Drops every event. The readers stay.
  void discard() noexcept;

  /// An error that names the type if an unread event cannot be copied.
  [[nodiscard]] Result<EventState> capture() const;
  /// Readers are matched by their keys. If a copy throws, nothing has changed.
  void restore(const EventState& state);

  [[nodiscard]] std::size_t heap_bytes() const noexcept;

 private:
  IdMap<std::unique_ptr<EventChannel>> by_index_;
  std::vector<EventChannel*> in_order_;
};

}  // namespace quire::detail
