// expect: names the same component twice
#include <quire/quire.hpp>

struct Health {
  int hp;
};

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  world.spawn(Health{1});
#else
  world.spawn(Health{1}, Health{2});
#endif
}
