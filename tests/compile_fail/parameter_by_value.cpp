// expect: takes each parameter by reference
#include <quire/schedule.hpp>

struct Health {
  int hp;
};

void use(quire::Schedule& schedule) {
#ifdef QUIRE_COMPILE_OK
  schedule.add(quire::Stage::input, "heal", [](quire::Query<Health>&) {});
#else
  schedule.add(quire::Stage::input, "heal", [](quire::Query<Health>) {});
#endif
}
