// expect: this type has members
#include <quire/quire.hpp>

struct Health {
  int hp;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_COMPONENT(Health, "health", (hp));
#else
QUIRE_COMPONENT(Health, "health", ());
#endif
