// A description gives a type a name and fields that code without the type can use.

#include <quire/quire.hpp>

#include <iostream>
#include <string>
#include <vector>

struct Inventory {
  std::vector<std::string> items;
  int gold = 0;
  void* cache = nullptr;
};
QUIRE_COMPONENT(Inventory, "game::inventory", (items, gold, QUIRE_SKIP(cache)), quire::debuggable);

int main() {
  for (const quire::Field& field : quire::ComponentId::find("game::inventory").fields()) {
    std::cout << "field " << field.name << '\n';
  }
  quire::World world;
  std::cout << world.describe(world.spawn(Inventory{{"rope", "lamp"}, 12})) << '\n';
}

// Output:
// field items
// field gold
// 1v0: game::inventory {items: ["rope", "lamp"], gold: 12}
