#include "core/structural/prefab_data.hpp"

#include "core/world/core.hpp"

namespace quire::detail {
namespace {

template <class F>
void for_each_prefab_type(const CommandList& entities, F&& visit) {
  for (const Command* entity = entities.front(); entity != nullptr; entity = entity->next) {
    for (const Component* component : entity->bundle->components) visit(*component);
  }
}

/// A component that a copy would have only as an unknown value, where no one who uses it would see it. Or null.
const Component* claimed_since(const CommandList& entities, const Component& holder) {
  const auto find = process().find_claimable.load();
  for (const Command* entity = entities.front(); entity != nullptr && find != nullptr; entity = entity->next) {
    for (const ComponentValue& value : std::span(entity->values, entity->bundle->size())) {
      if (const Component* known = value.component == holder.id() ? find(value.value) : nullptr) return known;
    }
  }
  return nullptr;
}

}  // namespace

Result<void> PrefabData::check_not_stale(const Core& core) const {
  const bool may_be_stale = core.plugins.kept_names.holder != nullptr || process().registry.any_stale();
  return may_be_stale ? check_types(core) : Result<void>();
}

Result<void> PrefabData::check_types(const Core& core) const {
  const Component* holder = core.plugins.kept_names.holder;
  const Component* claimed = holder != nullptr ? claimed_since(entities, *holder) : nullptr;
  if (claimed == nullptr && !process().registry.any_stale()) return {};
  std::string why = lost.empty() ? "" : text("the plugin of ", lost, " has been unloaded since");
  if (claimed != nullptr) why = text(claimed->name, " was still unknown when");
  const auto check = [&](const Component& component) {
    if (why.empty()) why = why_stale(component, core.plugins.copy());
  };
  for_each_prefab_type(entities, check);
  for (const Link& link : links) check(*link.relation);
  if (why.empty()) return {};
  return Error(ErrorCode::incompatible,
               text("cannot instantiate a prefab: ", why, " it was captured. Capture it again"));
}

void PrefabData::release(const Unload& unload) {
  bool is_lost = false;
  const auto look_at = [&](const Component& component) {
    if (component.trivial || !unload.takes(component)) return;
    lost = component.name;
    is_lost = true;
  };
  for_each_prefab_type(entities, look_at);
  for_each_prefab_type(link_values, look_at);
  if (!is_lost) return;
  entities.clear();
  links.clear();
  link_values.clear();
}

void for_each_model(const Prefab& prefab, FunctionRef<void(Entity, ComponentValues)> visit) {
  for (const Command* model = prefab.data().entities.front(); model != nullptr; model = model->next) {
    visit(model->subject.entity, ComponentValues(model->values, model->bundle->size()));
  }
}

void for_each_link(const Prefab& prefab, FunctionRef<void(Entity, Entity, const ComponentValue&)> visit) {
  for (const PrefabData::Link& link : prefab.data().links)
    visit(link.source, link.target,
          link.value != nullptr ? *link.value : ComponentValue::default_of(link.relation->id()));
}

const Bundle& root_bundle(const Prefab& prefab) { return *prefab.data().entities.front()->bundle; }

Result<void> check_not_stale(const Prefab& prefab, const Core& core) { return prefab.data().check_not_stale(core); }

}  // namespace quire::detail
