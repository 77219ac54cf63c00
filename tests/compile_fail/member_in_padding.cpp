// expect: quire: this description misses a member
#include <quire/quire.hpp>

struct Door {
  bool open;
  bool locked;
  std::string key;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_FIELDS(Door, (open, locked, key));
#else
QUIRE_FIELDS(Door, (open, key));
#endif
