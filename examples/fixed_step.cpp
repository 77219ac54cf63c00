// Physics runs in steps of one length, however long the frames are, and drawing interpolates between the last two.

#include <quire/schedule.hpp>

#include <iostream>

struct Ball {
  float before = 0;
  float now = 0;
};

int main() {
  quire::World world;
  world.spawn(Ball{});

  quire::Schedule schedule(world, {.fixed_step = 0.25f});
  schedule.add(quire::Stage::physics, "roll", [](quire::Query<Ball>& balls, quire::Res<const quire::Time>& time) {
    for (auto [ball] : balls) ball = {ball.now, ball.now + 8 * time->delta};
  });
  schedule.add(quire::Stage::render, "draw", [](quire::Query<const Ball>& balls, quire::Res<const quire::Time>& time) {
    for (auto [ball] : balls) {
      std::cout << "step " << time->tick << ": " << ball.before + (ball.now - ball.before) * time->alpha << '\n';
    }
  });

  for (const float seconds : {0.25f, 0.125f, 0.5f}) schedule.frame(seconds);
}

// Output:
// step 1: 0
// step 1: 1
// step 3: 5
