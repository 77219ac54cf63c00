#include "schedule/stage_graph.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include "core/access/world_ref.hpp"
#include "core/types/registry/task.hpp"

namespace quire::detail {
namespace {

bool has_bit(const std::vector<std::uint64_t>& bits, std::size_t index) noexcept {
  return index / 64 < bits.size() && (bits[index / 64] & bit(static_cast<std::uint32_t>(index))) != 0;
}

void set_bit(std::vector<std::uint64_t>& bits, std::size_t index) noexcept {
  bits[index / 64] |= bit(static_cast<std::uint32_t>(index));
}

/// For a set that is not empty, and has no bit below `word`, which it raises.
std::size_t take_lowest_bit(std::vector<std::uint64_t>& bits, std::size_t& word) noexcept {
  while (bits[word] == 0) ++word;
  return (word * 64) + lowest_bit(std::exchange(bits[word], bits[word] & (bits[word] - 1)));
}

/// Finds what a system reaches without declaring it, where that could race.
class RaceCheck final : public AccessCheck {
 public:
  RaceCheck(const StageGraph& graph, std::size_t node) noexcept : graph_(graph), node_(node) {}

  void check(ComponentId id, bool resource, bool writes) const override {
    const System& system = *graph_.nodes()[node_].system;
    const Access::Domain domain = resource ? Access::Domain::resource : Access::Domain::entities;
    if (graph_.nodes()[node_].due != nullptr && id == ComponentId::of<Time>() && !system.reaches_real_time()) {
      fail(text("the system \"", system.name,
                "\" runs every n ticks and reaches Time through a captured world, which has the delta of one tick. Use "
                "a Res<const Time>, or declare it with reads<Time>()"));
    }
    if (system.access.allows(id, domain, writes)) return;
    for (std::size_t other = 0; other < graph_.nodes().size(); ++other) {
      const StageGraph::Node& concurrent = graph_.nodes()[other];
      if (!graph_.may_overlap(node_, other) || !concurrent.access().allows(id, domain, !writes)) continue;
      fail(text("the system \"", system.name, "\" ", writes ? "writes " : "reads ", id.name(),
                " without declaring it, and may run beside \"", concurrent.system->name,
                "\", which uses it too. Take it as a "
                "parameter, or declare it with reads, writes or uses"));
    }
  }

 private:
  const StageGraph& graph_;
  std::size_t node_;
};

}  // namespace

/// A set of nodes, added in rising order, that holds only the words which have a bit.
class NodeSet {
 public:
  void add(std::size_t node) {
    if (words_.empty() || words_.back().first != node / 64) words_.emplace_back(node / 64, 0);
    words_.back().second |= bit(static_cast<std::uint32_t>(node));
  }
  void add_to(std::vector<std::uint64_t>& bits) const noexcept {
    for (const auto& [word, mask] : words_) bits[word] |= mask;
  }

 private:
  std::vector<std::pair<std::size_t, std::uint64_t>> words_;
};

/// Neighbouring nodes, none of which runs alone.
class StageGraph::Batch final : public Work {
 public:
  Batch(StageGraph& graph, std::size_t first, std::size_t end, Core& core, Executor& executor) noexcept
      : Work(end - first, false),
        graph_(graph),
        end_(end),
        core_(core),
        executor_(executor),
        first_word_(first / 64),
        first_word_for_main_(first / 64) {
    for (std::size_t node = first; node < end; ++node) {
      const std::vector<std::size_t>& leaders = graph.nodes_[node].leaders;
      // A system that runs alone implies every other edge, so it is the only leader or none of them.
      graph.waiting_[node] = leaders.empty() || leaders[0] < first ? 0 : leaders.size();
      if (graph.waiting_[node] == 0) make_ready(node);
    }
  }

  void run(std::size_t node, Clock::time_point& now) noexcept override {
    graph_.run_shared(node, core_, executor_, now);
  }

  // The owner goes first for what only it can run, and leaves the rest to its helpers.
  std::size_t take(bool owner) noexcept override {
    if (owner && for_main_ != 0) {
      --for_main_;
      return take_lowest_bit(graph_.ready_for_main_, first_word_for_main_);
    }
    if (for_any_ == 0) return none;
    --for_any_;
    return take_lowest_bit(graph_.ready_, first_word_);
  }

