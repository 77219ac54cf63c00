// Keeping Entity fields and links true across ranks. Whatever a rank's own data refers to is there as a ghost.
#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "cluster/arrivals.hpp"
#include "cluster/node.hpp"
#include "core/access/blocks.hpp"
#include "core/access/changes.hpp"
#include "core/access/events.hpp"
#include "core/access/links.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {

namespace {

/// Maps the Entity fields of a component on all but ghosts. Only the values that this changes count as written.
Result<void> map_fields(World& world, const Component& component, EntityMap map) {
  std::vector<Entity> holders;
  world.query(even_if_disabled(AccessDescriptor().with(component.id()))).each_run([&](const Run& run) {
    holders.insert(holders.end(), run.entities().begin(), run.entities().end());
  });
  for (const Entity holder : holders) {
    bool changed = false;
    void* value = const_cast<void*>(find_value(world.core(), holder, component));
    if (value == nullptr) continue;
    const Result<void> mapped = map_entities(*component.type, value, [&](Entity entity) {
      const Entity now = map(entity);
      changed = changed || now != entity;
      return now;
    });
    if (changed) note_written(world.core(), holder, 1, component);
    if (!mapped) return located(component.name, mapped.error());
  }
  return {};
}

Result<void> map_all_fields(World& world, EntityMap map) {
  const std::vector<const Component*> relations = relation_tags(world.core());
  for (const Component* component : used_components(world.core())) {
    if (!component->holds_entities || component->relation != nullptr || component->attributes.external ||
        component->attributes.resource_only || component->described_as_relation()) {
      continue;
    }
    if (Result<void> mapped = map_fields(world, *component, map); !mapped) return mapped;
  }
  for (const Component* relation : relations) {
    if (!relation->holds_entities || relation->attributes.external) continue;
    for (const LinkEnds link : LinkView(world.core(), *relation).in_order()) {
      if (world.has<Ghost>(link.source)) continue;
      const Result<void> mapped =
          map_entities(*relation->type, world.link_mut(relation->id(), link.source, link.target), map);
      if (!mapped) return located(relation->name, mapped.error());
    }
  }
  return {};
}

class Resolver {
 public:
  explicit Resolver(Node& node) : node_(node), roster_(node.roster), world_(node.roster.world()) {}

  Result<bool> run() {
    Result<Votes> open = node_.ranks.vote([&](Votes& votes) {
      node_.subscriptions.clear();
      Result<void> found = address_events(node_);
      if (found) found = find_wanted_links();
      if (found) found = map_everything();
      std::ranges::sort(wanted_, {}, &Member::id);
      wanted_.erase(std::unique(wanted_.begin(), wanted_.end()), wanted_.end());
      vote_on_wanted(votes);
      return found;
    });
    if (open && (*open)[0] == 0) return false;
    while (open && (*open)[0] != 0) open = ask((*open)[1] != 0);
    if (!open) return open.error();
    const Result<Votes> unsettled = node_.ranks.vote([&](Votes& votes) { return conclude(votes); });
    if (!unsettled) return unsettled.error();
    return (*unsettled)[0] != 0;
  }

 private:
  /// What a reference should be: the entity itself, or its unshifted ghost, which is then wanted.
  Entity rightful(Entity entity) {
    if (!is_local(entity)) return entity;
    const Member* known = roster_.find_even_if_gone(entity);
    if (known == nullptr) return world_.alive(entity) ? entity : dead_reference({});
    if (!known->is_ghost) return world_.alive(entity) ? entity : dead_reference(known->id);
    Member* member = roster_.find_or_stand_in(known->id, known->owner);
    is_full_ = is_full_ || member == nullptr;
    if (member == nullptr) return entity;
    if (member->is_ghost) wanted_.push_back(member);
    return member->entity;
  }

  Result<void> map_everything() {
    const auto map = [&](Entity entity) { return rightful(entity); };
    Result<void> mapped = map_all_fields(world_, map);
    if (mapped) mapped = map_shared_references(world_.core(), map);
    if (std::optional<World>& outbox = pending_of(node_).outbox; mapped && outbox)
      mapped = map_all_fields(*outbox, map);
    return is_full_ ? full_world_error() : mapped;
  }

  /// Calls `visit(relation, link)` for the links from this rank's own entities to ghosts.
  template <class F>
  void for_each_outward_link(F visit) {
    for (const Component* relation : relation_tags(world_.core())) {
      if (relation->attributes.external) continue;
      std::vector<LinkEnds> outward;
      LinkView(world_.core(), *relation).for_each_link([&](LinkEnds link, const void* /*value*/) {
        if (world_.has<Ghost>(link.target) && !world_.has<Ghost>(link.source)) outward.push_back(link);
      });
      for (const LinkEnds link : outward) visit(*relation, link);
    }
  }

  /// Makes a link to an image lead to the entity that the image stands for.
  Result<void> move_link(const Component& relation, LinkEnds link, Entity target) {
    if (!relation.described)
      return Error(ErrorCode::would_lose_data,
                   text(relation.name, " links to a ghost. Describe it with QUIRE_COMPONENT"));
    const Result<StagedValues> value =
        ValueCodec().copy(relation, world_.link(relation.id(), link.source, link.target));
    if (!value) return value.error();
    world_.unrelate(relation.id(), link.source, link.target);
    return world_.relate(link.source, target, value->value(0));
  }

