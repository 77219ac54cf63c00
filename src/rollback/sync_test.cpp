#include "quire/rollback/sync_test.hpp"

#include <deque>
#include <vector>

#include "core/access/capture.hpp"
#include "core/access/system_state.hpp"
#include "quire/codec/checksum.hpp"
#include "rollback/driver.hpp"

namespace quire {
namespace detail::rolling {
namespace {

/// Runs each step once to see what every system leaves behind, and then again and again to compare.
class SyncTest {
 public:
  SyncTest(Schedule& schedule, FunctionRef<void(World&, Tick)> set_inputs)
      : driver_(schedule, "sync_test"), set_inputs_(set_inputs) {}

  Result<void> run(std::uint64_t ticks) {
    constexpr std::size_t depth = 8;
    if (Result<void> built = driver_.schedule().build(); !built) return built;
    for (Tick tick = driver_.tick() + 1; ticks != 0; --ticks, ++tick) {
      const Result<Snapshot> before = snapshot(driver_.world());
      if (!before) return before.error();
      play(steps_.emplace_back(Step{tick, *before}), true);
      if (Result<void> back = driver_.go_back(steps_.front().before, steps_.front().tick - 1); !back) return back;
      for (Step& step : steps_) play(step, false);
      if (steps_.size() == depth) {
        driver_.confirm(steps_.front().tick);
        steps_.pop_front();
      }
      if (fault_) return *fault_;
    }
    return {};
  }

 private:
  /// What the world was like after one system's run, after its commands, or at the end of the step.
  struct Turn {
    const System* system;
    bool applied;
    std::uint64_t checksum;
    /// For each of the system's event writers.
    std::vector<std::uint64_t> events;
    std::shared_ptr<const SnapshotData> values{};
  };
  struct Step {
    Tick tick;
    Snapshot before;
    std::vector<Turn> turns{};
  };

  void play(Step& step, bool is_first_time) {
    std::size_t next = 0;
    const auto end_turn = [&](const System* system, bool applied) {
      if (fault_) return;
      Turn turn = look(system, applied);
      if (!is_first_time) return compare(step, next++, turn);
      const auto values = capture_snapshot(driver_.world().core(), CaptureOf::values);
      if (values) turn.values = *values;
      step.turns.push_back(std::move(turn));
    };
    const auto observe = [&](const System& system, bool applied) { end_turn(&system, applied); };
    const TurnObserver observer = observe;
    Runner& runner = driver_.schedule().runner();
    set_inputs_(driver_.world(), step.tick);
    const OnExit stop([&, outer = std::exchange(runner.turn_observer, &observer)] { runner.turn_observer = outer; });
    driver_.step(step.tick);
    end_turn(nullptr, false);
  }

  Turn look(const System* system, bool applied) {
    Turn turn{system, applied, checksum(driver_.world()), {}};
    for (std::size_t i = 0; system != nullptr && i < system->writers.size(); ++i) {
      const EventQueue& sent = system->writers[i]->outbox.events;
      bytes_.clear();
      put_varint(bytes_, sent.size());
      const Component& type = sent.type();
      if (type.kind != TypeKind::opaque && type.size != 0) encoder_.encode(*type.type, sent.at(0), sent.size(), bytes_);
      turn.events.push_back(type.attributes.external ? 0 : replication::hash_bytes(bytes_));
    }
    return turn;
  }

  void compare(const Step& step, std::size_t number, const Turn& again) {
    const Turn& first = step.turns[std::min(number, step.turns.size() - 1)];
    const bool is_same_turn = first.system == again.system && first.applied == again.applied;
    if (is_same_turn && first.checksum == again.checksum && first.events == again.events) return;
    const System* system = again.system != nullptr ? again.system : first.system;
    const std::string who = system == nullptr
                                ? "the end of the step"
                                : text(again.applied ? "the commands of " : "", "the system \"", system->name, "\"");
    fault_.emplace(ErrorCode::failed,
                   text("tick ", step.tick, " does not replay, first in ", who, ": ",
                        is_same_turn ? what_differs(first, again) : "it has a turn in only one of the runs",
                        ". Keep all that it remembers in the world or in a Local"));
  }

  std::string what_differs(const Turn& first, const Turn& again) const {
    if (first.checksum == again.checksum) {
      const auto writer = std::ranges::mismatch(first.events, again.events).in1 - first.events.begin();
      return text("it sends other events of ",
                  again.system->writers[static_cast<std::size_t>(writer)]->channel->type->name);
    }
    World then(options_of(driver_.world().core()));
    const bool has_then = first.values && restore_snapshot(then.core(), first.values);
    const std::optional<Difference> difference = has_then ? first_difference(then, driver_.world()) : std::nullopt;
    return difference ? text(difference->message, " (the first run is on the left)") : "the checksum differs";
  }

  Driver driver_;
  FunctionRef<void(World&, Tick)> set_inputs_;
  std::deque<Step> steps_;
  std::optional<Error> fault_;
  Encoder encoder_;
  Bytes bytes_;
};

}  // namespace
}  // namespace detail::rolling

Result<void> detail::run_sync_test(Schedule& schedule, std::uint64_t ticks,
                                   FunctionRef<void(World&, std::uint64_t)> set_inputs) {
  return rolling::SyncTest(schedule, set_inputs).run(ticks);
}

Result<void> rollback::sync_test(Schedule& schedule, std::uint64_t ticks) {
  World& world = schedule.world();
  detail::for_each_system_resource(world.core(), [&](const detail::Component& type) {
    if (type.name.starts_with(detail::inputs_prefix) && world.resource(type.id()) == nullptr)
      world.set_resource(ComponentValue::default_of(type.id()));
  });
  return detail::run_sync_test(schedule, ticks, [](World& /*world*/, std::uint64_t /*tick*/) {});
}

}  // namespace quire
