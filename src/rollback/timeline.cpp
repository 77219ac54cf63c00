#include "rollback/timeline.hpp"

#include <algorithm>

#include "save/keyframe.hpp"

namespace quire::detail::rolling {

Timeline::Frame Timeline::capture(std::uint64_t sum) const {
  const Result<Snapshot> taken = snapshot(driver.world());
  if (!taken) fail(text("a rollback::Session ", taken.error().message()));
  return {*taken, sum};
}

void Timeline::start() {
  frames_.assign(1, capture(checksum(driver.world())));
  first_ = first_snapshot_ = confirmed_ = current_ = driver.tick();
  is_at_last_ = true;
}

Result<void> Timeline::start(const Keyframe& keyframe, std::uint64_t memory_limit) {
  const Result<Snapshot> taken = snapshot_of(driver.world(), keyframe, memory_limit);
  if (!taken) return taken.error();
  if (Result<void> there = driver.jump(*taken, keyframe.tick); !there) return there;
  start();
  return {};
}

void Timeline::run_next() {
  const Tick tick = last() + 1;
  std::vector<TickInput> inputs;
  inputs.reserve(roster_.size());
  for (std::size_t player = 0; player < roster_.size(); ++player) inputs.push_back(roster_.at(player, tick));
  is_at_last_ = false;
  codec_.show(driver.world(), inputs);
  frames_.emplace_back(capture(driver.step(tick))).inputs = std::move(inputs);
  is_at_last_ = true;
}

void Timeline::correct() {
  // A replay or a sync test may have used the schedule meanwhile.
  const bool is_displaced = driver.is_displaced();
  is_at_last_ = is_at_last_ && !is_displaced;
  if (is_at_last_ && driver.tick() != last()) {
    fail(
        text("a rollback::Session left its world at tick ", last(), " and finds it at ", driver.tick(),
             ". Only the session may step the world or set Time::tick. After a load or a restore, make a new session"));
  }
  const auto was_right = [&](Tick tick) {
    for (std::size_t player = 0; player < roster_.size(); ++player) {
      if (!(*this)[tick].inputs[player].plays_as(roster_.at(player, tick))) return false;
    }
    return true;
  };
  Tick right = confirmed_;
  while (!is_displaced && right < last() && was_right(right + 1)) ++right;
  if (right != last() || !is_at_last_) {
    is_at_last_ = false;
    frames_.resize(static_cast<std::size_t>(right + 1 - first_));
    if (const Result<void> back = driver.go_back(frames_.back().snapshot, right); !back)
      fail(text("a rollback::Session ", back.error().message()));
    is_at_last_ = true;
    ++stats_.rollbacks;
  }
  for (; last() < current_; ++stats_.replayed_steps) run_next();
}

void Timeline::step() {
  ++current_;
  run_next();
}

void Timeline::confirm(FunctionRef<void(Tick, const Frame&)> visit) {
  for (; confirmed_ < std::min(last(), roster_.known()); ++confirmed_) {
    Frame& frame = frames_[static_cast<std::size_t>(confirmed_ + 1 - first_)];
    visit(confirmed_ + 1, frame);
    frame.inputs = std::vector<TickInput>();
  }
  driver.confirm(confirmed_);
}

void Timeline::forget(Tick snapshots_before, Tick frames_before) noexcept {
  for (; first_snapshot_ < std::min(snapshots_before, confirmed_); ++first_snapshot_)
    frames_[static_cast<std::size_t>(first_snapshot_ - first_)].snapshot = {};
  for (; first_ < std::min(frames_before, first_snapshot_); ++first_) frames_.pop_front();
}

Result<Keyframe> Timeline::keyframe(Tick tick) const {
  Result<Bytes> bytes = write_keyframe(driver.world(), (*this)[tick].snapshot);
  if (!bytes) return bytes.error();
  return Keyframe{tick, (*this)[tick].checksum, *std::move(bytes)};
}

}  // namespace quire::detail::rolling
