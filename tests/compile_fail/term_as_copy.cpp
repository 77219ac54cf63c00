// expect: quire: the callback takes a component as a copy
#include <quire/quire.hpp>

struct Position {
  float x;
};

void move(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  world.query<Position>().each([](quire::Entity, Position& position) { position.x = 1; });
#else
  world.query<Position>().each([](quire::Entity, Position position) { position.x = 1; });
#endif
}
