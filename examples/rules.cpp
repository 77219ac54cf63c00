// Parks a rigid body beyond 50 units from the camera, and puts it back within 30. Jitter on a line changes nothing.

#include <quire/scene.hpp>

#include <iostream>

struct Camera {
  glm::vec3 position;
};

struct RigidBody {
  float mass;
};
QUIRE_COMPONENT(RigidBody, "game::rigid_body", (mass));

namespace {

float to_camera(const quire::World& world, const quire::Transform& transform) {
  return glm::distance(transform.translation, world.resource<Camera>()->position);
}

}  // namespace

int main() {
  quire::GameWorld game;
  game.add_rule(quire::Rule<const quire::Transform, quire::With<RigidBody>>("far_physics")
                    .enter_when([](const quire::World& w, const quire::Transform& t) { return to_camera(w, t) > 50; })
                    .leave_when([](const quire::World& w, const quire::Transform& t) { return to_camera(w, t) < 30; })
                    .park<RigidBody>());
  const quire::Entity crate = quire::Vessel::at(game, {0, 0, 0}).with(RigidBody{12}).build();

  for (const int distance : {49, 51, 49, 31, 29, 31}) {
    game.set_resource(Camera{{0, 0, distance}});
    game.tick();
    if (const auto* body = game.get<RigidBody>(crate)) {
      std::cout << distance << ": simulated, with mass " << body->mass << '\n';
    } else {
      std::cout << distance << ": parked\n";
    }
  }
}

// Output:
// 49: simulated, with mass 12
// 51: parked
// 49: parked
// 31: parked
// 29: simulated, with mass 12
// 31: simulated, with mass 12
