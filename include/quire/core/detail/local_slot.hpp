#pragma once

#include "quire/core/component.hpp"

namespace quire::detail {

/// The untyped half of a system's Local.
struct LocalSlot {
  void* value;
  /// Opaque unless it is a field type, whatever `id` says.
  const TypeInfo* type;
  ComponentId id;
};

}  // namespace quire::detail
