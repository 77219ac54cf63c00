// Running a schedule's steps in place of its frames.
#pragma once

#include <memory>

#include "core/access/world_ref.hpp"
#include "quire/codec/snapshot.hpp"
#include "rollback/input_codec.hpp"
#include "schedule/runner.hpp"

namespace quire::detail::rolling {

/// While one lives, ticks and frames only present, and Confirmed readers get only what it confirms.
class Driver {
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

  /// Runs the step of that tick.
  void step(Tick tick);
  /// Makes the world as it was at a tick, and takes back the events since.
  Result<void> go_back(const Snapshot& snapshot, Tick tick);
  /// Makes the world as a keyframe has it. Confirmed readers get none of the events that are held, or in that.
  Result<void> jump(const Snapshot& snapshot, Tick tick);
  void confirm(Tick tick);
  void retract_after(Tick tick);

 private:
  std::shared_ptr<Schedule*> schedule_;
  WorldRef world_;
  std::string_view user_;
};

}  // namespace quire::detail::rolling
