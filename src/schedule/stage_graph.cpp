#include "schedule/stage_graph.hpp"

#include <algorithm>

namespace quire::detail {
namespace {

bool has_bit(const std::vector<std::uint64_t>& bits, std::size_t index) noexcept {
  return (bits[index / 64] & bit(static_cast<std::uint32_t>(index))) != 0;
}

void set_bit(std::vector<std::uint64_t>& bits, std::size_t index) noexcept {
  bits[index / 64] |= bit(static_cast<std::uint32_t>(index));
}

/// For a set that is not empty.
std::size_t take_lowest_bit(std::vector<std::uint64_t>& bits) noexcept {
  std::size_t word = 0;
  while (bits[word] == 0) ++word;
  return (word * 64) + lowest_bit(std::exchange(bits[word], bits[word] & (bits[word] - 1)));
}

/// Finds what a system reaches without declaring it, where that could race.
class RaceCheck final : public AccessCheck {
 public:
  RaceCheck(const StageGraph& graph, std::size_t node) noexcept : graph_(graph), node_(node) {}

  void check(ComponentId id, bool resource, bool writes) const override {
    const System& system = *graph_.nodes()[node_].system;
    const Access::Place place = resource ? Access::Place::resource : Access::Place::entities;
    if (system.access.allows(id, place, writes)) return;
    for (std::size_t other = 0; other < graph_.nodes().size(); ++other) {
      const System& rival = *graph_.nodes()[other].system;
      if (!graph_.may_overlap(node_, other) || !rival.access.allows(id, place, !writes)) continue;
      fail(text("the system \"", system.name, "\" ", writes ? "writes " : "reads ", id.name(),
                " without declaring it, and may run beside \"", rival.name,
                "\", which uses it too. Take it as a "
                "parameter, or declare it with reads, writes or uses"));
    }
  }

 private:
  const StageGraph& graph_;
  std::size_t node_;
};

}  // namespace

/// Neighbouring nodes, none of which runs alone.
class StageGraph::Stretch final : public Work {
 public:
  Stretch(StageGraph& graph, std::size_t first, std::size_t end, Core& core, Executor& executor) noexcept
      : Work(end - first, false), graph_(graph), end_(end), core_(core), executor_(executor) {
    for (std::size_t node = first; node < end; ++node) {
      const std::vector<std::size_t>& leaders = graph.nodes_[node].leaders;
      // A system that runs alone implies every other edge, so it is the only leader or none of them.
      graph.waiting_[node] = leaders.empty() || leaders[0] < first ? 0 : leaders.size();
      if (graph.waiting_[node] == 0) make_ready(node);
    }
  }

  void run(std::size_t node, SpanTime& now) noexcept override { graph_.run_shared(node, core_, executor_, now); }

  // The owner goes first for what only it can run, and leaves the rest to its helpers.
  std::size_t take(bool owner) noexcept override {
    if (owner && for_main_ != 0) {
      --for_main_;
      return take_lowest_bit(graph_.ready_for_main_);
    }
    if (for_any_ == 0) return none;
    --for_any_;
    return take_lowest_bit(graph_.ready_);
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
  }

  StageGraph& graph_;
  std::size_t end_;
  Core& core_;
  Executor& executor_;
  std::size_t for_any_ = 0;
  std::size_t for_main_ = 0;
};

StageGraph::StageGraph(std::vector<OrderedSystem> order)
    : waiting_(order.size()), ready_((order.size() + 63) / 64), ready_for_main_(ready_.size()) {
  nodes_.reserve(order.size());
  for (OrderedSystem& system : order) {
    nodes_.push_back({std::move(system)});
    connect(nodes_.size() - 1);
  }
}

void StageGraph::connect(std::size_t follower) {
  Node& node = nodes_[follower];
  const System& system = *node.system;
  node.ancestors.resize((follower + 63) / 64);
  std::ranges::sort(node.told_to_follow);
  // From the nearest back, so that an edge is made only where no path leads yet.
  for (std::size_t leader = follower; leader-- > 0;) {
    if (has_bit(node.ancestors, leader)) continue;
    Node& other = nodes_[leader];
    if (!system.runs_alone && !other.system->runs_alone && !system.access.conflicts_with(other.system->access) &&
        !std::ranges::binary_search(node.told_to_follow, leader)) {
      continue;
    }
    node.leaders.push_back(leader);
    other.followers.push_back(follower);
    set_bit(node.ancestors, leader);
    for (std::size_t word = 0; word < other.ancestors.size(); ++word) node.ancestors[word] |= other.ancestors[word];
  }
  for (const EventCursor& reader : system.readers) {
    for (std::size_t earlier = 0; earlier < follower && reader.same_tick; ++earlier) {
      const System* sender = nodes_[earlier].system;
      if (std::ranges::count(sender->writers, reader.channel, &EventSource::channel) != 0) {
        node.senders.emplace_back(sender, reader.channel);
      }
    }
  }
}

bool StageGraph::may_overlap(std::size_t left, std::size_t right) const noexcept {
  return left != right && !has_bit(nodes_[std::max(left, right)].ancestors, std::min(left, right));
}

std::string StageGraph::reason(std::size_t leader, std::size_t follower) const {
  const System& first = *nodes_[leader].system;
  const System& second = *nodes_[follower].system;
  std::string names = first.runs_alone || second.runs_alone ? "World" : first.access.describe_conflict(second.access);
  if (std::ranges::binary_search(nodes_[follower].told_to_follow, leader)) {
    names += names.empty() ? "(ordered)" : " (ordered)";
  }
  return names;
}

void StageGraph::run_shared(std::size_t node, Core& core, Executor& executor, SpanTime& now) const noexcept {
  System& system = *nodes_[node].system;
  const RaceCheck check(*this, node);
  Task task(core, nullptr);
  task.executor = &executor;
  task.system = system.name;
  task.access = &check;
  system.thrown.run([&] {
    for (const auto& [sender, channel] : nodes_[node].senders) sender->flush_events(channel);
  });
  system.run(core, now);
}

void StageGraph::run(Core& core, Executor& executor, SpanTime& now, FunctionRef<void()> after_alone) {
  const std::size_t threads = executor.threads();
  std::size_t flushed = 0;
  for (std::size_t first = 0, end = 0; first < nodes_.size(); first = end) {
    if (nodes_[end++].system->runs_alone) {
      // It may send events itself, or take a snapshot.
      for (; flushed < first; ++flushed) nodes_[flushed].system->flush_events();
      nodes_[first].system->run(core, now);
      after_alone();
      continue;
    }
    while (end < nodes_.size() && !nodes_[end].system->runs_alone) ++end;
    Scope scope(core);
    if (threads > 1 && end - first > 1) {
      Stretch stretch(*this, first, end, core, executor);
      executor.crew().run(stretch, threads);
      now = {};
    } else {
      for (std::size_t node = first; node < end; ++node) run_shared(node, core, executor, now);
    }
    scope.finish();
  }
}

}  // namespace quire::detail
