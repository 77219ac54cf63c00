// expect: quire: two fields have one name
#include <quire/quire.hpp>

struct Health {
  int hp;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_FIELDS(Health, (hp));
#else
QUIRE_FIELDS(Health, (hp, hp));
#endif
