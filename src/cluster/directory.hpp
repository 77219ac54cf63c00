#pragma once

#include <span>
#include <utility>
#include <vector>

#include "cluster/ranks.hpp"
#include "cluster/roster.hpp"

namespace quire::detail::clustering {

/// Which rank has each id. Each rank keeps the entries of an equal share of the ids, as of the last update.
class Directory {
 public:
  /// Collective. An error if two ranks have one id.
  Result<void> update(Ranks& ranks, const Roster& roster);
  /// Collective. Updates it, and gives the rank of each id, or unknown_rank if none has it.
  Result<std::vector<int>> locate(Ranks& ranks, const Roster& roster, std::span<const GlobalId> ids);

 private:
  using Entry = std::pair<GlobalId, int>;

  /// In rising order, this rank's ids as the others were last told them.
  std::vector<GlobalId> announced_;
  /// Sorted.
  std::vector<Entry> entries_;
};

/// Collective. Asks the rank `whom(i)` about each of the ids, and returns what its `answer(asker, id)` has given.
Result<std::vector<int>> ask_about(Ranks& ranks, std::span<const GlobalId> ids, FunctionRef<int(std::size_t)> whom,
                                   FunctionRef<int(int, GlobalId)> answer);

}  // namespace quire::detail::clustering
