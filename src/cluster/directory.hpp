#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "cluster/ranks.hpp"
#include "cluster/roster.hpp"

namespace quire::detail::clustering {

/// Finds the ranks of entities of which nothing but the id is known. Each rank keeps the entries of an equal share of
/// the ids. It is empty until it is first asked, and is brought up to date only then.
class Directory {
 public:
  /// Collective. The rank of each id, or unknown_rank if none has it.
  Result<std::vector<int>> locate(Ranks& ranks, const Roster& roster, std::span<const GlobalId> ids);

 private:
  Result<void> update(Ranks& ranks, const Roster& roster);

  /// In rising order, this rank's ids as the others were last told them.
  std::vector<GlobalId> announced_;
  std::unordered_map<GlobalId, int> owners_;
};

/// Collective. Asks the rank `whom(i)` about each of the ids, and returns what its `answer(asker, id)` has given.
Result<std::vector<int>> ask_about(Ranks& ranks, std::span<const GlobalId> ids, FunctionRef<int(std::size_t)> whom,
                                   FunctionRef<int(int, GlobalId)> answer);

}  // namespace quire::detail::clustering
