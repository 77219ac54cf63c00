// How a system's parameters tell the schedule what they use.
#pragma once

#include <cstddef>
#include <span>

#include "quire/core/commands.hpp"
#include "quire/core/detail/event_queue.hpp"
#include "quire/core/detail/local_slot.hpp"
#include "quire/core/world.hpp"

namespace quire {

/// Events of one type, packed, in the order sent.
struct UntypedEvents {
  const void* data = nullptr;
  std::size_t size = 0;
  /// The bytes from one event to the next.
  std::size_t stride = 0;

  [[nodiscard]] const void* operator[](std::size_t index) const noexcept {
    return static_cast<const std::byte*>(data) + (index * stride);
  }
};

namespace detail {

class WorldRef;
struct EventChannel;
struct System;

/// The untyped half of Res.
struct ResourceSlot {
  /// Set before each run of a system that shares the world.
  void* value = nullptr;
  ComponentId id;
  bool writes = false;
  const System* system = nullptr;

  /// Null if the world has none.
  [[nodiscard]] void* find() const;
  /// A failure if the world has none.
  [[nodiscard]] void* require() const;
};

/// The untyped half of EventReader.
struct EventCursor {
  EventChannel* channel = nullptr;
  std::size_t reader = 0;
  bool same_tick = false;
  bool confirmed = false;

  /// SystemBuilder::receives has declared it, so a SystemContext may read it.
  bool untyped = false;

  /// The unread events that were published. They count as read at once.
  [[nodiscard]] UntypedEvents take_published() const;
  /// The unread events of this tick, which count as read at once. Call take_published first.
  [[nodiscard]] UntypedEvents take_sent() const;
  [[nodiscard]] std::size_t unread() const noexcept;
};

class SystemSetup {
 public:
  explicit SystemSetup(System& system) noexcept : system_(&system) {}

  [[nodiscard]] World& world() const;
  /// Good for the life of the system, and follows the world when it moves. Null once the world is gone.
  [[nodiscard]] const WorldRef& world_ref() const noexcept;
  [[nodiscard]] const char* name() const noexcept;
  [[nodiscard]] System& system() const noexcept { return *system_; }

  void use_query(std::span<const Term> terms) const;
  /// The component on any entity, and with `resource` the resource too.
  void use_values(ComponentId id, bool writes, bool resource) const;
  void use_world() const;

  // The system keeps pointers to these.
  void attach(Commands& commands) const;
  void attach(ResourceSlot& slot) const;
  void attach(const LocalSlot& slot) const;
  void attach(const QueryHandle& query) const;
  void attach(const UntypedWatch& watch) const;
  void attach(ComponentId event, EventCursor& cursor) const;

  /// A new outbox, which the system owns.
  [[nodiscard]] EventOutbox& add_outbox(ComponentId event) const;

  /// The descriptor that Schedule::add was given. A failure if there was none.
  [[nodiscard]] const AccessDescriptor& descriptor() const;

 private:
  System* system_;
};

[[nodiscard]] World& world_of(const WorldRef& world_ref);

}  // namespace detail
}  // namespace quire
