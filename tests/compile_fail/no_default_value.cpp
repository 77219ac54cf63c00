// expect: has no default value
#include <quire/quire.hpp>

struct Health {
  explicit Health(int initial) : hp(initial) {}
  int hp;
};

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  world.set(world.spawn(), Health(1));
#else
  world.add<Health>(world.spawn());
#endif
}
