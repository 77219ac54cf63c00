// expect: two parameters of this system conflict
#include <quire/schedule.hpp>

struct Health {
  int hp;
};
struct Boss {};

void use(quire::Schedule& schedule) {
#ifdef QUIRE_COMPILE_OK
  schedule.add(quire::Stage::input, "heal",
               [](quire::Query<Health, quire::With<Boss>>&, quire::Query<const Health, quire::Without<Boss>>&) {});
#else
  schedule.add(quire::Stage::input, "heal",
               [](quire::Query<Health, quire::With<Boss>>&, quire::Query<const Health>&) {});
#endif
}
