#include "net/server/sender.hpp"

#include <algorithm>
#include "core/base/support.hpp"

namespace quire::detail::replication {

Header Sender::header(Topic topic) const noexcept {
  return {.topic = topic, .tick = shadow_.tick(), .after = reliable_.stream.packets(), .input = input_read};
}

Result<void> Sender::send(const World& world, Emit emit) {
  const Tick now = shadow_.tick();
  rate_.begin_tick(now, options_.bytes_per_tick);
  settle();
  if (Result<void> healthy = check_health(); !healthy) return healthy;
  emit_ = &emit;
  const OnExit done([&] { emit_ = nullptr; });
  spent_ = 0;
  updates_.independent.clear();
  updates_.dependent.clear();
  share_out_credit();
  send_waiting();
  takes_long_bodies_ = !reliable_.has_waiting() && !reliable_.is_behind(now, delivery_.timeout());

  send_definitions();
  links_.begin_tick(settled_);
  follow_changes(world);
  // Spawns and updates are each sure of half of the budget.
  const bool has_updates =
      known_.size() != 0 && (!missing_.empty() || !updates_.changed().empty() || !links_.changed().empty());
  const auto whole = static_cast<std::size_t>(rate_.limit().value_or(0));
  const std::size_t budget = rate_.limit() ? std::min(whole, options_.bytes_per_tick) : options_.bytes_per_tick;
  spawn_waiting(world, has_updates ? budget / 2 : budget);
  log_toggles();
  flush_control();
  send_waiting();
  if (messages.has_outgoing()) queue_messages(emit);
  send_waiting();

  // Each channel gets what the other has left.
  std::size_t for_updates = options_.bytes_per_tick - std::min(spent_, options_.bytes_per_tick);
  if (rate_.limit()) {
    if (reliable_credit_ > 0) update_credit_ += std::exchange(reliable_credit_, 0);
    for_updates = std::min(for_updates, static_cast<std::size_t>(std::max(update_credit_, 0.0)));
  }
  if (has_updates) {
    send_updates(for_updates);
  } else {
    emit_packets(nullptr);
  }
  if (update_credit_ > 0 && reliable_.has_waiting()) reliable_credit_ += std::exchange(update_credit_, 0);
  send_waiting();
  if (!missing_.empty() || !waiting_.empty() || reliable_.has_waiting()) rate_.used_all();
  if (now % trim_period == 0) trim();
  if (failure_) return *failure_;
  return {};
}

void Sender::settle() {
  const Tick now = shadow_.tick();
  delivery_.expire(now, [&](const SentPacket& packet) { take_loss(packet); });
  Tick oldest = delivery_.oldest(now);
  std::erase_if(missing_, [&](std::uint32_t index) {
    const Tick since = knows(index) ? Tick{known_[index].missing} : 0;
    if (since != 0) oldest = std::min(oldest, since);
    return since == 0;
  });
  settled_ = std::max(settled_, oldest - 1);
  reliably_settled_ = reliable_.settled(now);
  if (last_definition_ <= reliably_settled_) kinds_known_ = kinds_defined_;
  if (input_read != inputs_.back().second) inputs_.emplace_back(now, input_read);
  while (inputs_.size() > 1 && inputs_[1].first <= settled_) inputs_.pop_front();
}

void Sender::share_out_credit() {
  const double half = rate_.limit().value_or(0) / 2;
  for (double* credit : {&reliable_credit_, &update_credit_})
    *credit = rate_.limit() ? std::min(*credit, half) + half : 0;
}

inline void Sender::send_waiting() {
  while (reliable_.has_waiting() && (!rate_.limit() || reliable_credit_ > 0))
    reliable_credit_ -= static_cast<double>(reliable_.send_one(shadow_.tick(), *emit_));
}

void Sender::queue_messages(Emit emit) {
  messages.flush(header(Topic::server_messages), reliable_.stream, reliable_.acknowledged() + reliable_window,
                 [&](Channel channel, ByteSpan packet) {
                   if (channel == Channel::reliable) return reliable_.push(packet, shadow_.tick());
                   if (emit_ != nullptr) send_waiting();
                   emit(channel, packet);
                 });
}

void Sender::flush_messages(Emit emit) {
  queue_messages(emit);
  while (reliable_.has_waiting()) reliable_.send_one(shadow_.tick(), emit);
}

void Sender::set_priority(const World& world, Entity entity, float priority) {
  if (priority == 1) {
    priorities_.erase(entity);
    return;
  }
  priorities_[entity] = priority;
  if (priorities_.size() < (2 * world.size()) + 64) return;
  std::erase_if(priorities_,
                [&](const auto& entry) { return !world.alive(entry.first) && !world.detached(entry.first); });
}

void Sender::trim() {
  free_buffers(item_, due_);
  missing_.shrink_to_fit();
  links_.trim();
  known_.trim(shadow_.limit());
  if (!waiting_.empty()) return;
  waiting_.shrink_to_fit();
  free_buffers(is_waiting_);
}

Result<void> Sender::check_health() {
  const bool waits = delivery_.open() != 0 || !missing_.empty() || reliable_.unacknowledged() != 0;
  silent_ticks_ = waits ? silent_ticks_ + 1 : 0;
  stalled_ticks_ = reliable_.unacknowledged() != 0 ? stalled_ticks_ + 1 : 0;
  if (std::max(silent_ticks_, stalled_ticks_) > options_.timeout_ticks) {
    return Error(ErrorCode::limit_exceeded, text("it has acknowledged nothing for ", options_.timeout_ticks, " ticks"));
  }
  blocked_ticks_ = messages.is_held_up() || messages.holds_up_peer() ? blocked_ticks_ + 1 : 0;
  const bool stuck = blocked_ticks_ > options_.timeout_ticks;
  if (messages.overflowed() || (stuck && messages.is_held_up())) {
    return Error(ErrorCode::limit_exceeded, "it reads its messages more slowly than they are sent, or not at all");
  }
  if (messages.overrun() || stuck) {
    return Error(ErrorCode::limit_exceeded, "too many of its messages are unread. Read each type that it sends");
  }
  if (reliable_.unacknowledged() > reliable_limit) {
    return Error(ErrorCode::limit_exceeded, text("it is more than ", reliable_limit, " reliable packets behind"));
  }
  return {};
}

Result<void> Sender::acknowledge(ByteSpan body) {
  ByteReader in(body);
  const Tick answered = in.varint(shadow_.tick());
  const std::uint64_t reliable = in.varint(reliable_.sent());
  SmallArray<std::uint64_t> bounds(2 * in.count(2));
  std::uint64_t bound = 0;
  for (std::uint64_t& next : bounds) next = bound += in.varint(delivery_.next_sequence() - bound);
  if (in.failed() || !in.at_end()) return malformed("it acknowledges what was never sent, or is of the wrong length");

  const std::size_t reliable_bytes = reliable_.acknowledge(reliable);
  rate_.delivered(reliable_bytes);
  bool progress = reliable_bytes != 0;
  if (progress) stalled_ticks_ = 0;
  const auto arrived = [&](const SentPacket& packet) { take_arrival(packet); };
  for (std::size_t i = 0; i < bounds.size(); i += 2)
    progress = delivery_.acknowledge(bounds[i], bounds[i + 1], arrived) || progress;
  if (delivery_.time_round_trip(answered, shadow_.tick()) || progress) rate_.answered(answered);
  if (progress) silent_ticks_ = 0;
  return {};
}

}  // namespace quire::detail::replication
