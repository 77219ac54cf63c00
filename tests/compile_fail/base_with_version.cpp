// expect: quire: .* its version would be ignored
#include <quire/quire.hpp>

struct Unit {
  int hp;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_FIELDS(Unit, (hp));
#else
QUIRE_FIELDS(Unit, (hp), quire::version(1));
#endif

struct Knight : Unit {};
QUIRE_FIELDS(Knight, (QUIRE_BASE(Unit)));
