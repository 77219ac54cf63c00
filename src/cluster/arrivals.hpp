#pragma once

#include <cstddef>
#include <vector>

#include "cluster/parcel.hpp"
#include "cluster/roster.hpp"

namespace quire::detail::clustering {

/// Puts the records of parcels into a world.
class Arrivals {
 public:
  explicit Arrivals(Roster& roster);

  /// Gives `member`, which has the record's id and image, exactly the record's values, or spawns it if null. With
  /// `as_ghost`, it is then a ghost of the sender's. Null if the world is full.
  Member* place(ArrivingEntity& arriving, Member* member, bool as_ghost);
  /// Takes from a ghost all but its id.
  void strip(const Member& ghost);
  /// Makes the links of all that was placed.
  Result<void> finish();

 private:
  struct WaitingLink {
    Entity source;
    ArrivingLink link;
  };

  /// Values that the entity has already are written in place, with no hooks.
  void set_values(Entity entity, ComponentValues values, bool keeps_links);
  [[nodiscard]] bool has_links(Entity entity, std::span<const ArrivingLink> links) const;

  Roster& roster_;
  World& world_;
  Core& core_;
  const Component* ghost_;
  const Component* global_id_;
  bool has_hooks_;
  bool has_relations_;
  ValueCodec codec_;
  std::vector<WaitingLink> waiting_;
  std::vector<ComponentValue> given_;
  std::vector<ComponentId> surplus_;
};

}  // namespace quire::detail::clustering
