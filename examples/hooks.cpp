// A hook hears of each change as it happens; a watch gives the net result when it is asked.

#include <quire/quire.hpp>

#include <iostream>

struct Burning {};

int main() {
  quire::World world;
  const quire::Connection connection = world.on_add<Burning>(
      [](quire::World&, quire::Entity entity, const Burning&) { std::cout << "hook: " << entity << " caught fire\n"; });
  auto burning = world.watch<Burning>();

  const quire::Entity match = world.spawn(Burning{});
  world.spawn(Burning{});
  world.remove<Burning>(match);
  burning.entered([](quire::Entity entity) { std::cout << "watch: " << entity << " is burning\n"; });
}

// Output:
// hook: 1v0 caught fire
// hook: 2v0 caught fire
// watch: 2v0 is burning
