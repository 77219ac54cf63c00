#include "core/resources.hpp"

#include "core/support.hpp"
#include "core/values.hpp"

namespace quire::detail {

void* Resources::write(const Component& component) noexcept {
  Entry* entry = entries_.find(component.index);
  if (entry == nullptr) return nullptr;
  entry->version = load_version(version_);
  return entry->value;
}

void* Resources::set(const ComponentValue& value) {
  const Component& component = component_of(value.component);
  if (component.attributes.entity_only) {
    fail(text(component.name, " is entity_only, and cannot be a resource. Put it on an entity"));
  }
  if (void* existing = write(component)) {
    assign(value, existing);
    return existing;
  }
  void* made = allocate(component);
  OnExit free([&] { deallocate(component, made); });
  construct(value, made);
  OnExit undo([&] { destroy(component, made); });
  if (void* existing = write(component)) {  // the constructor set one
    assign(ComponentValue::moved_from(value.component, made), existing);
    return existing;
  }
  make_room(in_order_);
  replace(component, made);
  in_order_.push_back(&component);
  undo.dismiss();
  free.dismiss();
  return made;
}

bool Resources::remove(const Component& component) noexcept {
  if (find(component) == nullptr) return false;
  void* value = std::exchange(*entries_.find(component.index), {nullptr, version_}).value;
  std::erase(in_order_, &component);
  destroy(component, value);
  deallocate(component, value);
  return true;
}

void* Resources::allocate(const Component& component) {
  entries_[component.index];  // so that replace need not allocate
  return memory_.allocate(component.type->size, component.type->alignment);
}

void Resources::deallocate(const Component& component, void* memory) noexcept {
  memory_.deallocate(memory, component.type->size, component.type->alignment);
}

void Resources::replace(const Component& component, void* memory) noexcept {
  void* before = std::exchange(*entries_.find(component.index), {memory, version_}).value;
  if (before != nullptr) deallocate(component, before);
}

void Resources::clear() noexcept {
  while (!in_order_.empty()) remove(*in_order_.back());
}

}  // namespace quire::detail
