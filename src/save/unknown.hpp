// Where a world keeps what it loaded but has no type for.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "quire/core/describe.hpp"
#include "quire/core/detail/function.hpp"
#include "quire/save/load.hpp"
#include "save/document.hpp"

namespace quire::detail {

/// The part of a loaded file that gives its unknown values their meaning.
struct UnknownTypes {
  Schema schema;
  std::vector<SavedComponent> components;
  /// Those of the load, which still decide what may be lost once a type is known.
  LoadOptions options;
};

struct UnknownValue {
  std::shared_ptr<const UnknownTypes> types;
  std::uint32_t component = 0;
  /// For a link, one above its index among the links of its relation. Its target is the last reference.
  std::uint32_t link_number = 0;
  /// Where it was in its column, which for a pool is its order.
  std::uint32_t row = 0;
  /// False for a link that has no value.
  bool has_bytes = true;
  std::string bytes;
  /// The entities in `bytes`. They are a listed field so that merges and prefabs rewrite them.
  std::vector<Entity> references;

  /// For a link. One whose source was detached is kept with the resources, and has that before its target.
  [[nodiscard]] Entity source(Entity holder) const { return holder ? holder : references[references.size() - 2]; }
};
QUIRE_FIELDS(UnknownValue, (QUIRE_SKIP(types), component, link_number, row, has_bytes, bytes, references));

/// Appends its bytes, with the entities that it refers to now.
void append_value(const UnknownValue& value, Bytes& out);

/// An ordinary component and resource, so that it dies with its entity and is copied by snapshots and prefabs. It is
/// transient because a save writes its values under their own names instead.
struct Unknown {
  std::vector<UnknownValue> values;
};
QUIRE_COMPONENT(Unknown, "quire::unknown", (values), pooled, transient, uncounted);

/// Calls `visit` for each entity that has unknown values, and last with the null entity for the resources.
void for_each_unknown(const Core& core, FunctionRef<void(Entity, const Unknown&)> visit);

}  // namespace quire::detail
