// Gives the items of one file their names and scopes.
#pragma once

#include "guest/manifest_model.hpp"

namespace quire::detail::manifests {

/// Finds or makes it. Null after it has reported an error.
[[nodiscard]] Scope* child_scope(Model& model, Scope& parent, std::string_view name, const Place& place);
/// Adds what the four item tables of a file list.
bool declare_items(Model& model, Scope& scope, const Node& root);

}  // namespace quire::detail::manifests
