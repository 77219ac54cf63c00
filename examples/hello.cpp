// Spawns two entities and moves the one that has a velocity.

#include <quire/quire.hpp>

#include <iostream>

struct Position {
  float x, y;
};
struct Velocity {
  float x, y;
};

int main() {
  quire::World world;
  world.spawn(Position{0, 0}, Velocity{1, 2});
  world.spawn(Position{5, 5});

  world.query<Position, const Velocity>().each([](Position& position, const Velocity& velocity) {
    position.x += velocity.x;
    position.y += velocity.y;
  });

  for (const auto [entity, position] : world.query<const Position>().with_entity()) {
    std::cout << entity << " is at " << position.x << ", " << position.y << '\n';
  }
}

// Output:
// 1v0 is at 1, 2
// 2v0 is at 5, 5
