#include "save/load/stage_unknown.hpp"

#include <algorithm>

#include "core/access/bulk_insert.hpp"
#include "core/types/encoding/walker.hpp"
#include "core/types/numbers.hpp"
#include "save/load/outside_references.hpp"
#include "save/load/unknown_claim.hpp"
#include "save/memory_limit.hpp"

namespace quire::detail {
namespace {

// Defined in this file so that it is linked into every program that loads.
const UnknownClaimOffer unknown_claim_offer;

}  // namespace

Result<void> UnknownStager::add_column(const SavedTable& table, const SavedColumn& column) {
  ByteReader in(column.values());
  for (std::size_t row = 0; row < table.ids.size(); ++row) {
    Unknown& unknown = unknown_of(table.ids[row]);
    if (const Result<void> added = add_value(column.component, in, unknown); !added) {
      return Error(added.error().code(),
                   text(line_prefix(column.lines, row), "entity ", table.ids[row], ", ", added.error().message()));
    }
    unknown.values.back().row = static_cast<std::uint32_t>(row);
  }
  return {};
}

Result<void> UnknownStager::add_links(const SavedRelation& relation, std::span<const FileLink> links) {
  if (!budget_.spend(links.size(), unknown_value_cost)) return budget_.error();
  const std::vector<ByteSpan> values = link_values(document_, relation);
  std::uint32_t number = 0;
  for (const FileLink& link : links) {
    const bool is_detached = !document_.ids.contains(link.source);
    Unknown& unknown = is_detached ? resources_ : unknown_of(link.source);
    if (values.empty()) {
      add_blank(relation.component, unknown).has_bytes = false;
    } else {
      ByteReader in(values[link.number]);
      if (Result<void> added = add_value(relation.component, in, unknown); !added) return added;
    }
    unknown.values.back().link_number = ++number;
    if (is_detached) unknown.values.back().references.push_back(link.source);
    unknown.values.back().references.push_back(link.target);
  }
  return {};
}

Result<void> UnknownStager::add_resource(const SavedColumn& column) {
  ByteReader in(column.values());
  return add_value(column.component, in, resources_);
}

Result<void> UnknownStager::add_value(std::uint32_t component, ByteReader& in, Unknown& unknown) {
  const SavedComponent& saved = document_.components[component];
  Walker walker(document_.schema, budget_);
  const ByteSpan bytes = walker.next(saved.type, in);
  if (!budget_.spend(unknown_value_cost + (2 * bytes.size()))) return located(saved.name, budget_.error());
  UnknownValue& value = add_blank(component, unknown);
  const auto keep = [&](Walker& finder, ByteSpan kept) {
    value.bytes = as_chars(kept);
    value.references.clear();
    finder.for_each_entity(saved.type, kept, [&](std::size_t offset) {
      value.references.push_back(load_as<Entity>(kept.data() + offset));
    });
  };
  keep(walker, bytes);
  if (budget_.exceeded()) return located(saved.name, budget_.error());

  const auto is_outside = [&](Entity entity) { return entity && !document_.ids.contains(entity); };
  if (mode_ != LoadMode::merge || std::ranges::none_of(value.references, is_outside)) return {};
  const Result<Bytes> cut = without_outside_references(document_, component, bytes, losses_);
  if (!cut) return cut.error();
  Budget unlimited;
  Walker again(document_.schema, unlimited);
  keep(again, *cut);
  return {};
}

UnknownValue& UnknownStager::add_blank(std::uint32_t component, Unknown& unknown) {
  if (!types_)
    types_ = std::make_shared<UnknownTypes>(UnknownTypes{document_.schema, document_.components, losses_.options()});
  UnknownValue& value = unknown.values.emplace_back();
  value.types = types_;
  value.component = component;
  return value;
}

Unknown& UnknownStager::unknown_of(Entity entity) {
  slots_.resize(document_.ids.size());
  std::uint32_t& slot = slots_[document_.ids.rank(entity)];
  if (slot == 0) {
    ids_.push_back(entity);
    unknowns_.emplace_back();
    slot = static_cast<std::uint32_t>(unknowns_.size());
  }
  return unknowns_[slot - 1];
}

void UnknownStager::finish(StagedFile& staged) {
  const Component& component = *ComponentId::of<Unknown>().component();
  if (!ids_.empty()) {
    staged.unknown_owners = std::move(ids_);
    StagedTable& table = staged.extras.emplace_back();
    table.ids = staged.unknown_owners;
    StagedValues& values = table.columns.emplace_back(component, unknowns_.size());
    for (Unknown& unknown : unknowns_) *static_cast<Unknown*>(values.add_default()) = std::move(unknown);
  }
  if (!resources_.values.empty()) {
    *static_cast<Unknown*>(staged.resources.emplace_back(component, 1).add_default()) = std::move(resources_);
  }
}

}  // namespace quire::detail
