#include "core/resources.hpp"

#include "core/support.hpp"
#include "core/values.hpp"

namespace quire::detail {

void* Resources::write(const Component& component) noexcept {
  Entry* entry = entries_.find(component.index);
  if (entry == nullptr) return nullptr;
  entry->version = version_;
  return entry->value;
}

void* Resources::set(const ComponentValue& value) {
  const Component& component = component_of(value.component);
  if (void* existing = write(component)) {
    assign(value, existing);
    return existing;
  }
  const TypeInfo& type = *component.type;
  void* made = memory_.allocate(type.size, type.alignment);
  OnExit free([&] { memory_.deallocate(made, type.size, type.alignment); });
  construct(value, made);
  OnExit undo([&] { destroy(component, made); });
  if (void* existing = write(component)) {  // the constructor set one
    assign(ComponentValue::moved_from(value.component, made), existing);
    return existing;
  }
  make_room(in_order_);
  entries_[component.index] = {made, version_};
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
  memory_.deallocate(value, component.type->size, component.type->alignment);
  return true;
}

void Resources::clear() noexcept {
  while (!in_order_.empty()) remove(*in_order_.back());
}

}  // namespace quire::detail
