// What a system may take, beside queries, watches, lookups, commands and the world.
#pragma once

#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>

#include "quire/schedule/detail/system_setup.hpp"

namespace quire {
namespace detail {

/// The schedule holds the address of each parameter.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
};

/// Stands for a type that could not be a component.
template <class T>
struct Captured {};

template <class T>
ComponentId id_of_state() {
  using Type = std::remove_cvref_t<T>;
  if constexpr (std::is_move_constructible_v<Type> && !std::is_array_v<Type>) {
    return ComponentId::of<Type>();
  } else {
    return ComponentId::of<Captured<Type>>();
  }
}

/// A value that a parameter owns, and that starts as `T{}`.
template <class T>
class OwnValue : Pinned {
 public:
  T& operator*() noexcept { return value_; }
  const T& operator*() const noexcept { return value_; }
  T* operator->() noexcept { return std::addressof(value_); }
  const T* operator->() const noexcept { return std::addressof(value_); }

 private:
  T value_ = T();
};

}  // namespace detail

/// A resource of the world: `Res<const T>` reads it, and `Res<T>` writes it too. Using one that is not set is a
/// failure.
template <class T>
class Res : detail::Pinned {
 public:
  explicit Res(const detail::SystemSetup& setup) : slot_{.id = ComponentId::of<T>(), .writes = !std::is_const_v<T>} {
    setup.attach(slot_);
  }

  /// Null if the world has none.
  [[nodiscard]] T* get() const { return static_cast<T*>(slot_.value != nullptr ? slot_.value : slot_.find()); }
  explicit operator bool() const { return get() != nullptr; }
  T* operator->() const { return static_cast<T*>(slot_.value != nullptr ? slot_.value : slot_.require()); }
  T& operator*() const { return *operator->(); }

 private:
  detail::ResourceSlot slot_;
};

/// A value that one system keeps from run to run, starting as `T{}`, and reached by `*` and `->`. Snapshots and files
/// hold that of a simulating system, and refuse by name if they cannot.
template <class T>
class Local : public detail::OwnValue<T> {
 public:
  explicit Local(const detail::SystemSetup& setup) {
    if constexpr (std::is_const_v<T> || detail::is_tag<T>) {
      static_cast<void>(setup);
    } else if constexpr (detail::is_field_type<T>()) {
      setup.attach(detail::LocalSlot{this->operator->(), &type_of<T>(), detail::id_of_state<T>()});
    } else {
      setup.attach(detail::LocalSlot{this->operator->(), &detail::opaque_type<T>, detail::id_of_state<T>()});
    }
  }
};

/// A buffer of one system's own that carries nothing from run to run, so snapshots and files leave it out. It starts as
/// `T{}`, is reached by `*` and `->`, and keeps its memory. If T has a `clear()`, that is called before each run.
template <class T>
class Scratch : public detail::OwnValue<T> {
 public:
  explicit Scratch(const detail::SystemSetup& /*setup*/) {}

  /// For the library's own use.
  void begin_run() {
    if constexpr (requires(T& value) { value.clear(); }) (**this).clear();
  }
};

/// Reads the links of relation R, as World's calls of the same names do. It conflicts with no other system.
template <class R>
class Relations : detail::Pinned {
 public:
  explicit Relations(const detail::SystemSetup& setup) : world_(setup.world_ref()) {}

  [[nodiscard]] Entity target(Entity source) const { return world().template target<R>(source); }
  [[nodiscard]] Links targets(Entity source) const { return world().template targets<R>(source); }
  [[nodiscard]] Links sources(Entity target) const { return world().template sources<R>(target); }
  [[nodiscard]] bool related(Entity source, Entity target) const { return world().template related<R>(source, target); }

 private:
  [[nodiscard]] const World& world() const { return detail::world_of(world_); }

  const detail::WorldRef& world_;
};

