#include "quire/scene/parked.hpp"

#include "core/support.hpp"

namespace quire::detail {

std::string parked_name(std::string_view name) { return text("quire::parked(", name, ")"); }

void park_traits(Traits& traits) { traits.attributes.domains.clear(); }

}  // namespace quire::detail
