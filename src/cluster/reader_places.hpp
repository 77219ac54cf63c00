#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cluster/ranks.hpp"
#include "cluster/roster.hpp"
#include "core/access/system_state.hpp"

namespace quire::detail::clustering {

/// What the change readers and watches of a world's simulating systems have yet to see. Taken before entities move and
/// put back afterwards, it makes each entity as new to them as it was on the rank that it came from.
class ReaderPlaces {
 public:
  /// False if the world has no such reader or watch.
  [[nodiscard]] static bool are_in(const Core& core);

  explicit ReaderPlaces(const Core& core);

  /// Writes which of them have yet to see an entity that is about to leave.
  void write(Entity entity, GlobalId id, Bytes& out) const;
  /// None will be told that the entity has gone.
  void forget(Entity entity);
  /// Takes in what other ranks have written, once those entities are here.
  void read(const Mail& mail, const Roster& roster);
  void put_back();

 private:
  /// Names one list of one reader or watch, on every rank. Those of a system are consecutive.
  using List = std::uint64_t;

  struct System {
    SystemState* state;
    SystemImage image;
    List first_list;
  };

  /// The entities of a list that have not moved, and those that have come with it, sorted.
  [[nodiscard]] std::vector<Entity> updated(std::vector<Entity> entities, List list) const;
  void update(WatchPlace& watch, List unreported, List left) const;

  std::vector<System> systems_;
  /// The lists that each entity which has come or gone belongs in.
  std::unordered_map<Entity, std::vector<List>> moved_;
};

}  // namespace quire::detail::clustering
