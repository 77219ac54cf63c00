// expect: this component lives in pages
#include <quire/quire.hpp>

struct Paged {};
struct Pooled {};
QUIRE_COMPONENT(Pooled, "pooled", (), quire::pooled);

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  static_cast<void>(world.pool<Pooled>());
#else
  static_cast<void>(world.pool<Paged>());
#endif
}
