#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "cluster/roster.hpp"

namespace quire::detail::clustering {

/// The counts from which ids and the order of events follow. They are the same on every rank.
struct Counters {
  /// Rises whenever entities may have changed rank, so that it orders one sender's events from before and after.
  std::uint64_t settlings = 0;
  /// The last tick in which ids were given out, and in how many rounds.
  std::uint64_t birth_tick = 0;
  std::uint64_t birth_rounds = 0;
};
QUIRE_FIELDS(Counters, (settlings, birth_tick, birth_rounds));

/// What a rank keeps for its next exchange. A resource of its world shares it, so snapshots hold a copy.
struct Pending {
  Counters counters;
  /// An entity for each event that waits. Made by the first.
  std::optional<World> outbox;
  std::uint64_t events_sent = 0;
  /// How many ids each parent has asked for in this round, by its id and the system's place.
  std::map<std::pair<GlobalId, std::uint64_t>, std::uint64_t> births;

  /// Null in a copy, which instead has the members that had died, since fields may still name them.
  const Roster* roster = nullptr;
  std::vector<Member> dead;
};

}  // namespace quire::detail::clustering
