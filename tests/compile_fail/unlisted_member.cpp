// expect: only 1 name|decomposes into 2 elements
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
