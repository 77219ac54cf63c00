// expect: two parameters of this system conflict
#include <quire/schedule.hpp>

struct Health {
  int hp;
};

void use(quire::Schedule& schedule) {
#ifdef QUIRE_COMPILE_OK
  schedule.add(quire::Stage::input, "heal", [](quire::Query<Health>&, quire::Res<Health>&) {});
#else
  schedule.add(quire::Stage::input, "heal",
               [](quire::Query<Health>&, quire::Res<Health>&, quire::Lookup<const Health>&) {});
#endif
}
