#include "core/world/event_rewind.hpp"

#include <algorithm>

#include "core/base/match_by_name.hpp"
#include "core/base/support.hpp"
#include "core/types/values.hpp"

namespace quire::detail {
namespace {

std::vector<std::size_t> readers_in_order(const EventChannel& channel) {
  std::vector<std::size_t> readers;
  for (std::size_t i = 0; i < channel.readers.size(); ++i) {
    if (channel.readers[i].serial != 0) readers.push_back(i);
  }
  std::ranges::sort(readers, {}, [&](std::size_t i) { return channel.readers[i].serial; });
  return readers;
}

}  // namespace

EventImage EventImage::copy() const {
  EventImage made(*type);
  made.serial = serial;
  made.finished = finished;
  made.published = published.copy(0);
  made.sent = sent.copy(0);
  made.cursors = cursors;
  return made;
}

std::vector<EventImage::Cursor> cursors_of(const EventChannel& channel, std::size_t first) {
  std::vector<EventImage::Cursor> cursors;
  for (const std::size_t i : readers_in_order(channel)) {
    const EventChannel::Reader& reader = channel.readers[i];
    cursors.push_back({reader.name, reader.serial, reader.simulates(), reader.cursor - first});
  }
  for (const auto& [name, cursor] : channel.awaited) cursors.push_back({name, 0, true, cursor - first});
  return cursors;
}

Result<std::vector<EventImage>> capture_events(const EventChannels& channels) {
  std::vector<EventImage> images;
  for (const EventChannel* channel : channels.all()) {
    if (channel->type->attributes.external) continue;
    const std::size_t first = channel->read_by_all();
    EventImage& image = images.emplace_back(*channel->type);
    image.serial = channel->serial;
    image.finished = channel->finished + first;
    if (first == channel->published.size() && channel->sent.size() == 0) continue;
    if (!is_copyable(*channel->type)) {
      return Error(ErrorCode::not_copyable, text("cannot copy an unread event: ", why_not_copyable(*channel->type)));
    }
    image.published = channel->published.copy(first);
    image.sent = channel->sent.copy(0);
    image.cursors = cursors_of(*channel, first);
  }
  return images;
}

EventRewind::EventRewind(EventChannels& channels, std::vector<EventImage> images, Source source,
                         FunctionRef<bool(const Component&)> decides)
    : channels_(channels), source_(source), decides_(decides) {
  IdMap<EventImage*> by_type;
  for (EventImage& image : images) by_type[channels.ensure(*image.type).type->index] = &image;
  rewinds_.reserve(channels.all().size());
  for (const EventChannel* channel : channels.all()) {
    EventImage* const* image = by_type.find(channel->type->index);
    ChannelRewind& rewind =
        rewinds_.emplace_back(ChannelRewind{image != nullptr ? std::move(**image) : EventImage(*channel->type)});
    rewind.sent = channel->sent.size();
    if (!rewind.image.cursors.empty()) match_readers(*channel, rewind);
  }
}

void EventRewind::match_readers(const EventChannel& channel, ChannelRewind& rewind) const {
  const std::vector<std::size_t> readers = readers_in_order(channel);
  std::vector<Identity> present;
  std::vector<Identity> stored;
  present.reserve(readers.size());
  stored.reserve(rewind.image.cursors.size());
  for (const std::size_t i : readers) present.push_back({channel.readers[i].name, channel.readers[i].serial});
  for (const EventImage::Cursor& entry : rewind.image.cursors) stored.push_back({entry.name, entry.serial});
  const std::vector<std::size_t> matches = match_by_name(present, stored);

  std::vector<bool> taken(stored.size());
  for (std::size_t i = 0; i < readers.size(); ++i) {
    if (matches[i] == unmatched) continue;
    taken[matches[i]] = true;
    if (rewind.image.serial != channel.serial || channel.readers[readers[i]].simulates()) {
      rewind.cursors.push_back({readers[i], present[i].serial, rewind.image.cursors[matches[i]].cursor});
    }
  }
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const EventImage::Cursor& entry = rewind.image.cursors[i];
    if (!taken[i] && (entry.simulates || rewind.image.serial != channel.serial))
      rewind.awaited.emplace(entry.name, entry.cursor);
  }
}

void EventRewind::run(EventChannel& channel, ChannelRewind& rewind) const noexcept {
  EventImage& image = rewind.image;
  const bool decided = decides_(*channel.type);
  if (!decided && source_ == Source::snapshot) return;
  // After a load, the ids in an event would mean strangers.
  if (channel.type->attributes.external && !channel.type->holds_entities) return;
  const std::uint64_t end = image.finished + image.published.size() + image.sent.size();
  for (EventChannel::Reader& reader : channel.readers) {
    const bool goes_on = image.serial == channel.serial && !reader.simulates();
    reader.cursor = goes_on ? static_cast<std::size_t>(
                                  std::clamp(channel.finished + reader.cursor, image.finished, end) - image.finished)
                            : image.published.size();
  }
  for (const ChannelRewind::ReaderCursor& entry : rewind.cursors) {
    if (channel.readers[entry.reader].serial == entry.serial) channel.readers[entry.reader].cursor = entry.cursor;
  }
  if (ConfirmedEvents* confirmed = channel.confirmed.get()) {
    const bool goes_on = image.serial == channel.serial;
    confirmed->copied = goes_on ? std::min(confirmed->copied, end) : image.finished + image.published.size();
  }
  channel.finished = image.finished;
  channel.awaited.swap(rewind.awaited);
  channel.published.swap(image.published);
  if (decided) {
    channel.sent.swap(image.sent);
  } else {
    channel.sent.drop_front(rewind.sent);
  }
  rewind.sent = channel.sent.size();
  image = EventImage(*channel.type);  // the old events die here, where their destructors find the world busy
}

void EventRewind::commit() noexcept {
  for (std::size_t i = 0; i < rewinds_.size(); ++i) run(*channels_.all()[i], rewinds_[i]);
  undo_sends();
}

void EventRewind::undo_sends() noexcept {
  for (std::size_t i = 0; i < channels_.all().size(); ++i) {
    EventChannel& channel = *channels_.all()[i];
    if (!decides_(*channel.type)) continue;
    channel.sent.drop_back(channel.sent.size() - (i < rewinds_.size() ? rewinds_[i].sent : 0));
    for (EventChannel::Reader& reader : channel.readers) {
      reader.cursor = std::min(reader.cursor, channel.published.size() + channel.sent.size());
    }
  }
}

}  // namespace quire::detail
