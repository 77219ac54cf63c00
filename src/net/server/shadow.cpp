#include "net/server/shadow.hpp"

#include <algorithm>

#include "core/types/values.hpp"
#include "net/wire/patch.hpp"

namespace quire::detail::replication {

Shadow::Shadow(Tick history_ticks, std::size_t history_bytes) : log_(history_ticks, history_bytes) {
  add(Entity{}).born = 1;
  static_assert(Entity{}.index() == resource_index);
}

void Shadow::advance(bool keeps_history) {
  for (const std::uint32_t index : changes_.died) {
    std::unique_ptr<ShadowBlock>& block = blocks_[index / block_size];
    if (block && block->used == 0) block.reset();
  }
  while (!blocks_.back()) blocks_.pop_back();
  if (++tick_ % trim_period == 0)
    free_buffers(changes_.died, changes_.born, changes_.changed, changes_.moved, changes_.relinked);
  changes_.died.clear();
  changes_.born.clear();
  changes_.changed.clear();
  changes_.moved.clear();
  changes_.relinked.clear();
  changes_.bytes = 0;
  log_.advance(tick_, keeps_history);
}

ShadowEntity& Shadow::add(Entity entity) {
  const std::uint32_t block = entity.index() / block_size;
  if (block >= blocks_.size()) blocks_.resize(block + 1);
  if (!blocks_[block]) blocks_[block] = std::make_unique<ShadowBlock>();
  changes_.born.push_back(entity.index());
  ShadowEntity& added = *slot(entity.index());
  added.entity = entity;
  added.born = tick_;
  ++blocks_[block]->used;
  ++size_;
  return added;
}

void Shadow::erase(ShadowEntity& entity) {
  changes_.died.push_back(entity.entity.index());
  --blocks_[entity.entity.index() / block_size]->used;
  entity = {};
  --size_;
}

void Shadow::touch(ShadowEntity& entity) {
  if (entity.changed != tick_ && entity.born != tick_) changes_.changed.push_back(entity.entity.index());
  entity.changed = tick_;
}

void Shadow::touch(ShadowEntity& entity, const Kind& kind, ShadowValue& value) {
  if (value.changed == tick_) return;
  if (kind.is_links() && entity.born != tick_) changes_.relinked.push_back({entity.entity.index(), value});
  const bool is_kept = kind.plan && !value.too_deep;
  const std::uint32_t past = value.changed == 0 ? ValueVersion::first
                             : is_kept          ? log_.keep(value.version())
                                                : ValueVersion::unkept;
  touch(entity);
  if (kind.number == identity_kind) entity.regranted = tick_;
  value.past = past;
  value.changed = tick_;
}

void Shadow::regrant(ShadowEntity& entity) {
  touch(entity);
  entity.regranted = tick_;
}

void Shadow::store(ShadowEntity& entity, const Kind& kind, std::optional<ByteSpan> encoded) {
  const ByteSpan bytes = encoded.value_or(ByteSpan());
  auto value = std::ranges::find_if(entity.values, [&](const ShadowValue& it) { return it.kind >= kind.number; });
  if (value == entity.values.end() || value->kind != kind.number) {
    value = entity.values.insert(value, {{}, 0, kind.number, false, kind.owner_only});
  }
  if (value->present && same_bytes(as_byte_span(value->bytes), bytes) && value->too_deep == !encoded) return;
  touch(entity, kind, *value);
  if (entity.born != tick_) changes_.bytes += bytes.size() + 2;
  if (value->bytes.size() != bytes.size()) resize_to_fit(value->bytes, bytes.size());
  copy_small(reinterpret_cast<std::byte*>(value->bytes.data()), bytes.data(), bytes.size());
  value->present = true;
  value->too_deep = !encoded;
}

void Shadow::remove(ShadowEntity& entity, const Kind& kind) {
  const auto value = std::ranges::find(entity.values, kind.number, &ShadowValue::kind);
  if (value == entity.values.end() || !value->present) return;
  touch(entity, kind, *value);
  value->present = false;
  free_buffers(value->bytes);
}

}  // namespace quire::detail::replication
