#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/access/links.hpp"
#include "core/types/values.hpp"
#include "core/world/core.hpp"

namespace quire::detail {

/// Names a value on an entity or on a link, in whichever world has it.
struct RegionValue {
  const Component* component;
  Entity entity;
  /// For a link, its target.
  Entity target{};
};

/// Carries entities from one world to another under their own ids, with no hooks, in a way that can be taken back.
class Carrier {
 public:
  /// With `copies`, it copies what can be copied, so that nothing which hooks write in one world reaches the other.
  Carrier(Core& from, Core& to, bool copies) noexcept : from_(from), to_(to), copies_(copies) {}

  /// Gives an entity that has been claimed, and has no row yet, all its components but the external ones.
  void carry(Entity entity);
  /// Makes a link between two entities that it has carried, unless that exists.
  void carry(const Relation& relation, std::uint32_t link);

  /// Moves the values that it has moved back where they came from, or with `forth` over again.
  void move_again(bool forth) noexcept;
  /// Makes the values that it has copied equal to their originals again.
  void undo_writes(std::span<const Entity> ids);
  [[nodiscard]] std::span<const RegionValue> moved() const noexcept { return moved_; }

 private:
  [[nodiscard]] bool is_copied(const Component& component) const noexcept {
    return component.trivial || (copies_ && is_copyable(component));
  }
  [[nodiscard]] ComponentValue take(const RegionValue& value);

  Core& from_;
  Core& to_;
  bool copies_;
  std::vector<RegionValue> moved_;
  std::vector<RegionValue> links_;
  const Bundle* bundle_ = nullptr;
  std::vector<const Component*> components_;
  std::vector<ComponentValue> values_;
};

/// Copies of the listed fields of a region's values that have no original in another world, to undo what hooks write to
/// them: those on links that stay, and those that a Carrier had to move. It keeps none in a world without hooks.
class KeptValues {
 public:
  explicit KeptValues(Core& core) noexcept : core_(core) {}

  void keep(const Relation& relation, std::span<const std::uint32_t> links);
  void keep(std::span<const RegionValue> values);
  /// The links must not be dormant.
  void undo_writes();

 private:
  struct Copy {
    explicit Copy(const RegionValue& original) : of(original), value(*original.component->type) {}

    RegionValue of;
    TemporaryValue value;
  };

  void keep(const RegionValue& value, const void* source);

  Core& core_;
  std::list<Copy> copies_;
  /// For each type that has come up, whether its values are kept.
  std::unordered_map<const Component*, bool> is_kept_;
};

/// The types that a region decides: what hooks ask of them while it leaves or comes back is dropped.
[[nodiscard]] inline bool is_in_regions(const Component& component) {
  return !component.attributes.external && !component.attributes.transient;
}

}  // namespace quire::detail
