// The ticks that a session has run, and running them again when a guess was wrong.
#pragma once

#include <deque>
#include <vector>

#include "quire/rollback/session.hpp"
#include "rollback/driver.hpp"
#include "rollback/keyframes.hpp"
#include "rollback/roster.hpp"

namespace quire::detail::rolling {

/// After an exception from a system or a hook, the next call of correct takes up the work again.
class Timeline {
 public:
  struct Frame {
    /// Empty once no peer can ask about it.
    Snapshot snapshot;
    std::uint64_t checksum = 0;
    /// Those that it was run with. Empty once it has been confirmed.
    std::vector<TickInput> inputs{};
  };

  Timeline(Schedule& schedule, InputCodec& codec, const Roster& roster, rollback::SessionStats& stats)
      : driver(schedule, "a rollback::Session"), codec_(codec), roster_(roster), stats_(stats) {}

  /// Starts from the world as it is.
  void start();
  /// Starts afresh from a keyframe.
  Result<void> start(const Keyframe& keyframe, std::uint64_t memory_limit);
  [[nodiscard]] bool has_started() const noexcept { return !frames_.empty(); }

  /// Runs again, with the roster's inputs, the ticks from the first that had others.
  void correct();
  void step();
  /// Calls `visit(tick, frame)` for each tick that is newly known to be right.
  void confirm(FunctionRef<void(Tick, const Frame&)> visit);
  /// Lets go of the snapshots before one tick, and of the frames before another.
  void forget(Tick snapshots_before, Tick frames_before) noexcept;

  [[nodiscard]] Tick first() const noexcept { return first_; }
  [[nodiscard]] Tick confirmed() const noexcept { return confirmed_; }
  [[nodiscard]] Tick current() const noexcept { return current_; }
  /// For a tick from first() to confirmed().
  [[nodiscard]] const Frame& operator[](Tick tick) const noexcept {
    return frames_[static_cast<std::size_t>(tick - first_)];
  }
  [[nodiscard]] Result<Keyframe> keyframe(Tick tick) const;

  Driver driver;

 private:
  [[nodiscard]] Tick last() const noexcept { return first_ + frames_.size() - 1; }
  [[nodiscard]] Frame capture(std::uint64_t sum) const;
  void run_next();

  InputCodec& codec_;
  const Roster& roster_;
  rollback::SessionStats& stats_;
  /// The world after each tick from first_ on.
  std::deque<Frame> frames_;
  Tick first_ = 0;
  Tick first_snapshot_ = 0;
  Tick confirmed_ = 0;
  Tick current_ = 0;
  /// The world is as the last frame has it.
  bool is_at_last_ = true;
};

}  // namespace quire::detail::rolling
