// A group keeps two pools aligned, so that they can be walked as plain arrays.

#include <quire/quire.hpp>

#include <iostream>

struct Heat {
  int degrees;
};
QUIRE_COMPONENT(Heat, "game::heat", (degrees), quire::pooled);

struct Fuel {
  int litres;
};
QUIRE_COMPONENT(Fuel, "game::fuel", (litres), quire::pooled);

int main() {
  quire::World world;
  world.spawn(Heat{20});
  world.spawn(Heat{900}, Fuel{3});
  world.spawn(Heat{400}, Fuel{8});

  const auto group = *world.group<Heat, Fuel>();
  group.sort_by<Heat>([](const Heat& a, const Heat& b) { return a.degrees < b.degrees; });

  const auto heat = world.pool<const Heat>().values();
  const auto fuel = world.pool<const Fuel>().values();
  for (std::size_t i = 0; i < group.size(); ++i) {
    std::cout << group.entities()[i] << ": " << heat[i].degrees << " degrees, " << fuel[i].litres << " litres\n";
  }
}

// Output:
// 3v0: 400 degrees, 8 litres
// 2v0: 900 degrees, 3 litres
