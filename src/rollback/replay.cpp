#include "quire/rollback/replay.hpp"

#include <algorithm>

#include "rollback/driver.hpp"
#include "rollback/keyframes.hpp"
#include "rollback/replay_file.hpp"

namespace quire {
namespace detail::rolling {

class ReplayState {
 public:
  ReplayState(Schedule& schedule, const InputType& type, const std::filesystem::path& path, ReplayReader opened)
      : file(std::move(opened)),
        title_(text(path)),
        driver_(schedule, "a rollback::Replay"),
        codec_(type, file.game().players) {}

  Result<void> start() {
    const float step = driver_.schedule().options().fixed_step;
    if (file.game().fixed_step == step) return go_to_keyframe(file.first_tick());
    return Error(ErrorCode::incompatible,
                 text("it is from other game code, with a fixed_step of ", file.game().fixed_step, " and not ", step));
  }

  Result<void> step(bool confirms) {
    if (tick == file.last_tick()) return Error(ErrorCode::invalid_argument, text("it ends at tick ", tick));
    if (!is_true_ || driver_.tick() != tick || driver_.is_displaced()) {
      if (Result<void> back = seek(tick); !back) return back;
    }
    is_true_ = false;
    codec_.show(driver_.world(), file.inputs_of(tick + 1));
    if (!file.has_checksum(tick + 1, driver_.step(tick + 1))) {
      driver_.retract_after(tick);
      return Error(ErrorCode::incompatible,
                   text("tick ", tick + 1, " comes out differently than it did in the match, so ", reason()));
    }
    confirms ? driver_.confirm(++tick) : driver_.retract_after(tick++);
    is_true_ = true;
    return {};
  }

  Result<void> seek(Tick wanted) {
    if (wanted < file.first_tick() || wanted > file.last_tick()) {
      return Error(ErrorCode::invalid_argument,
                   text("it has the ticks ", file.first_tick(), " to ", file.last_tick(), ", and not ", wanted));
    }
    Result<void> done;
    if (!is_true_ || driver_.tick() != tick || driver_.is_displaced() || wanted < tick ||
        file.keyframe_before(wanted) > tick)
      done = go_to_keyframe(wanted);
    while (done && tick < wanted) done = step(false);
    return done;
  }

  [[nodiscard]] Result<void> explained(const Result<void>& outcome) const {
    return outcome ? outcome : located("cannot replay " + title_, outcome.error());
  }

  ReplayReader file;
  Tick tick = 0;

 private:
  Result<void> go_to_keyframe(Tick wanted) {
    if (!keyframe_ || keyframe_tick_ != file.keyframe_before(wanted)) {
      const Result<Keyframe> read = file.read_keyframe_before(wanted);
      const Result<Snapshot> taken = read ? snapshot_of(driver_.world(), *read, 0) : read.error();
      if (!taken) return taken.error();
      keyframe_ = *taken;
      keyframe_tick_ = read->tick;
    }
    is_true_ = false;
    if (Result<void> back = driver_.jump(keyframe_, keyframe_tick_); !back) return back;
    codec_.show(driver_.world(), std::vector<TickInput>(codec_.players()));
    tick = keyframe_tick_;
    is_true_ = true;
    return {};
  }

  [[nodiscard]] std::string reason() const {
    const std::vector<std::string>& then = file.game().systems;
    const std::vector<std::string> now = RecordedGame::of(driver_.schedule(), codec_).systems;
    const auto [old_one, new_one] = std::ranges::mismatch(then, now);
    const std::string start = "it is from other game code, ";
    if (new_one != now.end() && std::ranges::count(then, *new_one) == 0)
      return text(start, "which had no system \"", *new_one, "\"");
    if (old_one == then.end()) return text(start, "or a system does not replay. sync_test finds such a one");
    if (!check_name(*old_one)) return text(start, "which had other systems");
    return text(start, "which had the system \"", *old_one,
                std::ranges::count(now, *old_one) != 0 ? "\" in another place" : "\"");
  }

  std::string title_;
  Driver driver_;
  InputCodec codec_;
  Snapshot keyframe_;
  Tick keyframe_tick_ = 0;
  /// The world is as it was at `tick` of the match.
  bool is_true_ = false;
};

}  // namespace detail::rolling

namespace rollback {

using detail::rolling::ReplayState;

Replay::Replay(std::unique_ptr<ReplayState> state) noexcept : state_(std::move(state)) {}
Replay::Replay(Replay&& other) noexcept = default;
Replay& Replay::operator=(Replay&& other) noexcept = default;
Replay::~Replay() = default;

ReplayState& Replay::state() const {
  if (!state_) detail::fail("a rollback::Replay was used after it was moved from");
  return *state_;
}

Result<Replay> Replay::open(Schedule& schedule, const detail::InputType& type, const std::filesystem::path& path) {
  Result<detail::rolling::ReplayReader> file = detail::rolling::ReplayReader::open(path, type);
  if (!file) return detail::located(detail::text("cannot replay ", path), file.error());
  auto state = std::make_unique<ReplayState>(schedule, type, path, *std::move(file));
  if (const Result<void> started = state->explained(state->start()); !started) return started.error();
  return Replay(std::move(state));
}

Result<void> Replay::play(Schedule& schedule, const detail::InputType& type, const std::filesystem::path& path) {
  const Result<Snapshot> before = snapshot(schedule.world());
  Result<Replay> replay = before ? open(schedule, type, path) : before.error();
  if (!replay) return replay.error();
  Result<void> played;
  while (played && !replay->finished()) played = replay->step();
  if (!played) static_cast<void>(restore(schedule.world(), *before));
  return played;
}

std::uint64_t Replay::first_tick() const { return state().file.first_tick(); }
std::uint64_t Replay::last_tick() const { return state().file.last_tick(); }
std::uint64_t Replay::tick() const { return state().tick; }
Result<void> Replay::step() { return state().explained(state().step(true)); }
Result<void> Replay::seek(std::uint64_t tick) { return state().explained(state().seek(tick)); }

}  // namespace rollback
}  // namespace quire
