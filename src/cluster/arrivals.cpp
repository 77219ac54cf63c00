#include "cluster/arrivals.hpp"

#include <algorithm>
#include <utility>

#include "core/access/blocks.hpp"
#include "core/access/changes.hpp"
#include "core/access/ids.hpp"
#include "core/access/links.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {

Arrivals::Arrivals(Roster& roster)
    : roster_(roster),
      world_(roster.world()),
      core_(roster.core()),
      ghost_(&component_for<Ghost>()),
      global_id_(&component_for<GlobalId>()),
      has_hooks_(has_hooks(core_)),
      has_relations_(!relation_tags(core_).empty()) {}

void Arrivals::set_values(Entity entity, ComponentValues values, bool keeps_links) {
  given_.clear();
  for (const ComponentValue& value : values) {
    void* present = write_value(core_, entity, *value.component.component());
    present != nullptr ? assign(value, present) : given_.push_back(value);
  }
  if (!given_.empty()) world_.set(entity, ComponentValues(given_));
  surplus_.clear();
  for_each_component(core_, entity, [&](const Component& component) {
    const bool stays = &component == ghost_ || &component == global_id_ || component.link_type().attributes.external ||
                       (keeps_links && component.relation != nullptr) ||
                       std::ranges::find(values, component.id(), &ComponentValue::component) != values.end();
    if (!stays) surplus_.push_back(component.id());
  });
  for (const ComponentId component : surplus_) world_.remove(entity, component);
}

bool Arrivals::has_links(Entity entity, std::span<const ArrivingLink> links) const {
  std::size_t count = 0;
  for (const Component* relation : relation_tags(core_)) {
    if (!relation->attributes.external) count += LinkView(core_, *relation).count(entity, LinkEnd::source);
  }
  bool same = count == links.size();
  for (std::size_t next = 0; same && next < links.size();) {
    const Component* relation = links[next].relation;
    same = false;
    LinkView(core_, *relation).scan(entity, LinkEnd::source, [&](Entity target) {
      same = next < links.size() && links[next].relation == relation && links[next].target == target;
      ++next;
      return same;
    });
  }
  return same;
}

Member* Arrivals::place(ArrivingEntity& arriving, Member* member, bool as_ghost) {
  // Hooks and needs may change what arrives, as if it were new. A copy puts that right.
  const bool may_change = has_hooks_ || std::ranges::any_of(arriving.values, [](const ComponentValue& value) {
                            return value.component.component()->attributes.has_needs;
                          });
  std::vector<StagedValues> copies;
  std::vector<ComponentValue> again;
  if (may_change) {
    for (const ComponentValue& value : arriving.values) {
      const Component& component = *value.component.component();
      again.push_back(component.trivial ? value : copies.emplace_back(*codec_.copy(component, value.value)).value(0));
    }
  }

  bool keeps_links = false;
  if (member != nullptr && !world_.alive(member->entity)) roster_.drop(*std::exchange(member, nullptr), false);
  if (member == nullptr) {
    if (!IdTable(core_).has_room(1)) return nullptr;
    const Ghost ghost{arriving.from, arriving.image};
    given_ = arriving.values;
    given_.push_back(value_of(std::as_const(arriving.id)));
    if (as_ghost) given_.push_back(value_of(ghost));
    const Entity entity = world_.spawn(ComponentValues(given_));
    member = &roster_.enter({entity, arriving.id, arriving.from, arriving.image, as_ghost});
  } else {
    // An entity that moves in is linked anew, which keeps the order of its parent's children.
    keeps_links = as_ghost && has_relations_ && has_links(member->entity, arriving.links);
    if (as_ghost) {
      roster_.set_owner(*member, arriving.from);
    } else {
      world_.remove<Ghost>(member->entity);
      member->is_ghost = false;
    }
    set_values(member->entity, arriving.values, keeps_links);
  }
  if (may_change && world_.alive(member->entity)) set_values(member->entity, again, keeps_links);
  for (ArrivingLink& link : arriving.links) {
    if (!keeps_links || link.relation->size != 0) waiting_.push_back({member->entity, std::move(link)});
  }
  return member;
}

void Arrivals::strip(const Member& ghost) {
  if (world_.alive(ghost.entity)) set_values(ghost.entity, {}, false);
}

Result<void> Arrivals::finish() {
  Result<void> first_error;
  std::vector<const Component*> cleared;
  for (const auto& [source, link] : std::exchange(waiting_, {})) {
    if (!world_.alive(source) || !world_.alive(link.target)) continue;
    Result<void> related = world_.relate(source, link.target, link.value.value(0));
    if (!related && std::ranges::count(cleared, link.relation) == 0 && !world_.has<Ghost>(source)) {
      // The ghosts' links are of the last exchange, and may close a cycle that is no longer there.
      cleared.push_back(link.relation);
      for (const LinkEnds old : LinkView(core_, *link.relation).in_order()) {
        if (world_.has<Ghost>(old.source)) world_.unrelate(link.relation->id(), old.source, old.target);
      }
      related = world_.relate(source, link.target, link.value.value(0));
    }
    if (first_error) first_error = std::move(related);
  }
  return first_error;
}

}  // namespace quire::detail::clustering
