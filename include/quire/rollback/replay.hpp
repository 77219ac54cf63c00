#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "quire/rollback/inputs.hpp"
#include "quire/schedule/schedule.hpp"

namespace quire {
namespace detail::rolling {
class ReplayState;
}

namespace rollback {

/// Plays a file that a session has recorded, and checks each tick against it. As with a session, the schedule's ticks
/// and frames only present while it lives.
class Replay {
 public:
  /// Reads and checks the whole file, and makes the world as it was at the first tick. An error, with the world as it
  /// was, says why if the file is damaged, too new, or of a game with another input, step or components.
  template <class Input>
  [[nodiscard]] static Result<Replay> open(Schedule& schedule, const std::filesystem::path& path) {
    return open(schedule, detail::input_type<Input>(), path);
  }
  Replay(Replay&& other) noexcept;
  Replay& operator=(Replay&& other) noexcept;
  ~Replay();

  [[nodiscard]] std::uint64_t first_tick() const;
  [[nodiscard]] std::uint64_t last_tick() const;
  [[nodiscard]] std::uint64_t tick() const;
  [[nodiscard]] bool finished() const { return tick() == last_tick(); }

  /// Runs the next tick. An error if there is none, or if it gives another world than it did in the match.
  Result<void> step();
  /// Goes to any tick of the file, from the keyframe before it. Confirmed readers get no events of the ticks on the
  /// way.
  Result<void> seek(std::uint64_t tick);

  /// For the library's own use.
  [[nodiscard]] static Result<Replay> open(Schedule& schedule, const detail::InputType& type,
                                           const std::filesystem::path& path);
  static Result<void> play(Schedule& schedule, const detail::InputType& type, const std::filesystem::path& path);

 private:
  explicit Replay(std::unique_ptr<detail::rolling::ReplayState> state) noexcept;
  [[nodiscard]] detail::rolling::ReplayState& state() const;

  std::unique_ptr<detail::rolling::ReplayState> state_;
};

/// Plays a file from its first tick to its last. After an error the world is as it was.
template <class Input>
Result<void> replay(Schedule& schedule, const std::filesystem::path& path) {
  return Replay::play(schedule, detail::input_type<Input>(), path);
}

}  // namespace rollback
}  // namespace quire
