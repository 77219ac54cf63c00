#include "save/keyframe.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "core/access/arrangement.hpp"
#include "core/access/bulk_insert.hpp"
#include "core/access/world_ref.hpp"
#include "core/types/registry/component_names.hpp"
#include "quire/core/describe.hpp"
#include "save/save_steps.hpp"
#include "save/skipped_numbers.hpp"

namespace quire::detail {

struct NamedType {
  std::string name;
  /// It is Related<R> for the R of that name.
  bool related = false;
};
QUIRE_FIELDS(NamedType, (name, related));

using NamedPage = ArrangedPage<NamedType>;
QUIRE_FIELDS(NamedPage, (id, order, position, open_position, capacity, used, age, listed, archetype, masked, live));
using NamedArrangement = Arrangement<NamedType>;
QUIRE_COMPONENT(NamedArrangement, "quire::arrangement", (pages, next_order, pools, relations), resource_only,
                transient);

namespace {

/// `convert(types)` gives the other form of a list of types.
template <class To, class From, class F>
Arrangement<To> converted(const Arrangement<From>& from, F convert) {
  Arrangement<To> to{{}, from.next_order, convert(from.pools), convert(from.relations)};
  to.pages.reserve(from.pages.size());
  for (const ArrangedPage<From>& page : from.pages) {
    to.pages.push_back({page.id, page.order, page.position, page.open_position, page.capacity, page.used, page.age,
                        page.listed, convert(page.archetype), convert(page.masked), page.live});
  }
  return to;
}

std::vector<NamedType> names_of_types(const std::vector<const Component*>& types) {
  std::vector<NamedType> names;
  names.reserve(types.size());
  for (const Component* type : types) names.push_back({type->link_type().name, type->relation != nullptr});
  return names;
}

/// Finds undescribed types too, since a page may still have a column for one that no entity has any longer.
class TypeFinder {
 public:
  TypeFinder() {
    for (const ComponentId id : ComponentId::all()) {
      if (!id.described() && id.component()->relation == nullptr) undescribed_.emplace(id.name(), id.component());
    }
  }

  /// It leaves out those that the program does not have.
  std::vector<const Component*> operator()(const std::vector<NamedType>& named) {
    std::vector<const Component*> types;
    for (const auto& [name, related] : named) {
      const Result<const Component*> described = names_.find(name);
      const Component* type = described ? *described : nullptr;
      if (const auto other = undescribed_.find(name); type == nullptr && other != undescribed_.end())
        type = other->second;
      if (type != nullptr && related) type = type->related;
      if (type != nullptr) types.push_back(type);
    }
    return types;
  }

 private:
  ComponentNames names_;
  std::map<std::string_view, const Component*> undescribed_;
};

bool charge_for_pages(const WorldArrangement& arrangement, Budget& budget) {
  constexpr std::size_t cost_of_id = 256;
  constexpr std::size_t cost_of_column = 512;
  std::uint32_t highest = 0;
  for (const auto& page : arrangement.pages) {
    highest = std::max(highest, page.id);
    if (!budget.spend(page.capacity, sizeof(Entity))) return false;
    for (const auto* types : {&page.archetype, &page.masked}) {
      for (const Component* type : *types) {
        if (!budget.spend(cost_of_column) || !budget.spend(page.capacity, type->size)) return false;
      }
    }
  }
  return budget.spend(highest, cost_of_id);
}

}  // namespace

Result<World> world_at(const World& program, const Snapshot& snapshot) {
  World copy(options_of(program.core()));
  if (const Result<void> restored = restore(copy, snapshot); !restored) return restored.error();
  return copy;
}

Result<Bytes> write_keyframe(const World& program, const Snapshot& snapshot) {
  Result<World> copy = world_at(program, snapshot);
  if (!copy) return copy.error();
  copy->set_resource(converted<NamedType>(arrangement_of(copy->core()), names_of_types));
  pack_skipped_numbers(*copy);
  return encode_keyframe(*copy, program);
}

Result<World> read_keyframe(const World& program, ByteSpan keyframe, std::uint64_t memory_limit) {
  const Result<Snapshot> present = snapshot(program);
  Result<World> copy = present ? world_at(program, *present) : present.error();
  if (!copy) return copy.error();
  if (const Result<void> loaded = load_keyframe(*copy, keyframe, memory_limit); !loaded) return loaded.error();
  if (const Result<void> whole = unpack_skipped_numbers(*copy); !whole) return whole.error();
  return copy;
}

Result<void> stage_arrangement(Batch& batch, Budget& budget) {
  const ComponentId id = ComponentId::of<NamedArrangement>();
  std::vector<StagedValues> others;
  bool found = false;
  for (StagedValues& resource : batch.resources) {
    if (resource.component().id() != id) {
      others.push_back(std::move(resource));
      continue;
    }
    found = true;
    const auto& named = *static_cast<const NamedArrangement*>(resource.value(0).value);
    batch.arrangement = converted<const Component*>(named, TypeFinder());
  }
  batch.resources.swap(others);
  if (!found) return Error(ErrorCode::corrupt, "it is a save, and no keyframe");
  return charge_for_pages(batch.arrangement, budget) ? Result<void>() : budget.error();
}

}  // namespace quire::detail
