// Capture: the events that systems send each other. They live in the world so that a snapshot can bring them back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/registry/process.hpp"
#include "quire/core/detail/event_queue.hpp"

namespace quire::detail {

class SystemRole;
struct ConfirmedEvents;

/// The events of one type, and how far each reader has got.
struct EventChannel {
  struct Reader {
    [[nodiscard]] bool simulates() const;

    std::string name{};
    /// 0 in a vacant slot.
    std::uint64_t serial = 0;
    /// Null outside any system.
    const SystemRole* system = nullptr;
    /// How many it has had of `published`, and then of `sent`.
    std::size_t cursor = 0;
  };
  /// The cursors, by name, that a restore or a load has brought for readers which are not there.
  using Awaited = std::multimap<std::string, std::size_t, std::less<>>;

  explicit EventChannel(const Component& event) noexcept;
  ~EventChannel();

  /// Returns the reader's index in `readers`. Unless it is awaited, it starts with the events that have not been
  /// published yet.
  [[nodiscard]] std::size_t add_reader(std::string_view name, const SystemRole* system);
  void remove_reader(std::size_t reader) noexcept;
  /// How many of the published events every reader has had.
  [[nodiscard]] std::size_t read_by_all() const noexcept;
  void publish();
  /// Drops every event. The readers stay.
  void discard() noexcept;
  /// Makes a reader skip all but the last `backlog` published events, and returns how many it lost.
  std::size_t limit(std::size_t reader, std::size_t backlog) noexcept;

  const Component* type;
  /// Tells it from the same type's channel in another world.
  std::uint64_t serial = next_serial();
  EventQueue published;
  EventQueue sent;
  /// How many events came before the first of `published`.
  std::uint64_t finished = 0;
  std::vector<Reader> readers;
  /// Has room for every reader, so that removing one cannot fail.
  std::vector<std::size_t> vacant;
  Awaited awaited;
  /// Null until the type has a Confirmed reader.
  std::unique_ptr<ConfirmedEvents> confirmed;
};

/// Copies of a channel's events for its Confirmed readers. No restore rewinds them.
struct ConfirmedEvents {
  /// How many of the first `waiting` a tick has sent.
  struct Tick {
    std::uint64_t tick;
    std::size_t count;
  };

  explicit ConfirmedEvents(const EventChannel& source) noexcept
      : channel(*source.type), waiting(*source.type), copied(source.finished + source.published.size()) {}

  /// Appends to `waiting` what has been sent since the last call.
  void copy_from(const EventChannel& source);
  /// Makes the first `count` that wait readable.
  void release(std::size_t count);

  EventChannel channel;
  EventQueue waiting;
  std::vector<Tick> ticks;
  /// The number of the source's first event that has not been copied.
  std::uint64_t copied;
};

/// One channel, without the events that every reader has had.
struct EventImage {
  struct Cursor {
    std::string name;
    /// 0 for one that is from a file or awaited.
    std::uint64_t serial = 0;
    bool simulates = true;
    std::size_t cursor = 0;
  };

  explicit EventImage(const Component& event) noexcept : type(&event), published(event), sent(event) {}
  [[nodiscard]] EventImage copy() const;

  const Component* type;
  /// The channel's own, or 0 for one from a file.
  std::uint64_t serial = 0;
  std::uint64_t finished = 0;
  EventQueue published;
  EventQueue sent;
  /// In the order in which the readers were added. Empty if there are no events.
  std::vector<Cursor> cursors;
};

/// The cursors of a channel's readers, counted from its event number `first`.
[[nodiscard]] std::vector<EventImage::Cursor> cursors_of(const EventChannel& channel, std::size_t first);

/// Finds or makes the world's channel for a type. It keeps its address.
EventChannel& event_channel(Core& core, const Component& type);
/// Null if the world has none.
[[nodiscard]] const EventChannel* find_event_channel(const Core& core, const Component& type) noexcept;
/// The world's channels, in the order first used.
[[nodiscard]] const std::vector<EventChannel*>& event_channels(const Core& core) noexcept;
/// Drops the events that all have read, and makes those that were sent readable.
void publish_events(Core& core);

/// Finds or makes the channel of a type's Confirmed readers. It keeps its address.
EventChannel& confirmed_channel(Core& core, const Component& type);
/// While this is on, Confirmed readers get only what confirm_events lets through.
void hold_events(Core& core, bool held) noexcept;
/// Says that the events which were sent since the last call are of this tick.
void end_events_of_tick(Core& core, std::uint64_t tick);
/// Gives Confirmed readers the events up to a tick.
void confirm_events(Core& core, std::uint64_t tick);
/// Drops the events that are held, but for those up to a tick.
void retract_events_after(Core& core, std::uint64_t tick) noexcept;

}  // namespace quire::detail
