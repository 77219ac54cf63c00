#include "trial/view.hpp"

#include <map>

namespace arena {
namespace {

bool is_sent(quire::ComponentId component) {
  return component.attributes().replicated || component.attributes().predicted;
}

double step_of(quire::ComponentId component, const quire::Field& field) {
  for (const quire::FieldPrecision& described : component.attributes().precision) {
    if (described.field == field.name) return described.step;
  }
  for (const quire::net::Precision& given : transform_precision) {
    if (given.name == quire::net::Precision(component.name(), field.name, 0).name) return given.step;
  }
  return 0;
}

}  // namespace

quire::World view_of(const quire::World& world, const std::function<bool(Entity, quire::ComponentId)>& sees) {
  std::map<quire::net::NetworkId, Entity> seen;
  for (const Entity entity : world.entities()) {
    const auto* identity = world.get<quire::NetworkIdentity>(entity);
    if (identity != nullptr && sees(entity, quire::ComponentId::of<quire::NetworkIdentity>()))
      seen.emplace(identity->id, entity);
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
      if (!is_sent(component) || !sees(entity, component)) continue;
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

void forgive_rounding(quire::World& due, const quire::World& seen) {
  for (const Entity entity : due.entities()) {
    for (const quire::ComponentId component : due.components(entity)) {
      const auto* theirs = static_cast<const float*>(seen.get(entity, component));
      for (const quire::Field& field : component.fields()) {
        const double half_step = step_of(component, field) / 2;
        if (theirs == nullptr || half_step == 0) continue;
        // Each such field of this game is made of floats.
        auto* ours = static_cast<float*>(due.get_mut(entity, component));
        for (std::size_t i = field.offset / sizeof(float); i < (field.offset + field.type->size) / sizeof(float); ++i) {
          if (std::abs(ours[i] - theirs[i]) <= half_step) ours[i] = theirs[i];
        }
      }
    }
  }
}

}  // namespace arena
