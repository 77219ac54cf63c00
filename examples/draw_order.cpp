// A sorted query keeps its order from pass to pass, and sorts only what changed.

#include <quire/quire.hpp>

#include <iostream>

struct Sprite {
  const char* name;
  int layer;
};

int main() {
  quire::World world;
  const quire::Entity hero = world.spawn(Sprite{"hero", 1});
  world.spawn(Sprite{"tree", 2});
  world.spawn(Sprite{"sky", 0});

  const auto by_layer =
      world.query<const Sprite>().sorted_by<Sprite>([](const Sprite& a, const Sprite& b) { return a.layer < b.layer; });
  const auto draw = [&] {
    std::cout << "draw";
    by_layer.each([](const Sprite& sprite) { std::cout << ' ' << sprite.name; });
    std::cout << '\n';
  };
  draw();
  world.get_mut<Sprite>(hero)->layer = 3;
  draw();
}

// Output:
// draw sky hero tree
// draw sky tree hero
