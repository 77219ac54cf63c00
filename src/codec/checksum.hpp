#pragma once

#include "core/registry.hpp"

namespace quire::detail {

/// Whether checksum and first_difference look at a component or a resource. Related<R> stands for the links of R.
[[nodiscard]] inline bool is_checksummed(const Component& component) noexcept {
  const Component& described = component.relation != nullptr ? *component.relation : component;
  return described.described && !described.attributes.transient;
}

}  // namespace quire::detail
