// Bringing detached entities back.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/access/regions.hpp"
#include "core/structural/changes_now.hpp"
#include "core/structural/insert_batch.hpp"
#include "core/structural/region/border_sources.hpp"
#include "core/structural/region/carrier.hpp"
#include "core/structural/replacement.hpp"
#include "core/types/numbers.hpp"

namespace quire::detail {
namespace {

class Attachment {
 public:
  Attachment(Core& core, Core& store) : core_(core), store_(store), ids_(store.entities.live()) {}

  Result<void> run(std::uint64_t key, FunctionRef<void()> committed) {
    for (const Relation* relation : core_.relations.all()) {
      const Entity entity = relation->tag().attributes.acyclic ? find_cycle(*relation) : Entity{};
      if (entity)
        return Error(ErrorCode::cycle, text("its links by ", relation->tag().name, " would close a cycle through ",
                                            entity, " with ones that were made since. Break one of those first"));
    }
    std::vector<Entity> doomed;
    std::ranges::copy_if(ids_, std::back_inserter(doomed),
                         [&](Entity entity) { return (core_.entities[entity].state & Record::doomed) != 0; });
    std::vector<Entity> dying = doomed;
    add_expired(key, dying);
    bool is_back = false;
    FirstException thrown;
    thrown.run([&] {
      Replacement replacement(core_, Cause::attach, is_in_regions);
      Carrier carrier(store_, core_, core_.observers.any_hooks());
      thrown.run([&] {
        replacement.run([&] {
          bring_back(carrier, doomed);
          is_back = true;
          committed();
          announce_whole_entities(core_, ids_, HookKind::add, buffer_);
          border_.run_hooks_after();
        });
      });
      if (is_back && core_.observers.any_hooks()) {
        replacement.run([&] {
          carrier.undo_writes(ids_);
          kept_.undo_writes();
        });
      }
    });
    if (is_back) thrown.run([&] { at_once(core_, [&] { despawn_each(core_, dying); }); });
    thrown.rethrow();
    return {};
  }

 private:
  [[nodiscard]] bool is_member(Entity entity) const noexcept { return store_.entities.find(entity) != nullptr; }
  [[nodiscard]] bool will_live(Entity entity) const noexcept {
    return is_member(entity) || core_.entities.find(entity) != nullptr;
  }

  void add_expired(std::uint64_t key, std::vector<Entity>& dying) const {
    const auto* regions = static_cast<const Regions*>(core_.resources.find(*ComponentId::of<Regions>().component()));
    for (const Expiry& expiry : regions != nullptr ? std::span(regions->expiries) : std::span<const Expiry>()) {
      const Component* component = ComponentId::find(expiry.component).component();
      if (component == nullptr || !std::has_single_bit(component->size) || std::ranges::count(expiry.keys, key) == 0)
        continue;
      std::ranges::copy_if(ids_, std::back_inserter(dying), [&](Entity entity) {
        const void* value = store_.find(entity, *component);
        return value != nullptr && load_unsigned(value, component->size) == expiry.bits;
      });
    }
  }

  template <class F>
  static void for_each_dormant(const Relation& relation, Entity entity, LinkEnd end, F&& visit) {
    for (std::uint32_t link = relation.dormant_list(entity, end).first; link != 0;
         link = relation[link].next[side(end)])
      visit(link, relation[link].ends[side(opposite(end))]);
  }

  [[nodiscard]] std::vector<std::uint32_t> waking_links(const Relation& relation) const {
    std::vector<std::uint32_t> links;
    for (const Entity entity : relation.has_dormant() ? std::span(ids_) : std::span<const Entity>()) {
      for_each_dormant(relation, entity, LinkEnd::source, [&](std::uint32_t link, Entity target) {
        if (will_live(target)) links.push_back(link);
      });
      for_each_dormant(relation, entity, LinkEnd::target, [&](std::uint32_t link, Entity source) {
        if (will_live(source) && !is_member(source)) links.push_back(link);
      });
    }
    return links;
  }

