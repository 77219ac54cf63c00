#include <quire/quire.hpp>

#include <cstdlib>
#include <string>

namespace {

struct Position {
  int x;
};
QUIRE_COMPONENT(Position, "consumer::position", (x));

struct Speed {
  int x;
};
QUIRE_COMPONENT(Speed, "consumer::speed", (x), quire::pooled);

struct Label {
  std::string text;
};

}  // namespace

int main() {
  quire::World world;
  const quire::Entity entity = world.spawn(Position{1}, Speed{2}, Label{"ship"});
  world.query<Position, const Speed>().each([](Position& position, const Speed& speed) { position.x += speed.x; });
  world.maintain();

  const bool moved = world.get<Position>(entity)->x == 3 && world.get<Label>(entity)->text == "ship";
  return moved && world.validate() ? EXIT_SUCCESS : EXIT_FAILURE;
}