  void finish(std::size_t node) noexcept override {
    for (const std::size_t follower : graph_.nodes_[node].followers) {
      if (follower < end_ && --graph_.waiting_[follower] == 0) make_ready(follower);
    }
  }

  [[nodiscard]] std::size_t offered() const noexcept override { return for_any_; }

 private:
  void make_ready(std::size_t node) noexcept {
    const bool main_thread = graph_.nodes_[node].system->main_thread;
    set_bit(main_thread ? graph_.ready_for_main_ : graph_.ready_, node);
    ++(main_thread ? for_main_ : for_any_);
    std::size_t& first_word = main_thread ? first_word_for_main_ : first_word_;
    first_word = std::min(first_word, node / 64);
  }

  StageGraph& graph_;
  std::size_t end_;
  Core& core_;
  Executor& executor_;
  std::size_t for_any_ = 0;
  std::size_t for_main_ = 0;
  /// No ready node is in a word below these.
  std::size_t first_word_;
  std::size_t first_word_for_main_;
};

/// What the nodes so far use, so that a new one is compared only with those that it could conflict with.
struct StageGraph::Usage {
  struct Users {
    NodeSet readers;
    NodeSet writers;
  };

  /// Sets a bit in `candidates` for each earlier node that this one may have to wait for, and then counts it as
  /// earlier.
  void find_candidates(const Node& node, std::size_t index) {
    candidates.assign((index + 63) / 64, 0);
    if (last_alone) set_bit(candidates, *last_alone);
    if (node.system->runs_alone) {
      for (std::size_t earlier = last_alone.value_or(0); earlier < index; ++earlier) set_bit(candidates, earlier);
      last_alone = index;
      return;
    }
    for (const std::size_t leader : node.told_to_follow) set_bit(candidates, leader);
    node.access().for_each_use([&](std::uint32_t key, bool writes) {
      users[key].writers.add_to(candidates);
      if (writes) users[key].readers.add_to(candidates);
    });
    node.access().for_each_use(
        [&](std::uint32_t key, bool writes) { (writes ? users[key].writers : users[key].readers).add(index); });
  }

