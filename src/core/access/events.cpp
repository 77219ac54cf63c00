#include "core/access/events.hpp"

#include "core/types/values.hpp"
#include "core/world/core.hpp"

namespace quire::detail {

EventChannel& event_channel(Core& core, const Component& type) { return core.events.ensure(type); }
const EventChannel* find_event_channel(const Core& core, const Component& type) noexcept {
  return core.events.find(type);
}
const std::vector<EventChannel*>& event_channels(const Core& core) noexcept { return core.events.all(); }

void publish_events(Core& core) {
  for (EventChannel* channel : core.events.all()) {
    if (ConfirmedEvents* confirmed = channel->confirmed.get()) {
      confirmed->copy_from(*channel);
      if (!core.events.held) {
        confirmed->release(confirmed->waiting.size());
        confirmed->ticks.clear();
      }
    }
    channel->publish();
  }
}

EventChannel& confirmed_channel(Core& core, const Component& type) {
  if (!is_copyable(type)) fail(text("a Confirmed reader gets copies of its events, but ", why_not_copyable(type)));
  EventChannel& source = core.events.ensure(type);
  if (!source.confirmed) source.confirmed = std::make_unique<ConfirmedEvents>(source);
  return source.confirmed->channel;
}

void hold_events(Core& core, bool held) noexcept { core.events.held = held; }

namespace {

template <class F>
void for_each_confirmed(Core& core, F&& visit) {
  for (EventChannel* channel : core.events.all()) {
    if (channel->confirmed) visit(*channel, *channel->confirmed);
  }
}

/// The first of the ticks that is above `tick`, and how many events those before it have sent.
auto split_after(ConfirmedEvents& events, std::uint64_t tick) noexcept {
  std::size_t count = 0;
  auto end = events.ticks.begin();
  for (; end != events.ticks.end() && end->tick <= tick; ++end) count += end->count;
  return std::pair(end, count);
}

}  // namespace

void end_events_of_tick(Core& core, std::uint64_t tick) {
  for_each_confirmed(core, [&](const EventChannel& source, ConfirmedEvents& events) {
    events.copy_from(source);
    const std::size_t count = events.waiting.size() - split_after(events, UINT64_MAX).second;
    if (count != 0) events.ticks.push_back({tick, count});
  });
}

void confirm_events(Core& core, std::uint64_t tick) {
  for_each_confirmed(core, [&](const EventChannel& /*source*/, ConfirmedEvents& events) {
    const auto [end, count] = split_after(events, tick);
    events.release(count);
    events.ticks.erase(events.ticks.begin(), end);
  });
}

void retract_events_after(Core& core, std::uint64_t tick) noexcept {
  for_each_confirmed(core, [&](const EventChannel& /*source*/, ConfirmedEvents& events) {
    const auto [end, count] = split_after(events, tick);
    events.waiting.drop_back(events.waiting.size() - count);
    events.ticks.erase(end, events.ticks.end());
  });
}

}  // namespace quire::detail
