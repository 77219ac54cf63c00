#include "save/omissions.hpp"

#include <algorithm>

#include "core/base/support.hpp"

namespace quire::detail {

bool Omissions::is_listed(const Component& type) const {
  return std::ranges::any_of(options_.leave_out, [&](ComponentId id) {
    return &component_of(id).link_type() == &type.link_type() || id.component() == type.unparked;
  });
}

bool Omissions::is_asked_for(const Component& type) const {
  if (program_ != nullptr && holds(type)) return false;
  return (type.attributes.transient && !type.attributes.lacks_store) || type.attributes.external || is_listed(type);
}

bool Omissions::holds(const Component& type) const { return is_stored(type, program_ != nullptr) && !is_listed(type); }

bool Omissions::admit(const Component& type, std::string_view kind) {
  if (holds(type)) return true;
  if (!type.described) undescribed_.insert(type.name);
  if (!is_asked_for(type)) {
    add_loss(text(kind, " ", type.name,
                  type.described ? ", which lacks the attribute Store" : ", which has no description"));
  }
  return false;
}

std::set<std::string> Omissions::left_out() const {
  std::set<std::string> names;
  for (const ComponentId id : options_.leave_out) {
    if (is_saved(component_of(id))) names.insert(id.component()->link_type().name);
  }
  return names;
}

Result<void> Omissions::finish(SaveReport& report) const {
  if (lost_.empty() || options_.allow_loss) {
    report.undescribed.assign(undescribed_.begin(), undescribed_.end());
    report.lost.assign(lost_.begin(), lost_.end());
    return {};
  }
  std::string losses;
  for (const std::string& loss : lost_) losses += text(losses.empty() ? "" : "; ", loss);
  const char* remedy = program_ != nullptr
                           ? "quire::external if it is no part of the simulation"
                           : "quire::transient if it need not be saved, or name it in SaveOptions::leave_out";
  return Error(ErrorCode::would_lose_data,
               text("it would leave out ", losses, ". Describe each type with QUIRE_COMPONENT, as ", remedy));
}

}  // namespace quire::detail
