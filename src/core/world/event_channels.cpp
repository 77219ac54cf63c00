#include "core/world/event_channels.hpp"

#include <algorithm>

#include "core/base/support.hpp"
#include "core/types/registry/plugin_uses.hpp"
#include "core/world/system_states.hpp"

namespace quire::detail {

EventChannel::EventChannel(const Component& event) noexcept : type(&event), published(event), sent(event) {}
EventChannel::~EventChannel() = default;

bool EventChannel::Reader::simulates() const { return system != nullptr && system->simulates(); }

std::size_t EventChannel::add_reader(std::string_view name, const SystemRole* system) {
  Reader reader{std::string(name), next_serial(), system, published.size()};
  if (vacant.empty()) {
    make_room(vacant, readers.size() + 1);
    readers.emplace_back();
    vacant.push_back(readers.size() - 1);
  }
  if (const auto kept = awaited.lower_bound(name); kept != awaited.end() && kept->first == name) {
    reader.cursor = kept->second;
    awaited.erase(kept);
  }
  const std::size_t slot = vacant.back();
  vacant.pop_back();
  readers[slot] = std::move(reader);
  return slot;
}

void EventChannel::remove_reader(std::size_t reader) noexcept {
  readers[reader] = {};
  vacant.push_back(reader);
}

std::size_t EventChannel::read_by_all() const noexcept {
  std::size_t count = published.size();
  for (const Reader& reader : readers) {
    if (reader.serial != 0) count = std::min(count, reader.cursor);
  }
  for (const auto& [name, cursor] : awaited) count = std::min(count, cursor);
  return count;
}

void EventChannel::publish() {
  const std::size_t count = read_by_all();
  published.drop_front(count);
  finished += count;
  for (Reader& reader : readers) reader.cursor -= std::min(reader.cursor, count);
  for (auto& [name, cursor] : awaited) cursor -= count;
  if (sent.size() == 0) return;
  if (published.size() == 0) {
    published.swap(sent);
  } else {
    published.take_all(sent);
  }
}

void EventChannel::discard() noexcept {
  finished += published.size() + sent.size();
  published.drop_front(published.size());
  sent.drop_front(sent.size());
  for (Reader& reader : readers) reader.cursor = 0;
  awaited.clear();
  if (!confirmed) return;
  confirmed->channel.discard();
  confirmed->waiting.drop_front(confirmed->waiting.size());
  confirmed->ticks.clear();
}

std::size_t EventChannel::limit(std::size_t reader, std::size_t backlog) noexcept {
  const std::size_t oldest_kept = published.size() - std::min(published.size(), backlog);
  if (readers[reader].cursor >= oldest_kept) return 0;
  return oldest_kept - std::exchange(readers[reader].cursor, oldest_kept);
}

void ConfirmedEvents::copy_from(const EventChannel& source) {
  std::uint64_t first = source.finished;
  for (const EventQueue* queue : {&source.published, &source.sent}) {
    copied = std::max(copied, first);
    if (copied < first + queue->size()) {
      EventQueue copies = queue->copy(static_cast<std::size_t>(copied - first));
      waiting.take_all(copies);
      copied = first + queue->size();
    }
    first += queue->size();
  }
}

void ConfirmedEvents::release(std::size_t count) {
  channel.publish();
  channel.published.move_in(waiting.at(0), count);
  waiting.drop_front(count);
}

EventChannel& EventChannels::ensure(const Component& type) {
  if (EventChannel* channel = by_index_.get(type.index)) return *channel;
  plugins_.note(type);
  make_room(in_order_);
  auto made = std::make_unique<EventChannel>(type);
  return *in_order_.emplace_back((by_index_[type.index] = std::move(made)).get());
}

void EventChannels::discard() noexcept {
  for (EventChannel* channel : in_order_) channel->discard();
}

void EventChannels::discard(const Component& type) noexcept {
  if (EventChannel* channel = by_index_.get(type.index)) channel->discard();
}

std::size_t EventChannels::heap_bytes() const noexcept {
  std::size_t bytes = by_index_.bytes() + bytes_of(in_order_);
  for (const EventChannel* channel : in_order_) {
    bytes += sizeof(EventChannel) + channel->published.bytes() + channel->sent.bytes() + bytes_of(channel->readers);
  }
  return bytes;
}

}  // namespace quire::detail
