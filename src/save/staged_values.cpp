#include "save/staged.hpp"

namespace quire::detail {

// Trivial values are only ever copied from, so nothing writes through the cast.
StagedValues::StagedValues(const Component& component, ByteSpan verbatim) noexcept
    : component_(&component), values_(component.size != 0 ? const_cast<std::byte*>(verbatim.data()) : tag_bytes()) {}

StagedValues::StagedValues(const Component& component, std::size_t count)
    : component_(&component), values_(tag_bytes()), owned_bytes_(count * component.size) {
  if (owned_bytes_ != 0)
    values_ = static_cast<std::byte*>(default_memory().allocate(owned_bytes_, component.alignment));
}

StagedValues::StagedValues(StagedValues&& other) noexcept
    : component_(other.component_),
      values_(other.values_),
      owned_bytes_(std::exchange(other.owned_bytes_, 0)),
      constructed_(std::exchange(other.constructed_, 0)) {}

StagedValues::~StagedValues() {
  destroy_values(*component_, values_, constructed_);
  if (owned_bytes_ != 0) default_memory().deallocate(values_, owned_bytes_, component_->alignment);
}

void* StagedValues::add_default() {
  std::byte* memory = values_ + (constructed_ * component_->size);
  if (component_->id().has_default()) {
    construct_default(*component_, memory);
  } else {
    std::memset(memory, 0, component_->size);
  }
  ++constructed_;
  return memory;
}

void StagedValues::map_entities(FunctionRef<Entity(Entity)> map) {
  for (std::size_t i = 0; i < constructed_ && component_->holds_entities; ++i) {
    detail::map_entities(*component_->type, values_ + (i * component_->size), map);
  }
}

ComponentValue StagedValues::value(std::size_t row) const noexcept {
  return ComponentValue::moved_from(component_->id(), values_ + (row * component_->size));
}

void StagedValues::move_to(std::byte* memory, std::size_t first, std::size_t count) const noexcept {
  const std::size_t size = component_->size;
  if (component_->trivial) {
    if (size != 0) std::memcpy(memory, values_ + (first * size), count * size);
    return;
  }
  for (std::size_t i = 0; i < count; ++i) construct(value(first + i), memory + (i * size));
}

}  // namespace quire::detail
