#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/access/events.hpp"
#include "core/base/id_map.hpp"

namespace quire::detail {

class PluginUses;

class EventChannels {
 public:
  explicit EventChannels(PluginUses& plugins) : plugins_(plugins) {}

  /// Finds or makes a channel, which keeps its address.
  EventChannel& ensure(const Component& type);
  [[nodiscard]] EventChannel* find(const Component& type) const noexcept { return by_index_.get(type.index); }
  /// In the order first used.
  [[nodiscard]] const std::vector<EventChannel*>& all() const noexcept { return in_order_; }
  /// Gives up on the awaited readers.
  void stop_waiting() noexcept {
    for (EventChannel* channel : in_order_) {
      if (!channel->awaited.empty()) channel->awaited.clear();
    }
  }
  /// Drops every event. The readers stay.
  void discard() noexcept;
  /// Drops every event of one type. The readers stay.
  void discard(const Component& type) noexcept;

  [[nodiscard]] std::size_t heap_bytes() const noexcept;

  /// Set by hold_events.
  bool held = false;

 private:
  IdMap<std::unique_ptr<EventChannel>> by_index_;
  std::vector<EventChannel*> in_order_;
  PluginUses& plugins_;
};

}  // namespace quire::detail
