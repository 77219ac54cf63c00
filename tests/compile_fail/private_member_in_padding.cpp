// expect: quire: this description misses a member
#include <quire/quire.hpp>

class Door {
  QUIRE_FRIEND(Door);
  bool open_ = false;
  bool locked_ = false;
  std::string key_;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_FIELDS(Door, (open_, locked_, key_));
#else
QUIRE_FIELDS(Door, (open_, key_));
#endif
