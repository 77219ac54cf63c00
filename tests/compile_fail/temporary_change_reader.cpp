// expect: a temporary query with Changed or Added
#include <quire/quire.hpp>

struct Health {
  int hp;
};

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  const auto changed = world.query<quire::Changed<Health>>();
  changed.each([] {});
#else
  world.query<quire::Changed<Health>>().each([] {});
#endif
}
