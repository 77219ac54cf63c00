// Three systems in two stages. What each takes says what it uses, and so what may run beside it.

#include <quire/schedule.hpp>

#include <iostream>

struct Height {
  float metres;
};
struct Landed {
  quire::Entity who;
};

void fall(quire::Query<Height>& bodies, quire::Res<const quire::Time>& time) {
  bodies.par_each([dt = time->delta](Height& height) { height.metres -= 10 * dt; });
}

void land(quire::Query<const Height>& bodies, quire::Commands& commands, quire::EventWriter<Landed>& landings) {
  bodies.par_each([&](quire::Entity body, const Height& height) {
    if (height.metres > 0) return;
    commands.despawn(body);
    landings.send({body});
  });
}

void announce(quire::EventReader<Landed, quire::SameTick>& landings, quire::Res<const quire::Time>& time) {
  for (const Landed& landed : landings.read()) std::cout << landed.who << " lands in tick " << time->tick << '\n';
}

int main() {
  quire::World world;
  for (const float metres : {12.0f, 4.0f, 11.0f}) world.spawn(Height{metres});

  quire::Schedule schedule(world, {.threads = 4});
  schedule.add(quire::Stage::physics, "land", land).after("fall");
  schedule.add(quire::Stage::physics, "fall", fall);
  schedule.add(quire::Stage::render, "announce", announce).main_thread();
  while (!world.empty()) schedule.tick(0.5f);
}

// Output:
// 2v0 lands in tick 1
// 1v0 lands in tick 3
// 3v0 lands in tick 3
