#include "save/stage_unknown.hpp"

#include "codec/walker.hpp"
#include "core/numbers.hpp"

namespace quire::detail {
namespace {

constexpr std::size_t unknown_value_price = 2 * sizeof(UnknownValue);

}  // namespace

Result<void> UnknownStager::add_column(const Table& table, const SavedColumn& column) {
  ByteReader in(column.values());
  for (const Entity entity : table.ids) {
    if (!add_value(column.component, in, keeper_of(entity))) return located(document_.name(column), budget_.error());
  }
  return {};
}

Result<void> UnknownStager::add_links(std::uint32_t component, std::span<const SavedLink> links) {
  if (!budget_.spend(links.size(), unknown_value_price)) return budget_.error();
  for (std::uint32_t i = 0; i < links.size(); ++i) {
    UnknownValue& value = add_blank(component, keeper_of(links[i].source));
    value.link_number = i + 1;
    value.references = {links[i].target};
  }
  return {};
}

Result<void> UnknownStager::add_resource(const SavedColumn& column) {
  ByteReader in(column.values());
  if (!add_value(column.component, in, resources_)) return located(document_.name(column), budget_.error());
  return {};
}

bool UnknownStager::add_value(std::uint32_t component, ByteReader& in, Unknown& keeper) {
  const std::uint32_t type = document_.components[component].type;
  Walker walker(document_.schema, budget_);
  const ByteSpan bytes = walker.next(type, in);
  if (!budget_.spend(unknown_value_price + (2 * bytes.size()))) return false;
  UnknownValue& value = add_blank(component, keeper);
  value.bytes = as_chars(bytes);
  walker.for_each_entity(type, bytes, [&](std::size_t offset) {
    const auto entity = load_as<Entity>(bytes.data() + offset);
    value.references.push_back(mode_ == LoadMode::merge && !document_.ids.contains(entity) ? Entity{} : entity);
  });
  return !budget_.exceeded();
}

UnknownValue& UnknownStager::add_blank(std::uint32_t component, Unknown& keeper) {
  if (!types_) types_ = std::make_shared<UnknownTypes>(UnknownTypes{document_.schema, document_.components});
  UnknownValue& value = keeper.values.emplace_back();
  value.types = types_;
  value.component = component;
  return value;
}

Unknown& UnknownStager::keeper_of(Entity entity) {
  slots_.resize(document_.ids.size());
  std::uint32_t& slot = slots_[document_.ids.place(entity)];
  if (slot == 0) {
    ids_.push_back(entity);
    keepers_.emplace_back();
    slot = static_cast<std::uint32_t>(keepers_.size());
  }
  return keepers_[slot - 1];
}

void UnknownStager::finish(Staged& staged) {
  const Component& component = *ComponentId::of<Unknown>().component();
  if (!ids_.empty()) {
    staged.keepers = std::move(ids_);
    StagedTable& table = staged.extras.emplace_back();
    table.ids = staged.keepers;
    StagedValues& values = table.columns.emplace_back(component, keepers_.size());
    for (Unknown& keeper : keepers_) *static_cast<Unknown*>(values.add_default()) = std::move(keeper);
  }
  if (!resources_.values.empty()) {
    *static_cast<Unknown*>(staged.resources.emplace_back(component, 1).add_default()) = std::move(resources_);
  }
}

}  // namespace quire::detail
