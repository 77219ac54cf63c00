// Flies a ship with a gun on its wing, and hears only of the matrices that changed.

#include <quire/scene.hpp>

#include <iostream>

struct Velocity {
  glm::vec3 value;
};

int main() {
  quire::GameWorld game;
  const quire::Entity ship = quire::Vessel::at(game, {0, 2, 10}).with(quire::Name{"ship"}, Velocity{{0, 1, 0}}).build();
  quire::Vessel::at(game, {1, 0, 0}).with(quire::Name{"gun"}).child_of(ship).build();
  quire::Vessel::at(game, {5, 0, 0}).with(quire::Name{"rock"}).scale(3).build();

  game.add_system(quire::Stage::physics, "fly",
                  [](quire::Query<quire::Transform, const Velocity>& fliers, quire::Res<const quire::Time>& time) {
                    for (auto [local, velocity] : fliers) local.translation += velocity.value * time->delta;
                  });

  using Moved = quire::Query<const quire::Name, const quire::GlobalTransform, quire::Changed<quire::GlobalTransform>>;
  game.add_system(quire::Stage::render, "report", [](Moved& moved, quire::Res<const quire::Time>& time) {
    for (auto [name, global] : moved) {
      const glm::vec3 at = global.translation();
      std::cout << time->tick << ": " << name.value << " at " << at.x << ' ' << at.y << ' ' << at.z << '\n';
    }
  });

  game.tick(1);
  game.tick(1);
}

// Output:
// 1: ship at 0 3 10
// 1: gun at 1 3 10
// 1: rock at 5 0 0
// 2: ship at 0 4 10
// 2: gun at 1 4 10
