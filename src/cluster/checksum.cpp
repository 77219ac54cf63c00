// Hashes that are the same whichever rank has an entity, and under whatever Entity.
#include "cluster/node.hpp"
#include "core/access/blocks.hpp"
#include "core/access/events.hpp"
#include "core/access/links.hpp"
#include "core/access/value_source.hpp"

namespace quire::detail::clustering {

namespace {

/// A live entity counts as it will once it is dead, since a rank learns of a far death only at the next exchange.
auto global_references(const Roster& roster) {
  return [&roster](Entity entity) {
    if (!is_local(entity)) return entity;
    if (const GlobalId* id = roster.world().get<GlobalId>(entity)) return dead_reference(*id);
    const Member* member = roster.find_even_if_gone(entity);
    return dead_reference(member != nullptr ? member->id : GlobalId{});
  };
}

}  // namespace

std::uint64_t hash_of_entity(const Roster& roster, ValueCodec& codec, Entity entity) {
  const Core& core = roster.core();
  const auto map = global_references(roster);
  std::uint64_t sum = 0;
  for_each_component(core, entity, [&](const Component& component) {
    const Component& type = component.link_type();
    if (!is_in_checksums(type)) return;
    if (component.relation == nullptr) {
      sum += codec.hash(type, find_value(core, entity, type), map, 0);
      return;
    }
    const LinkView links(core, type);
    links.for_each(entity, LinkEnd::source, [&](Entity target) {
      sum += codec.hash(type, links.value(entity, target), map, map(target).bits());
    });
  });
  return scramble_bits(sum);
}

std::uint64_t hash_of_resources(const Roster& roster) {
  ValueCodec codec;
  std::uint64_t sum = 0;
  for (const Component* type : resource_types(roster.core())) {
    if (is_in_checksums(*type))
      sum += codec.hash(*type, find_resource(roster.core(), *type), global_references(roster), 1);
  }
  return sum;
}

std::uint64_t hash_of_unread_events(const Roster& roster) {
  ValueCodec codec;
  std::uint64_t sum = 0;
  for (const EventChannel* channel : event_channels(roster.core())) {
    if (!is_saved(*channel->type) || (channel->readers.size() == channel->vacant.size() && channel->awaited.empty()))
      continue;
    std::uint64_t chain = 0;
    const std::size_t published = channel->published.size();
    for (std::size_t i = channel->read_by_all(); i < published + channel->sent.size(); ++i) {
      const void* event = i < published ? channel->published.at(i) : channel->sent.at(i - published);
      chain = codec.hash(*channel->type, event, global_references(roster), chain);
    }
    sum += chain;
  }
  return sum;
}

void add_to_checksum(const Node& node, ExactSum& sum) {
  const World& world = node.roster.world();
  refresh_all_values(world.core());
  ValueCodec codec;
  world.query(even_if_disabled(AccessDescriptor())).each_run([&](const Run& run) {
    for (const Entity entity : run.entities()) sum.add_integer(hash_of_entity(node.roster, codec, entity));
  });
  if (node.ranks.rank() == 0) sum.add_integer(hash_of_resources(node.roster));
}

}  // namespace quire::detail::clustering