  Result<void> find_wanted_links() {
    for (const Component* relation : relation_tags(world_.core())) {
      if (!relation->attributes.symmetric || relation->attributes.external ||
          LinkView(world_.core(), *relation).empty())
        continue;
      return Error(ErrorCode::incompatible,
                   text(relation->name,
                        " is symmetric, so its links would be written by two ranks. Give each end a link of its own"));
    }
    Result<void> first_error;
    for_each_outward_link([&](const Component& relation, LinkEnds link) {
      const Entity target = rightful(link.target);
      if (target == link.target) return;
      if (Result<void> moved = move_link(relation, link, target); !moved) first_error = std::move(moved);
    });
    return first_error;
  }

  void vote_on_wanted(Votes& votes) const {
    votes[0] = wanted_.empty() ? 0 : 1;
    votes[1] = std::ranges::count(wanted_, unknown_rank, &Member::owner) != 0 ? 1 : 0;
  }

  /// One round of questions. An entity that has moved on stays wanted, with its new rank.
  Result<Votes> ask(bool uses_directory) {
    std::vector<Member*> asked;
    std::vector<GlobalId> ids;
    for (Member* member : std::exchange(wanted_, {})) {
      const bool is_asked = (member->owner == unknown_rank) == uses_directory;
      (is_asked ? asked : wanted_).push_back(member);
      if (is_asked) ids.push_back(member->id);
    }
    const auto whom = [&](std::size_t i) { return asked[i]->owner; };
    const auto answer = [&](int asker, GlobalId id) {
      if (const Member* member = roster_.find(id); member != nullptr && !member->is_ghost) {
        node_.subscriptions.emplace_back(asker, member->entity);
        return node_.ranks.rank();
      }
      const auto departed = node_.departed.find(id);
      return departed != node_.departed.end() ? departed->second : unknown_rank;
    };
    const Result<std::vector<int>> owners =
        uses_directory ? node_.directory.locate(node_.ranks, roster_, ids) : ask_about(node_.ranks, ids, whom, answer);
    if (!owners) return owners.error();
    return node_.ranks.vote([&](Votes& votes) {
      for (std::size_t i = 0; i < asked.size(); ++i) {
        if ((*owners)[i] == unknown_rank) {
          dead_.push_back(asked[i]);
        } else if ((*owners)[i] != asked[i]->owner) {
          roster_.set_owner(*asked[i], (*owners)[i]);
          wanted_.push_back(asked[i]);
        }
      }
      vote_on_wanted(votes);
      return Result<void>();
    });
  }

  Result<void> conclude(Votes& votes) {
    const CauseScope cause(world_.core(), Cause::replication);
    const bool runs_hooks = !dead_.empty() && has_hooks(world_.core());
    if (runs_hooks) {
      // The hooks of these deaths have run on other ranks, unlike those of the cascades that follow.
      Result<void> stripped = guard_hooks(roster_, [&] {
        Arrivals arrivals(roster_);
        for (const Member* ghost : dead_) arrivals.strip(*ghost);
        return Result<void>();
      });
      if (!stripped) return stripped;
    }
    const UntypedQuery owned = world_.query(even_if_disabled(AccessDescriptor()));
    const std::size_t before = owned.count();
    for (Member* ghost : dead_) roster_.drop(*ghost, true);
    votes[0] = runs_hooks || owned.count() != before ? 1 : 0;
    for_each_outward_link([&](const Component& relation, LinkEnds link) {
      if (&relation == &component_for<ChildOf>()) votes[0] = 1;
      // So that the target's rank has the link too.
      if (const Member* target = roster_.find(link.target); target != nullptr && target->owner != unknown_rank)
        node_.subscriptions.emplace_back(target->owner, link.source);
    });
    return dead_.empty() ? Result<void>() : map_everything();
  }

  Node& node_;
  Roster& roster_;
  World& world_;
  /// The ghosts whose ranks have yet to confirm that they have them.
  std::vector<Member*> wanted_;
  std::vector<Member*> dead_;
  bool is_full_ = false;
};

}  // namespace

Result<void> map_shared_references(Core& core, EntityMap map) {
  Result<void> first_error;
  const auto map_value = [&](const Component& type, void* value) {
    if (!type.holds_entities || is_external_resource(type)) return;
    if (const Result<void> mapped = map_entities(*type.type, value, map); !mapped)
      first_error = located(type.name, mapped.error());
  };
  for (const Component* type : resource_types(core)) map_value(*type, find_resource(core, *type));
  for (const EventChannel* channel : event_channels(core)) {
    if (!channel->type->holds_entities) continue;
    for (const EventQueue* queue : {&channel->published, &channel->sent}) {
      for (std::size_t i = 0; i < queue->size(); ++i) map_value(*channel->type, queue->at(i));
    }
  }
  return first_error;
}

Result<bool> resolve_references(Node& node) { return Resolver(node).run(); }

}  // namespace quire::detail::clustering
