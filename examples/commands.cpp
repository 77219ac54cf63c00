// Changes made inside a loop wait for its end. Those recorded in a Commands wait for apply.

#include <quire/quire.hpp>

#include <iostream>

struct Health {
  int hp;
};
struct Ghost {};

int main() {
  quire::World world;
  for (const int hp : {0, 30, 0}) world.spawn(Health{hp});

  quire::Commands later;
  world.query<const Health>().each([&](quire::Entity entity, const Health& health) {
    if (health.hp > 0) return;
    world.despawn(entity);
    later.set(entity, Health{100});
    later.then(later.spawn(Ghost{}), [](quire::World&, quire::Entity ghost) { std::cout << ghost << " rises\n"; });
  });
  std::cout << world.size() << " survivor\n";

  const quire::CommandReport report = later.apply(world);
  std::cout << report.skipped << " commands came too late\n";
}

// Output:
// 1 survivor
// 1v1 rises
// 3v1 rises
// 2 commands came too late