  /// An entity on a cycle that the relation would have, or null. Any such cycle has a link that wakes.
  [[nodiscard]] Entity find_cycle(const Relation& relation) const {
    enum class Visit : std::uint8_t { none, under_way, done };
    const Relation* inner = store_.relations.find(relation.tag());
    SparseArray<Visit> visits;
    // With `true`, the entry marks the end of the entity's visit.
    std::vector<std::pair<Entity, bool>> stack;
    for (const std::uint32_t link : waking_links(relation))
      stack.emplace_back(relation[link].ends[side(LinkEnd::source)], false);
    while (!stack.empty()) {
      const auto [entity, ends] = stack.back();
      stack.pop_back();
      Visit& visit = visits.at(entity.index());
      if (!ends && visit == Visit::under_way) return entity;
      if (visit == Visit::done) continue;
      visit = ends ? Visit::done : Visit::under_way;
      if (ends) continue;
      stack.emplace_back(entity, true);
      const auto follow = [&](Entity target) { stack.emplace_back(target, false); };
      if (const Relation* active = is_member(entity) ? inner : &relation)
        active->for_each(entity, LinkEnd::source, follow);
      for_each_dormant(relation, entity, LinkEnd::source, [&](std::uint32_t /*link*/, Entity target) {
        if (will_live(target)) follow(target);
      });
    }
    return {};
  }

  void bring_back(Carrier& carrier, std::span<const Entity> doomed) {
    for (const Relation* relation : core_.relations.all()) {
      for (const std::uint32_t link : waking_links(*relation)) {
        if (const Entity source = (*relation)[link].ends[side(LinkEnd::source)]; !is_member(source))
          border_.add(*relation, source);
      }
    }
    border_.prepare(1);
    border_.run_hooks_before();

    std::size_t claimed = 0;
    OnExit undo([&] {
      carrier.move_again(false);
      for (const Entity entity : std::span(ids_).first(claimed)) erase_as_detached(core_, entity);
      for (const Entity entity : doomed) core_.entities.doom(entity);
    });
    for (const Entity entity : ids_) {
      core_.entities.claim(entity);
      ++claimed;
      core_.stale.id_claimed(entity);
      carrier.carry(entity);
    }
    for (const Relation* relation : store_.relations.all()) {
      for (const std::uint32_t link : relation->in_order()) carrier.carry(*relation, link);
    }
    kept_.keep(carrier.moved());
    std::vector<std::pair<Relation*, std::vector<std::uint32_t>>> waking;
    for (Relation* relation : core_.relations.all()) {
      const std::vector<std::uint32_t>& links = waking.emplace_back(relation, waking_links(*relation)).second;
      kept_.keep(*relation, links);
      for (const std::uint32_t link : links) {
        relation->reserve_dormant((*relation)[link].ends[0], (*relation)[link].ends[1]);
        reserve_marker(core_, *relation, (*relation)[link].ends[0], links.size());
      }
    }
    buffer_.reserve(core_.used_types.size());
    undo.dismiss();

    for (auto& [relation, links] : waking) {
      for (const Entity entity : relation->has_dormant() ? std::span(ids_) : std::span<const Entity>()) {
        if (relation->dormant_list(entity, LinkEnd::source).count +
                relation->dormant_list(entity, LinkEnd::target).count !=
            0)
          core_.entities.flag(entity, core_.entities[entity], Record::in_pools);
      }
      if (!links.empty()) relation->wake(links);
      for (const std::uint32_t link : links) {
        if (const Entity source = (*relation)[link].ends[side(LinkEnd::source)]; is_member(source))
          mark_source(core_, *relation, source);
      }
    }
    border_.mark();
  }

  Core& core_;
  Core& store_;
  const std::vector<Entity> ids_;
  BorderSources border_{core_};
  KeptValues kept_{core_};
  std::vector<const Component*> buffer_;
};

}  // namespace

Result<void> attach_entities(Core& core, Core& store, std::uint64_t key, FunctionRef<void()> committed) {
  return Attachment(core, store).run(key, committed);
}

void expire_detached(Core& core, const Component& component, std::uint64_t bits) {
  auto* regions = static_cast<Regions*>(core.resources.find(*ComponentId::of<Regions>().component()));
  if (regions == nullptr) return;
  Expiry expiry{component.name, bits, regions->keys};
  make_room(regions->expiries);
  std::erase_if(regions->expiries,
                [&](const Expiry& earlier) { return earlier.component == component.name && earlier.bits == bits; });
  regions->expiries.push_back(std::move(expiry));
}

}  // namespace quire::detail
