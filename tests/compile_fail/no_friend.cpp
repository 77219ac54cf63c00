// expect: quire: this type is no aggregate
#include <quire/quire.hpp>

struct Wallet {
  Wallet(int start = 0) : gold(start) {}
  int gold;
#ifdef QUIRE_COMPILE_OK
  QUIRE_FRIEND(Wallet);
#endif
};
QUIRE_FIELDS(Wallet, (gold));
