// expect: passes one component twice
#include <quire/quire.hpp>

struct Health {
  int hp;
};

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  world.despawn_all(world.query<Health, quire::With<Health>>());
#else
  world.despawn_all(world.query<Health, const Health>());
#endif
}
