// expect: a relation is an empty struct
#include <quire/quire.hpp>

struct Owes {
  int amount;
};
struct Knows {};

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  *world.relate<Knows>(world.spawn(), world.spawn());
#else
  *world.relate<Owes>(world.spawn(), world.spawn());
#endif
}
