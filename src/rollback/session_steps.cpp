// Running a session's ticks, and recording them.
#include <algorithm>

#include "rollback/session_state.hpp"

namespace quire::detail::rolling {

namespace {

rollback::SessionOptions checked(const rollback::SessionOptions& options) {
  const auto is_player = [&](int peer) { return peer >= 0 && peer < options.players; };
  const bool follows = options.late || !is_player(options.local);
  const std::pair<bool, const char*> rules[] = {
      {options.players >= 1 && options.players <= rollback::max_players, "players must be from 1 to 8"},
      {options.local >= 0, "local must be a player's number, or from `players` up a spectator's"},
      {options.input_delay >= 0 && options.input_delay <= 64, "input_delay must be from 0 to 64"},
      {options.max_rollback >= 0 && options.max_rollback <= 128, "max_rollback must be from 0 to 128"},
      {std::ranges::all_of(options.absent, is_player), "absent must list players"},
      {follows || std::ranges::count(options.absent, options.local) == 0, "a player who is absent must set late"},
      {!follows || (is_player(options.host) && options.host != options.local), "host must be another player"},
  };
  for (const auto& [holds, rule] : rules) {
    if (!holds) fail(text("the options of a rollback::Session are wrong: ", rule));
  }
  return options;
}

std::uint32_t hash_of_numbers(std::initializer_list<std::uint64_t> numbers) noexcept {
  return static_cast<std::uint32_t>(replication::hash_bytes(std::as_bytes(std::span(numbers)))) | 1U;
}

}  // namespace

SessionState::SessionState(Schedule& schedule, const InputType& type, const rollback::SessionOptions& chosen)
    : options(checked(chosen)),
      codec(type, static_cast<std::size_t>(options.players)),
      timeline(schedule, codec, roster, stats),
      is_following(options.late || !is_player(options.local)),
      game_(hash_of_numbers(
          {codec.layout(), codec.players(), std::bit_cast<std::uint32_t>(schedule.options().fixed_step)})) {
  codec.show(schedule.world(), std::vector<TickInput>(codec.players()));
  roster.start(codec.players(), 0);
  if (is_following) peers[host_];
}

SessionState::~SessionState() {
  FirstException().run([&] { static_cast<void>(stop_recording()); });
}

void SessionState::begin() {
  if (is_following || timeline.has_started()) return;
  const Tick start = timeline.driver.tick();
  if (start >= highest_tick / 2) fail(text("a rollback::Session cannot start at tick ", start));
  roster.start(codec.players(), start);
  std::uint64_t absent = 0;
  for (const int player : options.absent) {
    roster.set_absent(static_cast<std::size_t>(player));
    absent |= bit(static_cast<std::uint32_t>(player));
  }
  origin_ = hash_of_numbers({start, absent});
  for (int tick = 0; tick < options.input_delay; ++tick) roster.push(local(), codec.encode(nullptr));
  follow_roster();
  timeline.start();
}

void SessionState::take_keyframe() {
  SessionPeer* host = peers.contains(host_) ? &peers.at(host_) : nullptr;
  if (has_keyframe_ || host == nullptr || !host->incoming || !host->incoming->is_whole() ||
      host->incoming->bytes.empty())
    return;
  ByteReader in(host->incoming->bytes);
  const Keyframe keyframe{host->incoming->name().tick, in.fixed<std::uint64_t>(), {in.rest().begin(), in.rest().end()}};
  const Result<void> started = timeline.start(keyframe, options.max_keyframe_bytes);
  host->incoming->bytes = Bytes();
  if (!started) {
    error = located("cannot join", started.error());
    return;
  }
  roster.start(codec.players(), keyframe.tick);
  host->comparison = {};
  host->comparison.next_to_verify = keyframe.tick;
  has_keyframe_ = true;
  if (!recording_) return;
  static_cast<void>(stop_recording());
  error.emplace(ErrorCode::limit_exceeded, "the recording has ended, since this peer fell too far behind its host");
}

// Both peers see the other late by the latency, so half of the difference between their leads is that of their clocks.
bool SessionState::must_let_others_catch_up() {
  double advantage = 0;
  for (const auto& [number, peer] : peers) advantage = std::max(advantage, peer.advantage);
  constexpr double tolerated = 1.25;
  if (advantage < tolerated || static_cast<double>(steps_since_skip_) < std::max(12 / advantage, 2.0)) return false;
  for (auto& [number, peer] : peers) peer.advantage -= 1;
  steps_since_skip_ = 0;
  return true;
}

void SessionState::give_input(const void* input) {
  const Tick due = timeline.current() + 1 + static_cast<Tick>(options.input_delay);
  if (roster[local()].known >= due) return;
  TickInput given = codec.encode(input);
  while (roster[local()].known + 1 < due) roster.push(local(), given);
  given.joining = seat_one();
  roster.push(local(), std::move(given));
  follow_roster();
}

bool SessionState::run_steps(const void* input) {
  const auto guesses = static_cast<Tick>(is_following ? 0 : options.max_rollback);
  const auto may_step = [&] {
    for (std::size_t player = 0; player < roster.size(); ++player) {
      const bool will_be_known = !is_following && (player == local() || roster[player].standing == Standing::absent) &&
                                 roster[player].known >= roster[player].vacated;
      if (!will_be_known && roster[player].known + guesses <= timeline.current()) return false;
    }
    return true;
  };
  // In lockstep with no delay, each peer needs the others' inputs for the very tick that it waits to run.
  if (!is_following && options.input_delay + options.max_rollback == 0) give_input(input);
  if (!may_step()) {
    ++stats.stalls;
    return false;
  }
  if (!is_following && must_let_others_catch_up()) {
    ++stats.skips;
    return false;
  }
  if (!is_following) give_input(input);
  timeline.correct();
  timeline.step();
  ++steps_since_skip_;

  constexpr Tick buffered = 4;
  constexpr Tick most_extra_steps = 16;
  const Tick goal = is_following ? roster.known() : std::min(catches_up_to_, roster.known());
  const Tick behind = goal - std::min(goal, timeline.current() + (is_following ? buffered : 0));
  for (Tick extra = std::min((behind + 3) / 4, most_extra_steps); extra != 0; --extra) timeline.step();
  return true;
}

bool SessionState::advance(const void* input) {
  if (std::exchange(is_advancing_, true)) fail("a rollback::Session was advanced from one of its own steps");
  const OnExit done([&] { is_advancing_ = false; });
  begin();
  if (is_following) take_keyframe();
  if (is_removed || (is_following && !has_keyframe_)) return false;
  timeline.correct();
  const bool has_stepped = input != nullptr && run_steps(input);
  confirm();
  return has_stepped;
}

void SessionState::confirm() {
  timeline.confirm([&](Tick tick, const Timeline::Frame& frame) { record_tick(tick, frame); });
  if (const Result<void> written = recording_ ? recording_->flush(false) : Result<void>(); !written) {
    error = written.error();
    recording_.reset();
  }
  for (auto& [number, peer] : peers) compare(number, peer);
  forget_the_past();
}

void SessionState::record_tick(Tick tick, const Timeline::Frame& frame) {
  if (!recording_) return;
  recording_->add_tick(frame.inputs, frame.checksum);
  if (tick - last_keyframe_ < keyframe_ticks_) return;
  last_keyframe_ = tick;
  // Without it the replay is whole all the same, and only slower to seek in.
  if (const Result<Keyframe> keyframe = timeline.keyframe(tick)) {
    recording_->add_keyframe(*keyframe);
  } else {
    error = located(text("the recording has no keyframe at tick ", tick), keyframe.error());
  }
}

Result<void> SessionState::record(const std::filesystem::path& path, Tick keyframe_ticks) {
  const auto refusal = [&](const Error& why) { return located(text("cannot record ", path), why); };
  if (keyframe_ticks == 0) return refusal({ErrorCode::invalid_argument, "keyframe_ticks must be above 0"});
  if (is_advancing_) return refusal({ErrorCode::busy, "the session is running a step. Call it between steps"});
  begin();
  if (!timeline.has_started())
    return refusal({ErrorCode::busy, "the host's world has not come yet. Wait until advance is true"});
  const Result<Keyframe> first = timeline.keyframe(timeline.confirmed());
  if (!first) return refusal(first.error());
  Result<ReplayWriter> writer = ReplayWriter::create(path, RecordedGame::of(timeline.driver.schedule(), codec), *first);
  if (!writer) return refusal(writer.error());
  if (const Result<void> stopped = stop_recording(); !stopped) error = stopped.error();
  recording_ = *std::move(writer);
  keyframe_ticks_ = keyframe_ticks;
  last_keyframe_ = first->tick;
  return {};
}

Result<void> SessionState::stop_recording() {
  const OnExit close([&] { recording_.reset(); });
  return recording_ ? recording_->flush(true) : Result<void>();
}

}  // namespace quire::detail::rolling
