// expect: quire: this description misses a member
#include <quire/quire.hpp>

struct Unit {
  int hp;
};
QUIRE_FIELDS(Unit, (hp));

struct Knight : Unit {
  int honour;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_FIELDS(Knight, (QUIRE_BASE(Unit), honour));
#else
QUIRE_FIELDS(Knight, (honour));
#endif
