// An index is reused under a new generation, so an old handle stays dead.

#include <quire/quire.hpp>

#include <iostream>

int main() {
  quire::World world;
  const quire::Entity first = world.spawn();
  world.despawn(first);
  const quire::Entity second = world.spawn();
  std::cout << std::boolalpha << first << " alive: " << world.alive(first) << '\n';
  std::cout << second << " alive: " << world.alive(second) << '\n';

  std::cout << *world.spawn_at(quire::Entity::from_parts(42, 7)) << " was chosen\n";
  std::cout << world.spawn_at(first).error().message() << '\n';
}

// Output:
// 1v0 alive: false
// 1v1 alive: true
// 42v7 was chosen
// cannot spawn at 1v0: its index is in use by 1v1
