// Sending each rank copies of the entities that it can see.
#include <algorithm>
#include <bit>
#include <set>
#include <utility>
#include <vector>

#include "cluster/arrivals.hpp"
#include "cluster/node.hpp"
#include "core/access/blocks.hpp"
#include "core/access/links.hpp"

namespace quire::detail::clustering {

namespace {

/// How far outside its rank's part a child lies, at most. Such a child looks for neighbours from there.
double farthest_child(const Node& node) {
  const PositionType& position = node.space.position;
  const World& world = node.roster.world();
  const Box part = node.partition.part(node.ranks.rank());
  double farthest = 0;
  LinkView(world.core(), component_for<ChildOf>()).for_each_link([&](LinkEnds link, const void* /*value*/) {
    const void* value = world.get(link.source, position.component);
    if (value != nullptr && !world.has<Ghost>(link.source))
      farthest = std::max(farthest, node.space.distance(position.read(value), part));
  });
  return farthest;
}

class GhostWriter {
 public:
  explicit GhostWriter(const Node& node)
      : node_(node), core_(node.roster.core()), writer_(node.roster, node.ranks.rank()) {
    if (node.options.ghost_components.empty()) return;
    listed_ = {node.space.position.component.component()};
    const auto add = [&](const Component* component) {
      if (component != nullptr && travels(*component) && has_used(core_, *component) &&
          std::ranges::count(listed_, component) == 0)
        listed_.push_back(component);
    };
    add(&component_for<Disabled>());
    for (const ComponentId id : node.options.ghost_components) {
      add(id.component());
      add(id.component()->related);
    }
  }

  void write_all(double margin) {
    const Space& space = node_.space;
    const double reach = reach_ = space.reach + margin;
    const Box inner = space.inside(node_.partition.part(node_.ranks.rank()), reach);
    std::vector<int> near;
    for_each_position(node_.roster.world(), space.position, [&](Entity entity, const Point& at) {
      if (Space::is_in(at, inner)) return;
      if (margin == 0) {
        space.for_each_image(at, reach, [&](Image image) {
          node_.partition.for_each_near(space.shifted(at, image), reach, [&](int to) { write(to, entity, image); });
        });
        return;
      }
      // A child may have wrapped around without its parent, so whoever is near needs every image.
      near.clear();
      space.for_each_image(at, reach, [&](Image image) {
        node_.partition.for_each_near(space.shifted(at, image), reach, [&](int to) { near.push_back(to); });
      });
      std::ranges::sort(near);
      near.erase(std::unique(near.begin(), near.end()), near.end());
      for (const int to : near) space.for_each_image(at, space.reach, [&](Image image) { write(to, entity, image); });
    });

    std::vector<std::pair<int, Entity>> subscriptions = node_.subscriptions;
    std::ranges::sort(subscriptions);
    subscriptions.erase(std::unique(subscriptions.begin(), subscriptions.end()), subscriptions.end());
    for (const auto& [to, entity] : subscriptions) write_unless_near(to, entity);
  }

  /// Writes the ancestors that other ranks have `asked` for, and those of all that is written, so that Up and Inherited
  /// see whole chains. Returns what to ask of the ranks that have the rest.
  Mail write_ancestors(const Mail& asked) {
    for (const auto& [from, bytes] : asked) {
      for (ByteReader in(bytes); !in.at_end();) {
        const auto to = in.fixed<int>();
        const Member* member = node_.roster.find(in.fixed<GlobalId>());
        if (member != nullptr && !member->is_ghost) ancestors_.emplace_back(to, member->entity);
      }
    }
    Mail asking;
    while (!ancestors_.empty()) {
      const auto [to, entity] = ancestors_.back();
      ancestors_.pop_back();
      const Member* member = node_.roster.find(entity);
      if (member == nullptr || !known_ancestors_.emplace(to, entity).second) continue;
      if (!member->is_ghost) {
        write_unless_near(to, entity);
      } else if (member->owner != to && member->owner != unknown_rank) {
        put_fixed(asking[member->owner], to);
        put_fixed(asking[member->owner], member->id);
      }
    }
    return asking;
  }

  Result<void> finish(Mail& mail) {
    writer_.finish(mail);
    return first_error_;
  }

 private:
  void write_unless_near(int to, Entity entity) {
    if (!node_.roster.world().alive(entity)) return;
    const PositionType& position = node_.space.position;
    bool is_written = false;
    if (const void* value = find_value(core_, entity, *position.component.component()))
      node_.partition.for_each_near(position.read(value), reach_, [&](int rank) { is_written |= rank == to; });
    if (!is_written) write(to, entity, {});
  }

  void write(int to, Entity entity, Image image) {
    const bool is_image = code_of(image) != 0;
    if (to == node_.ranks.rank() && !is_image) return;
    const Member* member = node_.roster.find(entity);
    if (member == nullptr) return;
    if (std::exchange(shaped_, entity) != entity) find_shapes(entity);
    const Result<void> written = writer_.write(to, core_, entity, member->id, image, is_image ? image_shape_ : shape_);
    if (!written && first_error_) first_error_ = written;
    if (is_image || !node_.any_links) return;
    for (const Component* component : shape_) {
      const Attributes& is = component->link_type().attributes;
      if (component->relation != nullptr && is.exclusive && is.acyclic)
        ancestors_.emplace_back(to, LinkView(core_, component->link_type()).first(entity, LinkEnd::source));
    }
  }

