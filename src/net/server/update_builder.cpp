#include "net/server/update_builder.hpp"

#include <algorithm>

namespace quire::detail::replication {

namespace {

const ShadowValue& version_for(std::span<const ShadowValue> own, const ShadowValue& common) noexcept {
  const auto replaced = std::ranges::find(own, common.kind, &ShadowValue::kind);
  return replaced != own.end() ? *replaced : common;
}

}  // namespace

bool UpdateBuilder::admits(const ShadowEntity& entity, const Kind& kind, const Recipient& to) const {
  if (kind.owner_only && to.client != entity.identity.authority) return false;
  return kind.number < first_defined_kind || audiences_.admits(to.interest, entity.entity, kind.component->link_type());
}

bool UpdateBuilder::write_whole(const ShadowEntity& entity, const Recipient& to, Bytes& out) const {
  EntryWriter entries(out);
  const std::span<const ShadowValue> own = to.links.of(entity.entity.index());
  for (const ShadowValue& common : entity.values) {
    const ShadowValue& value = version_for(own, common);
    if (!value.present || !admits(entity, *catalog_.kinds()[value.kind], to)) continue;
    if (value.too_deep) return false;
    entries.put(value.kind, false, as_byte_span(value.bytes));
  }
  return true;
}

inline void UpdateBuilder::add_difference(UpdatedValue& sent, const ShadowValue& value, KnownTicks& known,
                                          bool reliable) {
  const ValueLog& log = shadow_.log();
  ValueVersion version = value.version();
  Tick first_change = 0;
  while (version.changed > known.latest) {
    first_change = version.changed;
    if (log.step_back(version)) continue;
    update.base = known.latest;
    return;
  }
  update.base = std::min(update.base, first_change - 1);
  if (!version.present || (reliable && first_change != shadow_.tick())) return;
  sent.way = UpdatedValue::Way::difference;
  sent.base = version.bytes;
  if (known.earlier == 0) return;
  if (!log.go_back(version, known.earlier)) {
    known.earlier = 0;
  } else if (version.present) {
    sent.earlier = version.bytes;
  }
}

UpdateBuilder::Outcome UpdateBuilder::build(const ShadowEntity& entity, KnownTicks known, const Recipient* to,
                                            bool reliable) {
  using Way = UpdatedValue::Way;
  update.index = entity.entity.index();
  update.base = shadow_.tick() - 1;
  update.needs = 0;
  update.values.clear();
  whole_size = 0;
  if (reliable || known.earlier < std::max(known.floor, entity.regranted)) known.earlier = 0;
  const auto own = to != nullptr && !to->links.empty() ? to->links.of(update.index) : std::span<const ShadowValue>();
  const bool regranted = entity.regranted > known.latest;
  for (const ShadowValue& common : entity.values) {
    const ShadowValue& value = own.empty() ? common : version_for(own, common);
    if (value.changed <= known.latest && !regranted) continue;
    const Kind& kind = *catalog_.kinds()[value.kind];
    const bool restricted = is_restricted(kind);
    if (restricted && to == nullptr) return Outcome::personal;
    const bool starts_afresh = restricted && regranted;
    const bool admitted = !restricted || admits(entity, kind, *to);
    if (starts_afresh ? !admitted && value.kind == receipt_kind : !admitted || value.changed <= known.latest) continue;

    UpdatedValue& sent = update.values.emplace_back();
    sent = {value.kind, Way::removed, 0, kind.plan.get()};
    whole_size += 4;
    if (!admitted || !value.present) continue;
    if (value.too_deep) return Outcome::too_deep;
    sent.way = Way::whole;
    sent.bytes = as_byte_span(value.bytes);
    whole_size += value.bytes.size();
    if (starts_afresh) {
      update.base = known.latest;
    } else if (sent.plan != nullptr) {
      add_difference(sent, value, known, reliable);
    }
  }
  update.earlier = update.base == known.latest ? known.earlier : 0;
  const bool has_no_base = !reliable && update.base < known.floor;
  for (UpdatedValue& sent : update.values) {
    if (update.earlier == 0) sent.earlier.reset();
    if (has_no_base && sent.way == Way::difference) sent.way = Way::whole;
  }
  return update.values.empty() ? Outcome::nothing : Outcome::built;
}

}  // namespace quire::detail::replication
