// expect: this type cannot be a field
#include <quire/quire.hpp>

struct Sprite {
  void* texture;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_COMPONENT(Sprite, "sprite", (QUIRE_SKIP(texture)));
#else
QUIRE_COMPONENT(Sprite, "sprite", (texture));
#endif
