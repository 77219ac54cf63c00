#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/access/events.hpp"
#include "schedule/system_order.hpp"

namespace quire::detail {

/// Looks at the world after a system has run, and with `applied` after its commands have been applied.
using TurnObserver = FunctionRef<void(const System& system, bool applied)>;

/// The systems of one stage in their serial order, and which must wait for which.
class StageGraph {
 public:
  struct Node : OrderedSystem {
    /// The nodes that it waits for and that wait for it, without those that other edges imply.
    std::vector<std::size_t> leaders{};
    std::vector<std::size_t> followers{};
    /// A bit for each earlier node that ends before it starts, up to the last of those.
    std::vector<std::uint64_t> ancestors{};
    /// For each of its SameTick readers, the systems since the last such reader that send to that channel.
    std::vector<std::pair<const System*, const EventChannel*>> senders{};
    /// Set if it has an `every` and reaches the real Time: its system's access, and a write of the delta.
    std::unique_ptr<Access> wider_access{};

    [[nodiscard]] const Access& access() const noexcept { return wider_access ? *wider_access : system->access; }
  };

  StageGraph() = default;
  explicit StageGraph(std::vector<OrderedSystem> order);

  [[nodiscard]] const std::vector<Node>& nodes() const noexcept { return nodes_; }
  [[nodiscard]] bool may_overlap(std::size_t left, std::size_t right) const noexcept;
  /// Why a node waits for one of its leaders.
  [[nodiscard]] std::string reason(std::size_t leader, std::size_t follower) const;

  /// Runs the systems. It applies no commands, and leaves their exceptions and some of their events with them.
  /// `after_alone` follows each system that has had the world to itself.
  void run(Core& core, Executor& executor, Clock::time_point& now, FunctionRef<void()> after_alone,
           const TurnObserver* observer);

 private:
  class Batch;
  struct Usage;

  void connect(std::size_t follower, Usage& usage);
  void add_edge(std::size_t leader, std::size_t follower);
  void run_shared(std::size_t node, Core& core, Executor& executor, Clock::time_point& now) noexcept;
  /// Runs the system, unless its sets, its states or its `every` say no.
  void take_turn(std::size_t node, Core& core, Clock::time_point& now) noexcept;

  std::vector<Node> nodes_;
  // The state of one run, kept here so that it allocates nothing.
  std::vector<std::size_t> waiting_;
  /// Whether each node has let those that it guards run. Not bits, since several threads write them.
  std::vector<std::uint8_t> passed_;
  std::vector<std::uint64_t> ready_;
  std::vector<std::uint64_t> ready_for_main_;
};

}  // namespace quire::detail
