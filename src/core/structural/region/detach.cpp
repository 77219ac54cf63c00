// Taking entities out of a world.
#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

#include "core/access/regions.hpp"
#include "core/structural/changes_now.hpp"
#include "core/structural/insert_batch.hpp"
#include "core/structural/region/border_sources.hpp"
#include "core/structural/region/carrier.hpp"
#include "core/structural/replacement.hpp"

namespace quire::detail {
namespace {

/// The links of one relation that touch a region.
struct RegionLinks {
  Relation* relation;
  /// These stay in the world: the ones that cross the border, and all that share a list with one that stays. That keeps
  /// the order of every list, since a list then either stays or goes whole.
  std::vector<std::uint32_t> staying{};
  /// Oldest first.
  std::vector<std::uint32_t> leaving{};
};

RegionLinks sort_links(Relation& relation, std::span<const Entity> ids, const SparseArray<bool>& is_member) {
  RegionLinks links{&relation};
  const auto for_each_link = [&](Entity entity, LinkEnd end, auto visit) {
    for (std::uint32_t link = relation.list(entity, end).first; link != 0; link = relation[link].next[side(end)])
      visit(link);
  };
  std::unordered_set<std::uint32_t> stays;
  const auto keep = [&](std::uint32_t link) {
    if (stays.insert(link).second) links.staying.push_back(link);
  };
  std::array<SparseArray<bool>, 2> list_stays;
  const auto keep_list = [&](Entity entity, LinkEnd end) {
    if (is_member.get(entity.index()) && !std::exchange(list_stays[side(end)].at(entity.index()), true))
      for_each_link(entity, end, keep);
  };
  for (const Entity entity : ids) {
    for (const LinkEnd end : {LinkEnd::source, LinkEnd::target}) {
      if (relation.dormant_list(entity, end).count != 0) keep_list(entity, end);
      for_each_link(entity, end, [&](std::uint32_t link) {
        if (!is_member.get(relation[link].ends[side(opposite(end))].index())) keep(link);
      });
    }
  }
  for (std::size_t i = 0; i < links.staying.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (const LinkEnd end : {LinkEnd::source, LinkEnd::target})
      keep_list(relation[links.staying[i]].ends[side(end)], end);
  }
  for (const Entity entity : ids) {
    if (!list_stays[side(LinkEnd::source)].get(entity.index()))
      for_each_link(entity, LinkEnd::source, [&](std::uint32_t link) { links.leaving.push_back(link); });
  }
  std::ranges::sort(links.leaving, {}, [&](std::uint32_t link) { return relation[link].sequence; });
  return links;
}

}  // namespace

Result<std::vector<Entity>> with_dependents(const Core& core, std::span<const Entity> ids) {
  std::vector<Entity> all;
  SparseArray<bool> is_listed;
  const auto add = [&](Entity entity) {
    if (!std::exchange(is_listed.at(entity.index()), true)) all.push_back(entity);
  };
  for (const Entity entity : ids) {
    if (core.entities.find(entity) == nullptr)
      return Error(ErrorCode::not_found,
                   text(entity, core.entities.is_detached(entity) ? " is detached already" : " is not alive"));
    add(entity);
  }
  for (std::size_t i = 0; i < all.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (const Relation* relation : core.relations.all()) {
      if (relation->tag().attributes.cascade) relation->for_each(all[i], LinkEnd::target, add);
    }
  }
  std::ranges::sort(all, {}, &Entity::index);
  return all;
}

void detach_entities(Core& core, std::span<const Entity> ids, Core& store, FunctionRef<void()> committed) {
  SparseArray<bool> is_member;
  for (const Entity entity : ids) is_member.at(entity.index()) = true;
  std::vector<RegionLinks> relations;
  BorderSources border(core);
  for (Relation* relation : core.relations.all()) {
    for (const std::uint32_t link : relations.emplace_back(sort_links(*relation, ids, is_member)).staying) {
      const auto [source, target] = (*relation)[link].ends;
      relation->reserve_dormant(source, target);
      if (!is_member.get(source.index())) border.add(*relation, source);
    }
  }
  border.prepare(-1);
  KeptValues kept(core);
  for (const RegionLinks& links : relations) kept.keep(*links.relation, links.staying);
  std::vector<const Component*> buffer;
  buffer.reserve(core.used_types.size());
  const bool has_hooks = core.observers.any_hooks();
  Replacement(core, Cause::detach, is_in_regions).run([&] {
    Carrier carrier(core, store, has_hooks);
    OnExit give_back([&] { carrier.move_again(false); });
    at_once(store, [&] {
      for (const Entity entity : ids) {
        store.entities.claim(entity);
        OnExit release([&] { release_if_unplaced(store, entity); });
        carrier.carry(entity);
      }
      for (const RegionLinks& links : relations) {
        for (const std::uint32_t link : links.leaving) carrier.carry(*links.relation, link);
      }
    });
    give_back.dismiss();
    if (has_hooks) {
      carrier.move_again(false);
      kept.keep(carrier.moved());
      announce_removal(core, ids, buffer);
      border.run_hooks_before();
      kept.undo_writes();
      carrier.move_again(true);
    }
    for (const RegionLinks& links : relations) {
      for (const std::uint32_t link : links.staying) links.relation->make_dormant(link);
    }
    border.mark();
    for (const Entity entity : ids) erase_as_detached(core, entity);
    for (const RegionLinks& links : relations) links.relation->note_detached(ids.size());
    committed();
    border.run_hooks_after();
  });
}

void discard_entities(Core& core, std::span<const Entity> ids, FunctionRef<void()> committed) {
  std::vector<Entity> dependents;
  for (const Relation* relation : core.relations.all()) {
    for (const Entity entity : relation->tag().attributes.cascade ? ids : std::span<const Entity>()) {
      for (std::uint32_t link = relation->dormant_list(entity, LinkEnd::target).first; link != 0;
           link = (*relation)[link].next[side(LinkEnd::target)])
        dependents.push_back((*relation)[link].ends[side(LinkEnd::source)]);
    }
  }
  // The order of a dormant list is not kept by a save.
  std::ranges::sort(dependents, {}, &Entity::index);
  at_once(core, [&] {
    for (const Entity entity : ids) unlink_dormant(core, entity);
    for (const Entity entity : ids) core.entities.free_detached(entity);
    committed();
    despawn_each(core, dependents);
  });
}

}  // namespace quire::detail
