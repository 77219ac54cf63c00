// expect: quire: this description misses a member
#include <quire/quire.hpp>

struct Health {
  int hp;
  int max;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_COMPONENT(Health, "health", (hp, QUIRE_SKIP(max)));
#else
QUIRE_COMPONENT(Health, "health", (hp));
#endif
