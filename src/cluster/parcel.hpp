// Entities as one rank sends them to another. Both run the same schema, so this is never stored.
//
// A record is an id, an image, the number of a shape, and a value or a list of links for each type of that shape. A
// shape is spelled out where it is first used. An Entity is a number in the table of references that ends the parcel.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "cluster/ranks.hpp"
#include "cluster/roster.hpp"
#include "cluster/value_codec.hpp"

namespace quire::detail::clustering {

/// An entity on any rank, and where to ask after it.
struct Reference {
  GlobalId id;
  std::int64_t owner = unknown_rank;
};

/// Components, and Related<R> for the links of R.
using Shape = std::vector<const Component*>;

/// False for what stays behind: external types, and the two that a record's head stands for.
[[nodiscard]] bool travels(const Component& component);
/// Sets `shape` to the types of an entity that travel, described or not.
void find_shape(const Core& core, Entity entity, Shape& shape);

/// Writes a parcel for each rank that it is given records for.
class ParcelWriter {
 public:
  /// `roster` is of the world whose entities the values refer to, and `rank` has that.
  ParcelWriter(const Roster& roster, int rank) noexcept : roster_(&roster), rank_(rank) {}

  /// Changes the roster for the records that follow.
  void refer_to(const Roster& roster) noexcept { roster_ = &roster; }

  /// `holder` has the values. An error if one is undescribed or too deep.
  Result<void> write(int to, const Core& holder, Entity entity, GlobalId id, Image image, const Shape& shape);
  /// Ends the parcels.
  void finish(Mail& mail);

 private:
  struct Slot {
    const Component* component;
    bool is_plain;
  };
  struct Parcel {
    Bytes bytes;
    std::vector<Reference> references;
    std::map<Shape, std::pair<std::size_t, std::vector<Slot>>> shapes;
    decltype(shapes)::const_pointer last_shape = nullptr;
  };

  Result<void> write_shape(Parcel& parcel, GlobalId id, const Shape& shape);
  Entity refer(Parcel& parcel, Entity entity) const;

  const Roster* roster_;
  int rank_;
  ValueCodec codec_;
  std::map<int, Parcel> parcels_;
};

struct ArrivingLink {
  const Component* relation;
  Entity target;
  StagedValues value;
};

/// One entity of a parcel. Its values may lie in the parcel, where they are not aligned.
struct ArrivingEntity {
  int from = 0;
  GlobalId id;
  Image image{};
  std::vector<ComponentValue> values;
  /// Those of one relation come together, in the order related.
  std::vector<ArrivingLink> links;
  std::vector<StagedValues> decoded;
};

/// Calls `visit` for each record, once `resolve` has turned its references into entities. Null means that the world is
/// full.
Result<void> read_parcels(const Mail& mail, FunctionRef<Entity(const Reference&)> resolve,
                          FunctionRef<Result<void>(ArrivingEntity&)> visit);
/// An error if reading the parcels into the world would fail. It changes nothing.
Result<void> check_parcels(const Mail& mail, const Roster& roster,
                           FunctionRef<Result<void>(const ArrivingEntity&)> check);

}  // namespace quire::detail::clustering
