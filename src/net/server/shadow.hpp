// The server's encoded copy of what replicates, with the tick at which each value last differed.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "net/server/value_log.hpp"
#include "net/wire/entries.hpp"
#include "quire/core/detail/compiler.hpp"

namespace quire::detail::replication {

struct ShadowValue {
  /// A string, so that short values lie in place.
  std::string bytes;
  Tick changed = 0;
  std::uint32_t kind = 0;
  /// A value that was removed stays, for the clients that have yet to hear of it.
  bool present = false;
  bool owner_only = false;
  /// The value nests too deeply to encode, so it has no bytes and cannot be sent.
  bool too_deep = false;
  std::uint32_t past = ValueVersion::first;

  [[nodiscard]] ValueVersion version() const noexcept { return {as_byte_span(bytes), changed, past, present}; }
};

struct ShadowEntity {
  /// By rising kind.
  std::vector<ShadowValue> values;
  Entity entity;
  Tick changed = 0;
  /// 0 while the index is unused.
  Tick born = 0;
  /// The last tick at which some client may have gained or lost the right to one of its values.
  Tick regranted = 0;
  NetworkIdentity identity;
};

/// A list of links as it was before this tick changed it.
struct FormerLinks {
  std::uint32_t index;
  ShadowValue value;
};

/// What happened in one tick, by index.
struct TickChanges {
  std::vector<std::uint32_t> died;
  std::vector<std::uint32_t> born;
  /// Without the born ones, unless an exception has made the tick start again.
  std::vector<std::uint32_t> changed;
  /// The entities whose parent changed, with or without an identity.
  std::vector<Entity> moved;
  std::vector<FormerLinks> relinked;
  /// At least what the values of the changed ones take.
  std::size_t bytes = 0;
};

class Shadow {
 public:
  Shadow(Tick history_ticks, std::size_t history_bytes);

  /// Starts the next tick, with no changes. Only with `keeps_history` does the log take what they replace.
  void advance(bool keeps_history);
  [[nodiscard]] const ValueLog& log() const noexcept { return log_; }
  [[nodiscard]] Tick tick() const noexcept { return tick_; }
  [[nodiscard]] TickChanges& changes() noexcept { return changes_; }
  [[nodiscard]] const TickChanges& changes() const noexcept { return changes_; }

  /// The slot of an index, in use or not. Null if there is none.
  [[nodiscard]] ShadowEntity* slot(std::uint32_t index) const noexcept {
    const std::uint32_t block = index / block_size;
    return block < blocks_.size() && blocks_[block] ? &blocks_[block]->entities[index % block_size] : nullptr;
  }
  [[nodiscard]] ShadowEntity* at(std::uint32_t index) const noexcept {
    ShadowEntity* found = slot(index);
    return found != nullptr && found->born != 0 ? found : nullptr;
  }
  [[nodiscard]] ShadowEntity* find(Entity entity) const noexcept {
    ShadowEntity* found = at(entity.index());
    return found != nullptr && entity && found->entity == entity ? found : nullptr;
  }
  /// Scattered entities miss the cache at each step from an index to its values, so a pass over a list of them calls
  /// this with two that are still to come. It has no loop, which GCC would drop.
  [[gnu::always_inline]] void fetch_ahead(std::uint32_t soon, std::uint32_t later) const noexcept {
    if (const ShadowEntity* entity = slot(later)) {
      QUIRE_DETAIL_PREFETCH(&entity->values);
      QUIRE_DETAIL_PREFETCH(&entity->identity);
    }
    const ShadowEntity* entity = slot(soon);
    if (entity == nullptr || entity->values.empty()) return;
    QUIRE_DETAIL_PREFETCH(&entity->values.front().changed);
    QUIRE_DETAIL_PREFETCH(&entity->values[entity->values.size() / 2]);
    QUIRE_DETAIL_PREFETCH(&entity->values.back().past);
  }
  static constexpr std::size_t lead = 16;

  /// With the resources as one.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// Above every index in use.
  [[nodiscard]] std::uint32_t limit() const noexcept { return static_cast<std::uint32_t>(blocks_.size()) * block_size; }

  ShadowEntity& add(Entity entity);
  void erase(ShadowEntity& entity);
  /// Storing or removing counts as a change only if it makes a difference. With no bytes, the value is too deep.
  void store(ShadowEntity& entity, const Kind& kind, std::optional<ByteSpan> encoded);
  void remove(ShadowEntity& entity, const Kind& kind);
  void regrant(ShadowEntity& entity);

 private:
  static constexpr std::uint32_t block_size = 256;
  struct ShadowBlock {
    std::array<ShadowEntity, block_size> entities;
    std::uint32_t used = 0;
  };

  void touch(ShadowEntity& entity);
  void touch(ShadowEntity& entity, const Kind& kind, ShadowValue& value);

  std::vector<std::unique_ptr<ShadowBlock>> blocks_;
  std::size_t size_ = 0;
  Tick tick_ = 0;
  TickChanges changes_;
  ValueLog log_;
};

}  // namespace quire::detail::replication