/// Sends events, which become readable at the next tick or step. It may be used inside par_each.
template <class T>
class EventWriter : detail::Pinned {
  static_assert(!std::is_same_v<T, bool>, "quire: wrap a bool in a struct to send it as an event");

 public:
  explicit EventWriter(const detail::SystemSetup& setup) : outbox_(setup.add_outbox(ComponentId::of<T>())) {}

  void send(const T& event) { outbox_.for_one_more().template emplace<T>(event); }
  void send(T&& event) { outbox_.for_one_more().template emplace<T>(std::move(event)); }

 private:
  detail::EventOutbox& outbox_;
};

/// The default for an EventReader: it gets an event from the tick or step after the one that sent it.
struct NextTick {};
/// Makes an EventReader get what earlier systems have sent in this tick too.
struct SameTick {};
/// Makes an EventReader get each event once, when the tick that sent it can no longer be rolled back. It is for sounds
/// and scores on the screen. No restore rewinds it, and with no rollback session it reads as NextTick does.
struct Confirmed {};

/// The events that an `EventReader<T, SameTick>` returns, which lie in two arrays.
template <class T>
class EventRange {
 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = const T*;
    using reference = const T&;

    Iterator() = default;
    Iterator(const EventRange& range, std::size_t index) noexcept
        : first_(range.first_), second_(range.second_.data()), index_(index) {}

    const T& operator*() const noexcept {
      return index_ < first_.size() ? first_[index_] : second_[index_ - first_.size()];
    }
    const T* operator->() const noexcept { return std::addressof(**this); }
    Iterator& operator++() noexcept {
      ++index_;
      return *this;
    }
    Iterator operator++(int) noexcept { return std::exchange(*this, ++Iterator(*this)); }
    bool operator==(const Iterator& other) const noexcept { return index_ == other.index_; }

   private:
    std::span<const T> first_;
    const T* second_ = nullptr;
    std::size_t index_ = 0;
  };

  using value_type = T;
  using iterator = Iterator;
  using const_iterator = Iterator;

  EventRange(std::span<const T> first, std::span<const T> second) noexcept : first_(first), second_(second) {}

  [[nodiscard]] Iterator begin() const noexcept { return {*this, 0}; }
  [[nodiscard]] Iterator end() const noexcept { return {*this, size()}; }
  [[nodiscard]] std::size_t size() const noexcept { return first_.size() + second_.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  const T& operator[](std::size_t index) const noexcept { return *Iterator(*this, index); }

 private:
  std::span<const T> first_;
  std::span<const T> second_;
};

/// Gets each event of one type once, in the order sent. An event is kept until every reader has had it.
template <class T, class When = NextTick>
class EventReader : detail::Pinned {
  static constexpr bool same_tick = std::is_same_v<When, SameTick>;
  static constexpr bool confirmed = std::is_same_v<When, Confirmed>;
  static_assert(same_tick || confirmed || std::is_same_v<When, NextTick>,
                "quire: write EventReader<T>, EventReader<T, SameTick> or EventReader<T, Confirmed>");

 public:
  explicit EventReader(const detail::SystemSetup& setup) { setup.attach(ComponentId::of<T>(), cursor_); }

  /// The events that this reader has not had yet: a std::span, or for SameTick an EventRange. They count as read at
  /// once, and are good until the system returns or calls the schedule's step or send.
  auto read() {
    const std::span<const T> published = typed(cursor_.take_published());
    if constexpr (same_tick) {
      return EventRange<T>(published, typed(cursor_.take_sent()));
    } else {
      return published;
    }
  }

  /// How many the next read would return.
  [[nodiscard]] std::size_t size() const noexcept { return cursor_.unread(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

 private:
  static std::span<const T> typed(UntypedEvents events) noexcept {
    return {static_cast<const T*>(events.data), events.size};
  }

  detail::EventCursor cursor_{.same_tick = same_tick, .confirmed = confirmed};
};

}  // namespace quire
