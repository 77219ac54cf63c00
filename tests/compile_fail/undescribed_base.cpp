// expect: quire: this base has members and no description
#include <quire/quire.hpp>

struct Unit {
  int hp;
};
#ifdef QUIRE_COMPILE_OK
QUIRE_FIELDS(Unit, (hp));
#endif

struct Knight : Unit {};
QUIRE_FIELDS(Knight, (QUIRE_BASE(Unit)));
