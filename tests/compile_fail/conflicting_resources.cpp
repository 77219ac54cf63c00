// expect: two parameters of this system conflict
#include <quire/schedule.hpp>

struct Health {
  int hp;
};

void use(quire::Schedule& schedule) {
#ifdef QUIRE_COMPILE_OK
  schedule.add(quire::Stage::input, "heal", [](quire::Res<const Health>&, quire::Res<const Health>&) {});
#else
  schedule.add(quire::Stage::input, "heal", [](quire::Res<const Health>&, quire::Res<Health>&) {});
#endif
}