  std::unordered_map<std::uint32_t, Users> users;
  std::optional<std::size_t> last_alone;
  std::vector<std::uint64_t> candidates;
  /// The systems whose events no SameTick reader has taken into the channel yet.
  std::unordered_map<const EventChannel*, std::vector<const System*>> senders;
};

StageGraph::StageGraph(std::vector<OrderedSystem> order)
    : waiting_(order.size()), passed_(order.size()), ready_((order.size() + 63) / 64), ready_for_main_(ready_.size()) {
  nodes_.reserve(order.size());
  Usage usage;
  for (OrderedSystem& system : order) {
    nodes_.push_back({std::move(system)});
    Node& node = nodes_.back();
    if (node.due != nullptr && node.system->reaches_real_time()) {
      node.wider_access = std::make_unique<Access>(node.system->access);
      node.wider_access->add(ComponentId::of<Time>(), Access::Domain::resource, true);
    }
    connect(nodes_.size() - 1, usage);
  }
}

void StageGraph::add_edge(std::size_t leader, std::size_t follower) {
  Node& node = nodes_[follower];
  Node& other = nodes_[leader];
  node.leaders.push_back(leader);
  other.followers.push_back(follower);
  if (node.ancestors.size() <= leader / 64) node.ancestors.resize((leader / 64) + 1);
  set_bit(node.ancestors, leader);
  for (std::size_t word = 0; word < other.ancestors.size(); ++word) node.ancestors[word] |= other.ancestors[word];
}

void StageGraph::connect(std::size_t follower, Usage& usage) {
  Node& node = nodes_[follower];
  const System& system = *node.system;
  std::ranges::sort(node.told_to_follow);
  usage.find_candidates(node, follower);
  // From the nearest back, so that an edge is made only where no path leads yet.
  for (std::size_t word = usage.candidates.size(); word-- > 0;) {
    const auto reached = [&] { return word < node.ancestors.size() ? node.ancestors[word] : 0; };
    for (std::uint64_t left = usage.candidates[word] & ~reached(); left != 0; left &= ~reached()) {
      const std::size_t leader = (word * 64) + 63 - static_cast<std::size_t>(std::countl_zero(left));
      left &= ~bit(static_cast<std::uint32_t>(leader));
      const Node& other = nodes_[leader];
      if (system.runs_alone || other.system->runs_alone || node.access().conflicts_with(other.access()) ||
          std::ranges::binary_search(node.told_to_follow, leader)) {
        add_edge(leader, follower);
      }
    }
  }
  for (const EventCursor& reader : system.readers) {
    if (!reader.same_tick) continue;
    for (const System* sender : std::exchange(usage.senders[reader.channel], {})) {
      node.senders.emplace_back(sender, reader.channel);
    }
  }
  for (const auto& writer : system.writers) usage.senders[writer->channel].push_back(&system);
}

bool StageGraph::may_overlap(std::size_t left, std::size_t right) const noexcept {
  return left != right && !has_bit(nodes_[std::max(left, right)].ancestors, std::min(left, right));
}

std::string StageGraph::reason(std::size_t leader, std::size_t follower) const {
  const Node& first = nodes_[leader];
  const Node& second = nodes_[follower];
  const bool alone = first.system->runs_alone || second.system->runs_alone;
  std::string names = alone ? "World" : first.access().describe_conflict(second.access());
  if (std::ranges::binary_search(second.told_to_follow, leader)) {
    const bool is_of_set = second.kind == TurnKind::set_end || std::ranges::count(second.guards, leader) != 0;
    names += text(names.empty() ? "" : " ", is_of_set ? "(set)" : "(ordered)");
  }
  return names;
}

void StageGraph::take_turn(std::size_t node, Core& core, Clock::time_point& now) noexcept {
  const Node& turn = nodes_[node];
  System& system = *turn.system;
  bool passes = turn.due == nullptr || turn.due->has_value();
  for (const std::size_t guard : turn.guards) passes = passes && passed_[guard] != 0;
  if (!system.states.empty()) passes = passes && system.is_in_state(core);
  if (turn.kind == TurnKind::system) {
    system.ran = false;
    passes = passes && system.run(core, now, turn.due != nullptr ? *turn.due : std::nullopt);
  }
  // Most systems guard nothing, and so share no cache line with those on other threads.
  if (turn.kind == TurnKind::set_start || system.condition_of != nullptr) passed_[node] = passes ? 1 : 0;
}

void StageGraph::run_shared(std::size_t node, Core& core, Executor& executor, Clock::time_point& now) noexcept {
  System& system = *nodes_[node].system;
  const RaceCheck check(*this, node);
  Task task(core, nullptr);
  task.executor = &executor;
  task.system = system.name;
  task.access = &check;
  system.thrown.run([&] {
    for (const auto& [sender, channel] : nodes_[node].senders) sender->flush_events(channel);
  });
  take_turn(node, core, now);
}

void StageGraph::run(Core& core, Executor& executor, Clock::time_point& now, FunctionRef<void()> after_alone,
                     const TurnObserver* observer) {
  const auto observe = [&](const Node& node) {
    if (observer != nullptr && node.kind == TurnKind::system) (*observer)(*node.system, false);
  };
  const std::size_t threads = executor.threads();
  std::size_t flushed = 0;
  for (std::size_t first = 0, end = 0; first < nodes_.size(); first = end) {
    if (nodes_[end++].system->runs_alone) {
      // A system that runs alone may send events itself, or take a snapshot.
      for (; flushed < first; ++flushed) nodes_[flushed].system->flush_events();
      take_turn(first, core, now);
      after_alone();
      observe(nodes_[first]);
      continue;
    }
    while (observer == nullptr && end < nodes_.size() && !nodes_[end].system->runs_alone) ++end;
    Scope scope(core);
    if (threads > 1 && end - first > 1) {
      Batch batch(*this, first, end, core, executor);
      executor.dispatcher().run(batch, threads, std::exchange(now, {}));
    } else {
      for (std::size_t node = first; node < end; ++node) run_shared(node, core, executor, now);
    }
    scope.finish();
    observe(nodes_[first]);
  }
}

}  // namespace quire::detail
