#pragma once

#include <string>
#include <vector>

#include "core/core.hpp"
#include "save/document.hpp"

namespace quire::detail {

/// True if files hold the component.
[[nodiscard]] inline bool is_saved(const Component& component) noexcept {
  return component.described && !component.attributes.transient;
}

/// An error for a component whose values a load has no way to construct.
[[nodiscard]] Result<void> check_makeable(const Component& component);

/// The document of a world. With `in_pieces`, its ids and plain columns point into the pages, for the binary writer.
[[nodiscard]] Result<Document> gather(const Core& core, bool in_pieces, std::vector<std::string>& undescribed);

/// Adds the values and links that the world was keeping for components that the program does not know.
void gather_unknown(const Core& core, SchemaBuilder& types, Document& document);

}  // namespace quire::detail
