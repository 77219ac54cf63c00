#include "quire/core/parked.hpp"

#include "core/base/support.hpp"
#include "core/types/registry/registry.hpp"

namespace quire::detail {

std::string parked_name(std::string_view name) { return text(parked_prefix, name, ")"); }

void park_traits(Traits& traits) {
  traits.attributes.domains.clear();
  traits.attributes.replicated = false;
  traits.attributes.owner_only = false;
  traits.attributes.predicted = false;
  traits.attributes.interpolated = false;
  traits.attributes.precision.clear();
  traits.attributes.angles.clear();
  traits.attributes.has_needs = false;
  for (std::string& name : traits.attributes.formerly) name = parked_name(name);
}

}  // namespace quire::detail
