// expect: the callback takes an optional Entity
#include <quire/quire.hpp>

struct Health {
  int hp;
};

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  world.query<const Health>().each([](const Health&) {});
#else
  world.query<const Health>().each([](Health&) {});
#endif
}
