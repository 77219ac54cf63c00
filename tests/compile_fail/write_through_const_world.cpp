// expect: a const World only reads
#include <quire/quire.hpp>
#include <utility>

struct Health {
  int hp;
};

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  world.despawn_all(std::as_const(world).query<const Health>());
#else
  world.despawn_all(std::as_const(world).query<Health>());
#endif
}
