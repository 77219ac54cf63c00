#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cluster/space.hpp"
#include "core/access/world_ref.hpp"
#include "core/base/sparse_array.hpp"
#include "quire/cluster/components.hpp"
#include "quire/core/random.hpp"
#include "quire/core/world.hpp"

namespace quire::detail::clustering {

using cluster::Ghost;
using cluster::GlobalId;

inline constexpr int unknown_rank = -1;

template <class T>
const Component& component_for() {
  return *ComponentId::of<T>().component();
}

/// What stands in a field for an entity that has died: it is never alive, and is the same on every rank.
[[nodiscard]] constexpr Entity dead_reference(GlobalId id) noexcept {
  return Entity::from_bits((std::uint64_t{1} << 63) | (scramble_bits(id.value) >> 1));
}
/// False for null and for a dead_reference, which mean the same everywhere.
[[nodiscard]] constexpr bool is_local(Entity entity) noexcept { return entity && entity.bits() >> 48 == 0; }

/// What the ghosts' renewal has had for a member since the last refresh.
enum class Renewed : std::uint8_t { nothing, mentioned, values };

struct Member {
  Entity entity{};
  GlobalId id{};
  /// For a ghost: who had the entity when this rank last heard of it.
  std::int32_t owner = unknown_rank;
  Image image{};
  bool is_ghost = false;
  Renewed renewed = Renewed::nothing;
  bool is_seen = false;
  /// The index of the member that find_after gave next, the last time.
  std::uint32_t next_index = 0;
};

/// A world's entities by their global ids, and the other way round. A Member keeps its address.
class Roster {
 public:
  explicit Roster(World& world) : world_(world, "a Cluster") {}

  [[nodiscard]] World& world() const { return *world_; }
  [[nodiscard]] bool has_world() const noexcept { return static_cast<bool>(world_); }
  [[nodiscard]] Core& core() const { return world_.core(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Takes in what has happened to the world. An error if two entities have one id.
  Result<void> refresh();

  /// These two give null if there is none.
  [[nodiscard]] Member* find(GlobalId id, Image image = {}) const noexcept;
  [[nodiscard]] Member* find(Entity entity) const noexcept {
    Member* member = members_.find(entity.index());
    return member != nullptr && entity && member->entity == entity ? member : nullptr;
  }
  /// As find, and quicker if the ids come in the same order as they did before.
  [[nodiscard]] Member* find_after(Member* previous, GlobalId id, Image image) const noexcept;
  /// Also finds those that have gone since forget_gone. One that is still a ghost may live on elsewhere.
  [[nodiscard]] const Member* find_even_if_gone(Entity entity) const;
  template <class F>
  void for_each(F&& visit) const {
    members_.for_each([&](std::uint32_t index, const Member& member) {
      if (member.entity) visit(members_[index]);
    });
  }

  /// For an entity that has just been spawned.
  Member& enter(const Member& member);
  /// The entity of that id, or else a new ghost that has nothing but the id. Null if the world is full.
  [[nodiscard]] Member* find_or_stand_in(GlobalId id, int owner);
  /// Makes a member the ghost of that rank's entity.
  void set_owner(Member& member, int owner);
  /// Despawns a ghost. With `has_died`, so has its entity.
  void drop(Member& ghost, bool has_died);
  void note_gone(const Member& member) { gone_.insert_or_assign(member.entity, member); }
  void forget_gone() { gone_ = decltype(gone_)(); }
  /// Those that have gone, and those that the next refresh will find dead.
  [[nodiscard]] std::vector<Member> dead() const;

  /// Set by a refresh that finds an entity of this rank's own which was not there before.
  bool has_new_ids = false;

 private:
  void list(const Member& member) noexcept;
  void erase(Member& member);

  WorldRef world_;
  /// By the entity's index.
  SparseArray<Member> members_;
  /// A hash table with linear probing. A slot has such an index, and above that 8 bits of the hash. 0 is vacant.
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(16);
  std::size_t size_ = 0;
  std::unordered_map<Entity, Member> gone_;
};

[[nodiscard]] Error repeated_id_error(GlobalId id);
[[nodiscard]] Error full_world_error();

}  // namespace quire::detail::clustering
