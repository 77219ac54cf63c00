#include "cluster/roster.hpp"

#include "core/access/change_feed.hpp"
#include "core/access/ids.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {
namespace {

std::uint64_t hash_of_key(GlobalId id, Image image) noexcept {
  return scramble_bits(id.value + (static_cast<std::uint64_t>(code_of(image)) << 40));
}

}  // namespace

Error repeated_id_error(GlobalId id) {
  return {ErrorCode::already_exists, text("two entities have the global id ", id.value,
                                          ". Spawn each on one rank only, and give a copy an id of its own or none")};
}

Error full_world_error() {
  return {ErrorCode::limit_exceeded,
          "the world has no room for the entities and ghosts that are coming. Use more ranks, or call balance"};
}

Result<void> Roster::refresh() {
  std::vector<Entity> newcomers;
  std::size_t seen = 0;
  const auto note_ghost = [&](Member& member, const Ghost* ghost) {
    has_new_ids = has_new_ids || (member.is_ghost && ghost == nullptr);
    member.is_ghost = ghost != nullptr;
    if (ghost != nullptr) member.owner = ghost->owner;
  };
  for_each([](Member& member) {
    member.is_seen = false;
    member.renewed = Renewed::nothing;
  });
  const AccessDescriptor named =
      AccessDescriptor().read(ComponentId::of<GlobalId>()).read_optional(ComponentId::of<Ghost>());
  world().query(even_if_disabled(named)).each_run([&](const Run& run) {
    const auto* ids = static_cast<const GlobalId*>(run.column(0));
    const auto* ghosts = static_cast<const Ghost*>(run.column(1));
    for (std::size_t row = 0; row < run.size(); ++row) {
      Member* member = find(run.entities()[row]);
      if (member == nullptr || member->id != ids[row]) {
        newcomers.push_back(run.entities()[row]);
        continue;
      }
      note_ghost(*member, ghosts != nullptr ? &ghosts[row] : nullptr);
      member->is_seen = true;
      ++seen;
    }
  });
  if (seen != size_) {
    for_each([&](Member& member) {
      if (!member.is_seen) erase(member);
    });
  }
  for (const Entity entity : newcomers) {
    const Ghost* ghost = world().get<Ghost>(entity);
    Member member{
        .entity = entity, .id = *world().get<GlobalId>(entity), .image = ghost != nullptr ? ghost->image : Image{}};
    note_ghost(member, ghost);
    if (find(member.id, member.image) != nullptr) return repeated_id_error(member.id);
    enter(member);
    has_new_ids = has_new_ids || ghost == nullptr;
  }
  return {};
}

Member* Roster::find(GlobalId id, Image image) const noexcept {
  const std::uint64_t hash = hash_of_key(id, image);
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t slot = hash & mask; slots_[slot] != 0; slot = (slot + 1) & mask) {
    if (slots_[slot] >> 24 != hash >> 56) continue;
    Member& member = members_[slots_[slot] & Entity::max_index];
    if (member.id == id && code_of(member.image) == code_of(image)) return &member;
  }
  return nullptr;
}

Member* Roster::find_after(Member* previous, GlobalId id, Image image) const noexcept {
  if (previous == nullptr) return find(id, image);
  Member* member = members_.find(previous->next_index);
  if (member != nullptr && member->entity && member->id == id && code_of(member->image) == code_of(image))
    return member;
  member = find(id, image);
  if (member != nullptr) previous->next_index = member->entity.index();
  return member;
}

const Member* Roster::find_even_if_gone(Entity entity) const {
  if (const Member* member = find(entity)) return member;
  const auto gone = gone_.find(entity);
  return gone != gone_.end() ? &gone->second : nullptr;
}

std::vector<Member> Roster::dead() const {
  std::vector<Member> members;
  members.reserve(gone_.size());
  for (const auto& [entity, member] : gone_) members.push_back(member);
  for_each([&](const Member& member) {
    if (!world().alive(member.entity)) members.push_back(member);
  });
  return members;
}

void Roster::list(const Member& member) noexcept {
  const std::uint64_t hash = hash_of_key(member.id, member.image);
  std::size_t slot = hash & (slots_.size() - 1);
  while (slots_[slot] != 0) slot = (slot + 1) & (slots_.size() - 1);
  slots_[slot] = member.entity.index() | static_cast<std::uint32_t>(hash >> 56 << 24);
}

Member& Roster::enter(const Member& member) {
  if (2 * (size_ + 1) > slots_.size()) {
    slots_ = std::vector<std::uint32_t>(2 * slots_.size());
    for_each([&](const Member& other) { list(other); });
  }
  Member& entered = members_.at(member.entity.index());
  if (entered.entity) erase(entered);
  list(entered = member);
  ++size_;
  return entered;
}

void Roster::erase(Member& member) {
  note_gone(member);
  const std::size_t mask = slots_.size() - 1;
  std::size_t hole = hash_of_key(member.id, member.image) & mask;
  while ((slots_[hole] & Entity::max_index) != member.entity.index()) hole = (hole + 1) & mask;
  // No search passes a vacant slot, so those behind it move up where they may.
  for (std::size_t slot = (hole + 1) & mask; slots_[slot] != 0; slot = (slot + 1) & mask) {
    const Member& later = members_[slots_[slot] & Entity::max_index];
    if (((slot - hash_of_key(later.id, later.image)) & mask) < ((slot - hole) & mask)) continue;
    slots_[hole] = slots_[slot];
    hole = slot;
  }
  slots_[hole] = 0;
  member = {};
  --size_;
}

Member* Roster::find_or_stand_in(GlobalId id, int owner) {
  Member* known = find(id);
  if (known != nullptr && (!known->is_ghost || world().alive(known->entity))) return known;
  if (known != nullptr) erase(*known);
  if (!IdTable(core()).has_room(1)) return nullptr;
  return &enter({.entity = world().spawn(id, Ghost{owner}), .id = id, .owner = owner, .is_ghost = true});
}

void Roster::set_owner(Member& member, int owner) {
  if (member.is_ghost && member.owner == owner) return;
  world().set(member.entity, Ghost{owner, member.image});
  member.is_ghost = true;
  member.owner = owner;
}

void Roster::drop(Member& ghost, bool has_died) {
  const Entity entity = ghost.entity;
  ghost.is_ghost = !has_died;
  erase(ghost);
  world().despawn(entity);
}

}  // namespace quire::detail::clustering
