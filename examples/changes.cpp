// A change reader visits only the entities that were written since its last pass.

#include <quire/quire.hpp>

#include <iostream>

struct Health {
  int hp;
};

int main() {
  quire::World world;
  for (const int hp : {50, -5, 70}) world.spawn(Health{hp});

  auto changed = world.query<const Health, quire::Changed<Health>>();
  const auto report = [&](const char* when) {
    std::cout << when << ':';
    changed.each([](const Health& health) { std::cout << ' ' << health.hp; });
    std::cout << '\n';
  };
  report("first");
  report("idle");

  world.query<quire::Mut<Health>>().each([](quire::Mut<Health> health) {
    if (health->hp < 0) health.write().hp = 0;
  });
  report("clamped");
}

// Output:
// first: 50 -5 70
// idle:
// clamped: 0
