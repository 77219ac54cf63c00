// expect: Pass it with std::move
#include <memory>
#include <quire/quire.hpp>
#include <utility>

struct Owner {
  std::unique_ptr<int> held;
};

void use(quire::World& world) {
#ifdef QUIRE_COMPILE_OK
  world.spawn(std::move(*world.resource_mut<Owner>()));
#else
  world.spawn(*world.resource_mut<Owner>());
#endif
}
