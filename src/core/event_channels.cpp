#include "core/event_channels.hpp"

#include <algorithm>

#include "core/memory.hpp"
#include "core/support.hpp"
#include "core/values.hpp"

namespace quire::detail {

EventQueue::~EventQueue() {
  drop_front(size());
  if (data_ != nullptr) default_memory().deallocate(data_, bytes(), type_->alignment);
}

void EventQueue::swap(EventQueue& other) noexcept {
  std::swap(type_, other.type_);
  std::swap(data_, other.data_);
  std::swap(first_, other.first_);
  std::swap(end_, other.end_);
  std::swap(capacity_, other.capacity_);
}

void EventQueue::reserve(std::size_t extra) {
  if (capacity_ - end_ >= extra) return;
  // Sliding down only once half is free keeps the cost constant for each event, and the two ranges apart.
  const std::size_t count = size();
  const bool slides = 2 * (count + extra) <= capacity_;
  EventQueue old(*type_);
  std::byte* from = at(0);
  if (!slides) {
    const std::size_t capacity = std::bit_ceil(std::max<std::size_t>(count + extra + (count / 2), 16));
    auto* data = static_cast<std::byte*>(default_memory().allocate(capacity * stride(), type_->alignment));
    old.data_ = std::exchange(data_, data);
    old.capacity_ = std::exchange(capacity_, capacity);
  }
  for (std::size_t i = 0; i < count; ++i) relocate(*type_, data_ + (i * stride()), from + (i * stride()));
  first_ = 0;
  end_ = count;
}

void EventQueue::move_in(void* values, std::size_t count) {
  if (count == 0) return;
  reserve(count);
  if (type_->trivial) {
    std::memcpy(at(size()), values, count * type_->size);
    end_ += count;
    return;
  }
  for (std::size_t i = 0; i < count; ++i, ++end_) {
    type_->type->lifetime.move_construct(*type_->type, at(size()), static_cast<std::byte*>(values) + (i * stride()));
  }
}

void EventQueue::drop_front(std::size_t count) noexcept {
  destroy_values(*type_, at(0), count);
  first_ += count;
  if (first_ == end_) first_ = end_ = 0;
}

EventQueue EventQueue::copy(std::size_t first) const {
  EventQueue made(*type_);
  made.reserve(size() - first);
  for (; first + made.end_ < size(); ++made.end_) {
    type_->type->lifetime.copy_construct(*type_->type, made.at(made.end_), at(first + made.end_));
  }
  return made;
}

std::size_t EventChannel::add_reader() {
  auto slot = std::ranges::find(cursors, vacant);
  if (slot == cursors.end()) slot = cursors.emplace(slot);
  *slot = published.size();
  return static_cast<std::size_t>(slot - cursors.begin());
}

std::size_t EventChannel::read_by_all() const noexcept {
  std::size_t count = published.size();
  for (const std::size_t cursor : cursors) count = std::min(count, cursor);
  return count;
}

void EventChannel::publish() {
  const std::size_t finished = read_by_all();
  published.drop_front(finished);
  for (std::size_t& cursor : cursors) cursor -= cursor != vacant ? finished : 0;
  if (sent.size() == 0) return;
  if (published.size() == 0) {
    published.swap(sent);
  } else {
    published.move_in(sent.at(0), sent.size());
    sent.drop_front(sent.size());
  }
}

std::size_t EventChannel::limit(std::size_t reader, std::size_t backlog) noexcept {
  const std::size_t oldest_kept = published.size() - std::min(published.size(), backlog);
  if (cursors[reader] >= oldest_kept) return 0;
  return oldest_kept - std::exchange(cursors[reader], oldest_kept);
}

EventChannel& EventChannels::ensure(const Component& type) {
  if (EventChannel* channel = by_index_.get(type.index)) return *channel;
  make_room(in_order_);
  auto made = std::make_unique<EventChannel>(type);
  return *in_order_.emplace_back((by_index_[type.index] = std::move(made)).get());
}

void EventChannels::publish() {
  for (EventChannel* channel : in_order_) channel->publish();
}

void EventChannels::discard() noexcept {
  for (EventChannel* channel : in_order_) {
    channel->published.drop_front(channel->published.size());
    channel->sent.drop_front(channel->sent.size());
    for (std::size_t& cursor : channel->cursors) cursor = cursor != EventChannel::vacant ? 0 : cursor;
  }
}

Result<EventState> EventChannels::capture() const {
  std::vector<EventChannel> copies;
  for (const EventChannel* channel : in_order_) {
    const std::size_t finished = channel->read_by_all();
    if (finished == channel->published.size() && channel->sent.size() == 0) continue;
    if (!is_copyable(*channel->type)) {
      return Error(ErrorCode::not_copyable, text("cannot copy an unread event: ", why_not_copyable(*channel->type)));
    }
    EventChannel& copy = copies.emplace_back(*channel->type);
    copy.published = channel->published.copy(finished);
    copy.sent = channel->sent.copy(0);
    copy.cursors = channel->cursors;
    for (std::size_t& cursor : copy.cursors) cursor -= cursor != EventChannel::vacant ? finished : 0;
  }
  return copies.empty() ? EventState() : std::make_shared<const std::vector<EventChannel>>(std::move(copies));
}

void EventChannels::restore(const EventState& state) {
  std::vector<EventChannel> copies;
  for (const EventChannel& saved : state ? std::span(*state) : std::span<const EventChannel>()) {
    EventChannel& copy = copies.emplace_back(*saved.type);
    copy.published = saved.published.copy(0);
    copy.sent = saved.sent.copy(0);
    copy.cursors = ensure(*saved.type).cursors;
    for (std::size_t reader = 0; reader < copy.cursors.size(); ++reader) {
      if (copy.cursors[reader] == EventChannel::vacant) continue;
      const bool known = reader < saved.cursors.size() && saved.cursors[reader] != EventChannel::vacant;
      copy.cursors[reader] = known ? saved.cursors[reader] : saved.published.size();
    }
  }
  discard();
  for (EventChannel& copy : copies) *by_index_.get(copy.type->index) = std::move(copy);
}

std::size_t EventChannels::heap_bytes() const noexcept {
  std::size_t bytes = by_index_.bytes() + bytes_of(in_order_);
  for (const EventChannel* channel : in_order_) {
    bytes += sizeof(EventChannel) + channel->published.bytes() + channel->sent.bytes() + bytes_of(channel->cursors);
  }
  return bytes;
}

}  // namespace quire::detail
