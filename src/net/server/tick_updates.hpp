// One tick's changes, packed once for all the clients that see everything and have lost nothing.
#pragma once

#include <deque>
#include <vector>

#include "net/server/packet_filler.hpp"
#include "net/server/update_builder.hpp"

namespace quire::detail::replication {

class TickUpdates {
 public:
  /// The entities of 64 indices in a row that have changed.
  struct ChangedWord {
    std::uint32_t word;
    std::uint64_t bits;
  };

  /// For the clients that have every change up to one tick, and had each on time.
  struct Shared {
    Tick settled = 0;
    PacketFiller filler;
    /// The entities whose update is not the same for all of those, or is longer than a packet. By rising index.
    std::vector<std::uint32_t> others;
  };

  TickUpdates(const KindCatalog& catalog, const Shadow& shadow, const Audiences& audiences) noexcept
      : builder(catalog, shadow, audiences), shadow_(shadow) {}

  /// Takes in the shadow's tick.
  void begin();
  /// By rising word. It leaves out those that were born in this tick.
  [[nodiscard]] std::span<const ChangedWord> changed() const noexcept { return changed_; }
  /// The ticks that the packets for clients with that settled tick refer to.
  [[nodiscard]] KnownTicks ticks_for(Tick settled) const noexcept;
  /// Packs them at the first call of a tick.
  [[nodiscard]] Shared& shared_for(Tick settled);

  /// One client at a time may use these too.
  UpdateBuilder builder;
  PacketFiller independent;
  PacketFiller dependent;
  /// Has no body.
  Packet idle;

 private:
  const Shadow& shadow_;
  std::vector<ChangedWord> changed_;
  /// By word, and all 0 between ticks.
  std::vector<std::uint64_t> bits_;
  std::vector<std::uint32_t> indices_;
  std::deque<Shared> shared_;
  std::size_t used_ = 0;
};

}  // namespace quire::detail::replication
