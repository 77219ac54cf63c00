#include "trial/view.hpp"

#include <map>

namespace arena {
namespace {

bool is_sent(quire::ComponentId component) {
  return component.attributes().replicated || component.attributes().predicted;
}

}  // namespace

quire::World view_of(const quire::World& world, const std::function<bool(Entity)>& sees) {
  std::map<quire::net::NetworkId, Entity> seen;
  for (const Entity entity : world.entities()) {
    const auto* identity = world.get<quire::NetworkIdentity>(entity);
    if (identity != nullptr && sees(entity)) seen.emplace(identity->id, entity);
  }

  // The index is the rank, and the generation the network id, so that a message about "7v1234" names that id.
  quire::World view;
  std::map<Entity, Entity> copies;
  for (const auto& [id, entity] : seen) {
    const auto rank = static_cast<std::uint32_t>(view.size() + 1);
    copies[entity] = *view.spawn_at(Entity::from_parts(rank, id & Entity::max_generation));
  }
  const auto copy_of = [&](Entity entity) { return copies.contains(entity) ? copies.at(entity) : Entity{}; };

  for (const auto& [entity, copy] : copies) {
    for (const quire::ComponentId component : world.components(entity)) {
      if (!is_sent(component)) continue;
      view.set(copy, component, world.get(entity, component));
      for (const quire::Field& field : component.fields()) {
        if (field.type->kind != quire::TypeKind::entity) continue;
        auto& reference = *reinterpret_cast<Entity*>(static_cast<char*>(view.get_mut(copy, component)) + field.offset);
        reference = copy_of(reference);
      }
    }
    if (const Entity parent = copy_of(world.target<quire::ChildOf>(entity))) *view.relate<quire::ChildOf>(copy, parent);
  }
  for (const quire::ComponentId resource : world.resources()) {
    if (is_sent(resource)) view.set_resource(resource, world.resource(resource));
  }
  return view;
}

}  // namespace arena
