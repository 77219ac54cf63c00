#include "core/structural/region/carrier.hpp"

#include <algorithm>
#include <utility>

#include "core/structural/changes_now.hpp"
#include "core/types/fingerprint.hpp"
#include "core/types/layout.hpp"
#include "core/types/staged_values.hpp"

namespace quire::detail {
namespace {

/// It is asked when a region is back already, so a lack of memory to compare with must not be an exception.
bool may_differ(const TypeInfo& type, const void* left, const void* right) {
  bool same = false;
  static_cast<void>(catch_bad_alloc([&] { same = values_match(type, left, right); }));
  return !same;
}

void* find(const Core& core, const RegionValue& value) noexcept {
  return const_cast<void*>(value.target ? LinkView(core, *value.component).value(value.entity, value.target)
                                        : core.find(value.entity, *value.component));
}

/// Goes by the listed fields, since a hook may rightly fill in a skipped one.
void undo_write(Core& core, const RegionValue& value, const void* original) {
  const Component& component = *value.component;
  const void* now = find(core, value);
  if (now == nullptr || !may_differ(*component.type, now, original)) return;
  void* written = value.target ? core.owner->link_mut(component.id(), value.entity, value.target)
                               : core.write(value.entity, component);
  restore_listed({*component.type, written}, {*component.type, original});
}

/// True of a container that can only be copied item by item, and has items that cannot be made.
bool cannot_be_filled(const TypeInfo& type) {
  if (type.lifetime.copy_construct != nullptr || type.access == nullptr) return false;
  const auto is_unmakeable = [](const TypeInfo* item) {
    return item != nullptr && item->lifetime.construct == nullptr;
  };
  return is_unmakeable(type.key) || is_unmakeable(type.element) ||
         std::ranges::any_of(type.fields, is_unmakeable, &Field::type);
}

bool can_copy_listed(const Component& component) {
  return is_copyable(component) || (component.kind != TypeKind::opaque && component.id().has_default() &&
                                    !any_type_in(*component.type, cannot_be_filled));
}

}  // namespace

ComponentValue Carrier::take(const RegionValue& value) {
  const Component& component = *value.component;
  if (!is_copied(component)) moved_.push_back(value);
  const bool copies = !component.trivial && is_copied(component);
  return copies ? ComponentValue::copy_of(component.id(), find(from_, value))
                : ComponentValue::moved_from(component.id(), find(from_, value));
}

void Carrier::carry(Entity entity) {
  components_.clear();
  values_.clear();
  from_.for_each_component(entity, [&](const Component& component) {
    if (component.relation != nullptr || component.attributes.external) return;
    components_.push_back(&component);
    values_.push_back(take({&component, entity}));
  });
  if (bundle_ == nullptr || bundle_->components != components_) bundle_ = &intern_bundle(ComponentValues(values_));
  insert_now(to_, entity, *bundle_, values_.data(), Insertion::exact);
}

void Carrier::carry(const Relation& relation, std::uint32_t link) {
  const RegionValue carried{&relation.tag(), relation[link].ends[0], relation[link].ends[1]};
  if (find(to_, carried) != nullptr) return;
  if (copies_ && relation.tag().size != 0) links_.push_back(carried);
  const ComponentValue value = take(carried);
  relate_now(to_, relation.tag(), carried.entity, carried.target, {&value, false});
}

void Carrier::move_again(bool forth) noexcept {
  for (const RegionValue& value : moved_) {
    void* here = find(from_, value);
    void* there = find(to_, value);
    if (there != nullptr)
      assign(ComponentValue::moved_from(value.component->id(), forth ? here : there), forth ? there : here);
  }
}

void Carrier::undo_writes(std::span<const Entity> ids) {
  const auto undo = [&](const RegionValue& value) {
    const Component& component = *value.component;
    if (component.size != 0 && is_in_regions(component) && is_copied(component))
      undo_write(to_, value, find(from_, value));
  };
  for (const Entity entity : ids)
    from_.for_each_component(entity, [&](const Component& component) { undo({&component, entity}); });
  for (const RegionValue& link : links_) undo(link);
}

void KeptValues::keep(const Relation& relation, std::span<const std::uint32_t> links) {
  for (const std::uint32_t link : links)
    keep({&relation.tag(), relation[link].ends[0], relation[link].ends[1]}, relation.value(link));
}

void KeptValues::keep(std::span<const RegionValue> values) {
  for (const RegionValue& value : values) keep(value, find(core_, value));
}

void KeptValues::keep(const RegionValue& value, const void* source) {
  const Component& component = *value.component;
  if (!core_.observers.any_hooks() || component.size == 0) return;
  auto known = is_kept_.find(&component);
  if (known == is_kept_.end())
    known = is_kept_.emplace(&component, is_in_regions(component) && can_copy_listed(component)).first;
  if (!known->second) return;

  TemporaryValue& copy = copies_.emplace_back(value).value;
  if (is_copyable(component)) {
    construct(ComponentValue::copy_of(component.id(), source), copy.get());
    copy.adopt();
  } else {
    construct_default(component, copy.get());
    copy.adopt();
    copy_listed(*component.type, copy.get(), source);
  }
}

void KeptValues::undo_writes() {
  for (const Copy& kept : copies_) undo_write(core_, kept.of, kept.value.get());
}

}  // namespace quire::detail
