// expect: quire: this description misses a member
#include <quire/quire.hpp>

struct Unit {
  int hp;
};
QUIRE_FIELDS(Unit, (hp));

class Knight : public Unit {
  QUIRE_FRIEND(Knight);
  std::string motto_;
  bool sworn_ = false;
  bool mounted_ = false;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_FIELDS(Knight, (QUIRE_BASE(Unit), motto_, sworn_, mounted_));
#else
QUIRE_FIELDS(Knight, (QUIRE_BASE(Unit), motto_, sworn_));
#endif
