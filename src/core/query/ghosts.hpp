// The two components of the cluster module that queries and indexes heed. They are found by name, so a program without
// that module pays nothing for them.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "quire/core/component.hpp"
#include "quire/core/terms.hpp"

namespace quire::detail {

/// Marks a copy of another rank's entity. Null in a program without the cluster module.
[[nodiscard]] inline ComponentId ghost_type() { return ComponentId::find("quire::ghost"); }
/// One unsigned number of 64 bits. Null in a program without the cluster module.
[[nodiscard]] inline ComponentId global_id_type() { return ComponentId::find("quire::global_id"); }

[[nodiscard]] inline bool names_own(std::span<const Term> terms, ComponentId component) {
  return std::ranges::any_of(terms, [&](const Term& term) { return term.component == component && !term.is_joined(); });
}

/// Terms that also match ghosts.
[[nodiscard]] inline std::vector<Term> even_if_ghost(std::vector<Term> terms) {
  if (const ComponentId ghost = ghost_type(); ghost && !names_own(terms, ghost))
    terms.push_back({ghost, TermKind::read, true});
  return terms;
}

}  // namespace quire::detail
