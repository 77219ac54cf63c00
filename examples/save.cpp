// A world goes to the text form and comes back, first in place of another world and then as an addition to it.
#include <quire/save.hpp>

#include <iostream>

struct Health {
  int hp = 100;
};
QUIRE_COMPONENT(Health, "game::health", (hp));

int main() {
  quire::World world;
  const quire::Entity ship = world.spawn(Health{80});
  *world.relate<quire::ChildOf>(world.spawn(), ship);

  // save_file(world, "level.json") writes the same text.
  std::vector<std::byte> bytes;
  *quire::save_memory(world, bytes, {.format = quire::SaveFormat::json});
  std::cout << std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());

  quire::World other;
  *quire::load_memory(other, bytes);
  std::cout << "loaded " << ship << " with " << other.get<Health>(ship)->hp << " hp\n";
  const quire::Entity second = quire::merge_memory(other, bytes)->find(ship);
  std::cout << "merged " << second << " with the child " << other.sources<quire::ChildOf>(second).front() << '\n';
}

// Output:
// {
//   "quire": 2,
//   "entities": {
//     "1v0": {
//       "game::health": {"hp": 80}
//     },
//     "2v0": {}
//   },
//   "relations": {
//     "quire::child_of": [
//       ["2v0", "1v0"]
//     ]
//   },
//   "resources": {},
//   "history": [],
//   "schema": {
//     "components": {
//       "game::health": {"fields": {"hp": "i32"}},
//       "quire::child_of": {"fields": {}}
//     },
//     "types": {}
//   }
// }
// loaded 1v0 with 80 hp
// merged 3v0 with the child 4v0
