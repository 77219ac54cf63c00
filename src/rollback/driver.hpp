// Running a schedule's steps in place of its frames.
#pragma once

#include <memory>

#include <optional>
#include "core/access/world_ref.hpp"
#include "quire/codec/snapshot.hpp"
#include "rollback/input_codec.hpp"
#include "schedule/runner.hpp"

namespace quire::detail::rolling {

/// While one lives, ticks and frames may only present, and Confirmed readers get only what it confirms.
class Driver final : StepDriver {
 public:
  /// `user` starts the message of a failure, as in "a rollback::Session". It must be a literal.
  Driver(Schedule& schedule, std::string_view user);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  /// A failure if the schedule is gone.
  [[nodiscard]] Schedule& schedule() const;
  [[nodiscard]] World& world() const { return *world_; }
  [[nodiscard]] Tick tick() const;

  /// Another driver has moved the world since this one did.
  [[nodiscard]] bool is_displaced() const { return sum_ && schedule().runner().last_driver != this; }

  /// Runs the step of that tick, and returns the world's checksum.
  std::uint64_t step(Tick tick);
  /// Makes the world as it was at a tick, and takes back the events since.
  Result<void> go_back(const Snapshot& snapshot, Tick tick);
  /// Makes the world as a keyframe has it. Confirmed readers get none of the events that are held, or in that.
  Result<void> jump(const Snapshot& snapshot, Tick tick);
  void confirm(Tick tick);
  void retract_after(Tick tick);

 private:
  void frame_starts() override;
  void stage_has_run(const StageGraph& graph) override;
  void check_confirmed_readers() const;
  std::uint64_t note_world();

  /// The checksum of the world as this last left it.
  std::optional<std::uint64_t> sum_;
  /// The frame that is running found the world so. If not, the program has changed it, which shows as a desync.
  bool guards_frame_ = false;
  std::shared_ptr<Schedule*> schedule_;
  WorldRef world_;
  std::string_view user_;
};

}  // namespace quire::detail::rolling