  void find_shapes(Entity entity) {
    if (listed_.empty()) {
      find_shape(core_, entity, shape_);
      std::erase_if(shape_, [](const Component* component) { return !component->link_type().described; });
    } else {
      shape_.clear();
      for (const Component* component : listed_) {
        if (find_value(core_, entity, *component) != nullptr) shape_.push_back(component);
      }
    }
    // With links, an image would be one more source of each target.
    image_shape_.clear();
    for (const Component* component : shape_) {
      if (component->relation == nullptr) image_shape_.push_back(component);
    }
  }

  const Node& node_;
  const Core& core_;
  ParcelWriter writer_;
  /// Empty if ghosts have all that is described.
  Shape listed_;
  double reach_ = 0;
  /// The parents and bases of what has been written, with the ranks that need them, until they are dealt with.
  std::vector<std::pair<int, Entity>> ancestors_;
  std::set<std::pair<int, Entity>> known_ancestors_;
  Entity shaped_;
  Shape shape_;
  Shape image_shape_;
  Result<void> first_error_;
};

Result<void> read_ghosts(Node& node, const Mail& mail) {
  Roster& roster = node.roster;
  const PositionType& position = node.space.position;
  const Component& position_type = *position.component.component();
  TemporaryValue shifted(*position_type.type);
  Arrivals arrivals(roster);
  const auto resolve = [&](const Reference& reference) {
    Member* member = roster.find_or_stand_in(reference.id, static_cast<int>(reference.owner));
    if (member == nullptr) return Entity{};
    if (member->is_ghost && member->renewed == Renewed::nothing) {
      roster.set_owner(*member, static_cast<int>(reference.owner));
      member->renewed = Renewed::mentioned;
    }
    return member->entity;
  };
  Member* previous = nullptr;
  Result<void> done = read_parcels(mail, resolve, [&](ArrivingEntity& arriving) -> Result<void> {
    if (code_of(arriving.image) != 0) {
      ComponentValue& value = *std::ranges::find(arriving.values, position.component, &ComponentValue::component);
      if (position_type.trivial) {
        copy_small(static_cast<std::byte*>(shifted.get()), static_cast<const std::byte*>(value.value),
                   position_type.size);
        value.value = shifted.get();
      }
      position.write(value.value, node.space.shifted(position.read(value.value), arriving.image));
    }
    Member* member = roster.find_after(previous, arriving.id, arriving.image);
    if (member != nullptr && !member->is_ghost) return repeated_id_error(arriving.id);
    // Its rank may have sent it both for its place and for a subscription.
    if (member != nullptr && member->renewed == Renewed::values)
      return member->owner == arriving.from ? Result<void>() : repeated_id_error(arriving.id);
    member = arrivals.place(arriving, member, true);
    if (member == nullptr) return full_world_error();
    member->renewed = Renewed::values;
    previous = member;
    return {};
  });
  if (!done) return done;

  std::vector<Member*> unwanted;
  roster.for_each([&](Member& member) {
    if (member.is_ghost && member.renewed == Renewed::nothing) unwanted.push_back(&member);
    if (member.is_ghost && member.renewed == Renewed::mentioned) arrivals.strip(member);
  });
  for (Member* ghost : unwanted) roster.drop(*ghost, false);
  return arrivals.finish();
}

/// Collective. Does as write_all where there may be children, and other entities with ancestors.
Result<void> write_with_families(Node& node, GhostWriter& writer) {
  // The bits of doubles that are not negative are in the order of their values.
  const Result<Votes> margin = node.ranks.vote([&](Votes& votes) {
    votes[0] = std::bit_cast<std::int64_t>(farthest_child(node));
    return Result<void>();
  });
  if (!margin) return margin.error();
  Result<Mail> asked = Mail();
  for (bool is_first = true; asked; is_first = false) {
    Mail asking;
    const Result<Votes> any = node.ranks.vote([&](Votes& votes) {
      if (is_first) writer.write_all(std::bit_cast<double>((*margin)[0]));
      asking = writer.write_ancestors(*asked);
      votes[0] = asking.empty() ? 0 : 1;
      return Result<void>();
    });
    if (!any) return any.error();
    if ((*any)[0] == 0) return {};
    asked = node.ranks.trade([&](Mail& mail) {
      mail = std::move(asking);
      return Result<void>();
    });
  }
  return asked.error();
}

/// Children travel with their parent, which keeps their order. Other sources come in an order that depends on the
/// ranks.
void order_sources(const Roster& roster) {
  for (const Component* relation : relation_tags(roster.core())) {
    if (relation == &component_for<ChildOf>() || relation->attributes.external) continue;
    sort_sources(roster.core(), *relation, [&](Entity source) {
      const Member* member = roster.find(source);
      return member != nullptr ? member->id.value : UINT64_MAX;
    });
  }
}

}  // namespace

Result<void> renew_ghosts(Node& node) {
  GhostWriter writer(node);
  if (node.any_links) {
    if (Result<void> written = write_with_families(node, writer); !written) return written;
  }
  const Result<Mail> ghosts = node.ranks.trade([&](Mail& mail) {
    if (!node.any_links) writer.write_all(0);
    return writer.finish(mail);
  });
  if (!ghosts) return ghosts.error();
  Result<void> renewed = node.ranks.together([&] {
    const CauseScope cause(node.roster.core(), Cause::replication);
    Result<void> read = guard_hooks(node.roster, [&] { return read_ghosts(node, *ghosts); });
    order_sources(node.roster);
    return read;
  });
  if (renewed) {
    node.departed = decltype(node.departed)();
    node.roster.forget_gone();
  }
  return renewed;
}

}  // namespace quire::detail::clustering
