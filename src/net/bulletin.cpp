#include "net/bulletin.hpp"

#include <algorithm>

namespace quire::detail::replication {

void Parcel::clear() {
  packet.clear();
  oldest = UINT64_MAX;
  if (debts.use_count() != 1) {
    const std::size_t usual = debts->size();
    debts = std::make_shared<Debts>();
    debts->reserve(usual);
  }
  debts->clear();
}

Bulletin::Page& Bulletin::page_for(ByteSpan entries) {
  if (used_ != 0 && pages_[used_ - 1].parcel.has_room(entries)) return pages_[used_ - 1];
  if (used_ == pages_.size()) pages_.emplace_back();
  Page& page = pages_[used_++];
  page.parcel.clear();
  page.updates.clear();
  page.needs = 0;
  return page;
}

void Bulletin::compile(Shadow& shadow) {
  used_ = 0;
  others_.clear();
  const Tick now = shadow.tick();
  if (now % trim_period == 0) free_buffers(pages_, others_, entries_);
  std::vector<std::uint32_t>& changed = shadow.news().changed;
  // Neighbours make short steps.
  if (!std::ranges::is_sorted(changed)) std::ranges::sort(changed);
  for (const std::uint32_t index : changed) {
    const ShadowEntity& entity = *shadow.place(index);
    if (entity.born == 0 || entity.born == now) continue;
    entries_.clear();
    EntryWriter writer(entries_);
    Tick needs = 0;
    bool personal = false;
    for (const ShadowValue& value : entity.values) {
      if (value.changed == now) {
        personal = personal || value.owner_only || value.too_deep || value.kind == identity_kind;
        writer.put(value.kind, !value.present, as_byte_span(value.bytes));
      } else if (value.changed > entity.born) {
        needs = std::max(needs, value.changed);
      }
    }
    if (personal || max_step_size + entries_.size() > max_body_size) {
      others_.push_back(index);
      continue;
    }
    Page& page = page_for(entries_);
    page.parcel.add({index, now}, entries_);
    page.updates.push_back({index, static_cast<std::uint32_t>(page.parcel.packet.body().size() - entries_.size()),
                            static_cast<std::uint32_t>(entries_.size()), needs});
    page.needs = std::max(page.needs, needs);
  }
}

}  // namespace quire::detail::replication
