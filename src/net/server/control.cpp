// The reliable half of a sender: definitions, and which entities the client has.
#include "net/server/sender.hpp"

#include <algorithm>
#include "core/types/encoding/walker.hpp"

namespace quire::detail::replication {
namespace {

std::string title_of(const ShadowEntity& entity) {
  return text("the values of ", entity.entity ? to_string(entity.entity) : "the resources");
}

}  // namespace

void Sender::refuse_too_deep(const ShadowEntity& entity) { failure_ = located(title_of(entity), too_deep_error()); }

void Sender::put_item() {
  if (control_.size() + item_.size() > max_body_size) flush_control();
  spent_ += item_.size() + (control_.empty() ? header_size : 0);
  put_bytes(control_, item_);
}

void Sender::flush_control() {
  if (!control_.empty()) queue_reliably(Topic::control, control_);
}

void Sender::queue_reliably(Topic topic, Bytes& body) {
  reliable_.stream.send(header(topic), body,
                        [&](Channel /*channel*/, ByteSpan packet) { reliable_.push(packet, shadow_.tick()); });
}

void Sender::queue_reliably(Topic topic, Bytes& body, const ShadowEntity& entity) {
  if (body.size() > net::max_server_payload) {
    failure_.emplace(ErrorCode::limit_exceeded, text(title_of(entity), " take ", body.size(),
                                                     " bytes, above the limit of ", net::max_server_payload));
    return;
  }
  flush_control();
  spent_ += header_size + body.size();
  queue_reliably(topic, body);
}

void Sender::send_definitions() {
  if (kinds_defined_ == 0) {
    kinds_defined_ = first_defined_kind;
    item_.assign(1, static_cast<std::byte>(Control::welcome));
    put_varint(item_, client_);
    put_varint(item_, shadow_.tick());
    put_item();
    for (std::uint32_t index = 0; index < shadow_.limit(); ++index) {
      if (shadow_.at(index) != nullptr) enqueue(index);
    }
  }
  for (; kinds_defined_ < catalog_.kinds().size(); ++kinds_defined_) {
    item_.assign(1, static_cast<std::byte>(Control::define));
    const Kind& kind = *catalog_.kinds()[kinds_defined_];
    KindCatalog::write_definition(kind, item_);
    if (kind.plan) kind.plan->write_precision(item_);
    last_trouble_ = last_definition_ = shadow_.tick();
    put_item();
  }
}

void Sender::follow_changes(const World& world) {
  const TickChanges& changes = shadow_.changes();
  for (const std::uint32_t index : changes.died) withdraw(index, Control::despawn);
  for (const std::uint32_t index : changes.born) enqueue(index);
  std::vector<Entity> reviewed;
  interest.review(world, changes.moved, [&](Entity entity) {
    if (shadow_.find(entity) != nullptr && !(knows(entity.index()) && interest.shows(world, entity)))
      reviewed.push_back(entity);
  });
  for (const Entity entity : reviewed) {
    if (knows(entity.index())) {
      withdraw(entity.index(), Control::hide);
    } else {
      enqueue(entity.index());
    }
  }
  links_.follow(world, reviewed, [&](std::uint32_t index) { return knows(index); });
}

void Sender::log_toggles() {
  while (!toggled_.empty() && shadow_.tick() - toggled_.front().first > options_.history_ticks) toggled_.pop_front();
  if (toggled_now_.empty()) return;
  std::ranges::sort(toggled_now_);
  toggled_.emplace_back(shadow_.tick(), std::exchange(toggled_now_, {}));
}

bool Sender::knew(std::uint32_t index, Tick tick) const noexcept {
  bool known = knows(index);
  for (auto later = toggled_.rbegin(); later != toggled_.rend() && later->first > tick; ++later)
    known = known != std::ranges::binary_search(later->second, index);
  return known;
}

void Sender::enqueue(std::uint32_t index) {
  if (index >= is_waiting_.size()) is_waiting_.resize(shadow_.limit());
  if (is_waiting_[index]) return;
  is_waiting_[index] = true;
  waiting_.push_back(index);
}

void Sender::withdraw(std::uint32_t index, Control why) {
  links_.remove_source(index);
  if (!knows(index)) return;
  if (why == Control::hide) toggled_now_.push_back(index);
  known_.erase(index);
  item_.assign(1, static_cast<std::byte>(why));
  put_varint(item_, index);
  put_item();
}

void Sender::spawn_waiting(const World& world, std::size_t budget) {
  for (bool any = false; !waiting_.empty() && reliable_.unacknowledged() < reliable_window; waiting_.pop_front()) {
    const std::uint32_t index = waiting_.front();
    const ShadowEntity* entity = shadow_.at(index);
    if (entity != nullptr && !knows(index) && (index == resource_index || interest.shows(world, entity->entity))) {
      if (!takes_long_bodies_) return;
      item_.assign(1, static_cast<std::byte>(Control::spawn));
      put_varint(item_, index);
      put_varint(item_, entity->entity.generation());
      const std::size_t prefix = item_.size();
      links_.add_source(world, *entity);
      if (!updates_.builder.write_whole(*entity, recipient(), item_)) return refuse_too_deep(*entity);
      if (any && spent_ + (2 * header_size) + item_.size() > budget) return;
      any = any || item_.size() != prefix;
      if (item_.size() > max_body_size) {
        queue_reliably(Topic::control, item_, *entity);
      } else if (item_.size() != prefix) {
        put_item();
      }
      known_.insert(index, shadow_.tick());
      if (entity->born != shadow_.tick()) {
        last_trouble_ = shadow_.tick();
        toggled_now_.push_back(index);
      }
    }
    is_waiting_[index] = false;
  }
  if (waiting_.empty() && !failure_ && !std::exchange(synced_, true)) {
    item_.assign(1, static_cast<std::byte>(Control::synced));
    put_item();
  }
}

}  // namespace quire::detail::replication
