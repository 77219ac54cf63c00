#include "cluster/reader_places.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <string_view>
#include <utility>

#include "cluster/value_codec.hpp"
#include "core/access/system_state.hpp"

namespace quire::detail::clustering {

namespace {

/// A system that keeps something of one rank's own must be told of what comes and goes.
bool follows_entities_across_ranks(const SystemState& state) {
  const auto is_own = [](const Component& type) {
    return type.attributes.external || &type == &component_for<Ghost>();
  };
  if (!state.in_files || (state.readers.empty() && state.watches.empty())) return false;
  if (state.role != nullptr && (state.role->gives_external != nullptr || state.role->declares_write(is_own)))
    return false;
  return std::ranges::none_of(followed_terms(state),
                              [&](const Term& term) { return is_own(*term.component.component()); });
}

ReaderPlace::Entities shared_list(std::vector<Entity> entities) {
  return entities.empty() ? nullptr : std::make_shared<const std::vector<Entity>>(std::move(entities));
}

/// Leaves one sorted list of departures, and the members sorted by index.
void sort_watch(WatchPlace& watch) {
  std::vector<Entity> left;
  for (const auto& block : watch.left) left.insert(left.end(), block->begin(), block->end());
  std::ranges::sort(left);
  watch.left = {std::make_shared<const std::vector<Entity>>(std::move(left))};
  std::ranges::sort(watch.members, {}, &WatchPlace::Member::index);
}

}  // namespace

bool ReaderPlaces::are_in(const Core& core) {
  return std::ranges::any_of(systems_to_store(core),
                             [](const SystemState* state) { return follows_entities_across_ranks(*state); });
}

ReaderPlaces::ReaderPlaces(const Core& core) {
  std::map<std::string_view, std::uint64_t> namesakes;
  for (SystemState* state : systems_to_store(core)) {
    const List first_list = hash_bytes(as_byte_span(state->name), namesakes[state->name]++);
    if (!follows_entities_across_ranks(*state)) continue;
    systems_.push_back({state, image_of(*state, Locals::borrowed), first_list});
    std::ranges::for_each(systems_.back().image.watches, sort_watch);
  }
}

void ReaderPlaces::write(Entity entity, GlobalId id, Bytes& out) const {
  std::vector<List> lists;
  for (const System& system : systems_) {
    List next = system.first_list;
    const auto note = [&](bool is_listed) {
      if (is_listed) lists.push_back(next);
      ++next;
    };
    for (const ReaderPlace& reader : system.image.readers) {
      for (const ReaderPlace::Filter& filter : reader.filters)
        note(!reader.has_run || (filter.unseen && std::ranges::binary_search(*filter.unseen, entity)));
      note(std::ranges::binary_search(reader.unvisited, entity));
    }
    for (const WatchPlace& watch : system.image.watches) {
      const auto member = std::ranges::lower_bound(watch.members, entity.index(), {}, &WatchPlace::Member::index);
      const bool is_behind = member != watch.members.end() && member->index == entity.index();
      const bool is_reported = is_behind && member->entity == entity && !member->unreported;
      note(is_behind && !is_reported);
      note(is_reported || std::ranges::binary_search(*watch.left[0], entity));
    }
  }
  put_fixed(out, id);
  put_varint(out, lists.size());
  for (const List list : lists) put_fixed(out, list);
}

void ReaderPlaces::forget(Entity entity) {
  if (!systems_.empty()) moved_[entity].clear();
}

void ReaderPlaces::read(const Mail& mail, const Roster& roster) {
  for (const auto& [from, bytes] : mail) {
    for (ByteReader in(bytes); !systems_.empty() && !in.at_end();) {
      const Member* member = roster.find(in.fixed<GlobalId>());
      std::vector<List> lists(in.count(sizeof(List)));
      for (List& list : lists) list = in.fixed<List>();
      if (member != nullptr) moved_[member->entity] = std::move(lists);
    }
  }
}

std::vector<Entity> ReaderPlaces::updated(std::vector<Entity> entities, List list) const {
  std::erase_if(entities, [&](Entity entity) { return moved_.contains(entity); });
  for (const auto& [entity, lists] : moved_) {
    if (std::ranges::count(lists, list) != 0) entities.push_back(entity);
  }
  std::ranges::sort(entities);
  return entities;
}

void ReaderPlaces::update(WatchPlace& watch, List unreported, List left) const {
  std::vector<Entity> gone = updated(*watch.left[0], left);
  SparseArray<Entity> moved_at;
  for (const auto& [entity, lists] : moved_) moved_at.at(entity.index()) = entity;
  std::erase_if(watch.members, [&](const WatchPlace::Member& member) {
    const Entity moved = moved_at.get(member.index);
    // An entity that has died may have had the index before.
    if (moved && member.entity && member.entity != moved && !member.unreported) gone.push_back(member.entity);
    return static_cast<bool>(moved);
  });
  for (const Entity entity : updated({}, unreported)) watch.members.push_back({entity.index(), Entity{}, false});
  watch.left.clear();
  if (!gone.empty()) watch.left.push_back(shared_list(std::move(gone)));
}

void ReaderPlaces::put_back() {
  for (System& system : std::exchange(systems_, {})) {
    List next = system.first_list;
    for (ReaderPlace& reader : system.image.readers) {
      for (ReaderPlace::Filter& filter : reader.filters)
        filter.unseen = shared_list(updated(filter.unseen ? *filter.unseen : std::vector<Entity>(), next++));
      reader.unvisited = updated(std::move(reader.unvisited), next++);
    }
    for (WatchPlace& watch : system.image.watches) {
      update(watch, next, next + 1);
      next += 2;
    }
    go_to_places(*system.state, system.image);
  }
}

}  // namespace quire::detail::clustering
