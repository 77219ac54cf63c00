// expect: Entity is not a term
#include <quire/quire.hpp>

struct Health {
  int hp;
};

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  world.query<Health>().each([](quire::Entity, Health&) {});
#else
  world.query<quire::Entity, Health>().each([](quire::Entity, Health&) {});
#endif
}
