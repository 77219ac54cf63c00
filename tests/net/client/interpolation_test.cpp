// What a client draws, and what the server knows of that.
#include <cmath>
#include <numbers>
#include <quire/scene.hpp>

#include "net/session.hpp"

namespace net_test {
namespace {

TEST(Interpolation, MotionIsEvenThroughJitterAndLoss) {
  Session session;
  Player& player = session.join();
  player.set_weather({.loss_percent = 15, .repeat_percent = 5, .longest_delay = 3, .latency = 3});
  const Entity e = session.world.spawn(NetworkIdentity{}, Spot{});
  float last = 0;
  for (int tick = 1; tick <= 600; ++tick) {
    session.world.set(e, Spot{static_cast<float>(tick), 0});
    session.round();
    const std::optional<Spot> drawn = player.client.sample<Spot>(session.on(player, e));
    if (tick > 120) {
      ASSERT_NEAR(drawn->x, player.client.render_tick(), 0.01) << tick;
      ASSERT_NEAR(drawn->x - last, 1, 0.15) << tick;
      ASSERT_GT(drawn->x, tick - 20);
    }
    last = drawn ? drawn->x : 0;
  }
}

TEST(Interpolation, TurnsGoTheShortWayAndWholeNumbersStep) {
  const std::vector extra{quire::ComponentId::of<quire::Transform>()};
  Session session({.also_replicate = extra});
  Player& player = session.join({.also_replicate = extra});
  const Entity e = session.world.spawn(NetworkIdentity{});
  int blended = 0;
  for (int tick = 1; tick <= 60; ++tick) {
    // The two quaternions have opposite signs, and are 0.4 radians apart.
    const float side = tick % 2 == 0 ? 1 : -1;
    session.world.set(e, Facing{3.1F * side, tick},
                      quire::Transform{.rotation = {side * std::cos(0.1F), 0, 0, std::sin(0.1F)}});
    session.round();
    for (int frame = 0; frame < 3; ++frame) {
      player.client.pass_time(1.0 / 60);
      if (tick < 30) continue;
      const Facing facing = *player.client.sample<Facing>(session.on(player, e));
      EXPECT_GE(std::abs(facing.heading), 3.099);
      EXPECT_EQ(facing.frame, static_cast<int>(player.client.render_tick()));
      const glm::quat rotation = player.client.sample<quire::Transform>(session.on(player, e))->rotation;
      EXPECT_GT(std::abs(rotation.w), 0.99);
      blended += std::abs(rotation.z) < 0.09 ? 1 : 0;
    }
  }
  EXPECT_GT(blended, 50);
}

TEST(Interpolation, AUnitThatHasStoodStillDoesNotCreepBeforeItMoves) {
  Session session;
  Player& player = session.join({.least_delay = 6});
  const Entity e = session.world.spawn(NetworkIdentity{}, Spot{});
  session.round(50);
  session.world.set(e, Spot{100, 0});
  for (int tick = 0; tick < 20; ++tick) {
    session.round();
    const double expected = 100 * std::clamp(player.client.render_tick() - 50, 0.0, 1.0);
    EXPECT_NEAR(player.client.sample<Spot>(session.on(player, e))->x, expected, 0.01);
  }
}

TEST(Interpolation, MotionIsEvenUnderATightBudget) {
  Session session({.bytes_per_tick = 60});
  Player& player = session.join();
  for (int i = 0; i < 100; ++i) session.world.spawn(NetworkIdentity{}, Spot{});
  for (int tick = 1; tick <= 260; ++tick) {
    session.world.query<Spot>().each([&](Spot& spot) { spot.x = static_cast<float>(tick); });
    session.round();
    if (tick > 220) {
      ASSERT_NEAR(player.client.sample<Spot>(player.client.find(50))->x, player.client.render_tick(), 0.01) << tick;
    }
  }
  EXPECT_LT(player.client.confirmed_tick(), 260U);
}

TEST(Interpolation, ANewParentIsNotBlendedWithTheOldOne) {
  Session session;
  Player& player = session.join({.least_delay = 4});
  const Entity ship = session.world.spawn(NetworkIdentity{}, Spot{1000, 0});
  const Entity crate = session.world.spawn(NetworkIdentity{}, Spot{1001, 0});
  session.round(40);
  *session.world.relate<ChildOf>(crate, ship);
  session.world.set(crate, Spot{1, 0});
  for (int tick = 0; tick < 8; ++tick) {
    session.round();
    EXPECT_EQ(player.client.sample<Spot>(session.on(player, crate))->x, 1);
  }
}

TEST(LagCompensation, GoesByWhatWasVisibleThen) {
  Session session;
  Player& player = session.join();
  const Entity going = session.world.spawn(NetworkIdentity{}, Spot{1, 0});
  const Entity coming = session.world.spawn(NetworkIdentity{}, Spot{2, 0});
  session.server.set_visible(player.id, coming, false);
  session.round(20);
  player.client.send_message(Order{});
  for (const Entity e : {going, coming}) session.server.set_visible(player.id, e, e == coming);
  session.round(3);
  EXPECT_TRUE(session.server.as_seen_by<Spot>(player.id, going));
  EXPECT_FALSE(session.server.as_seen_by<Spot>(player.id, coming));
}

TEST(LagCompensation, TheServerKnowsWhatTheClientDrewWhenItActed) {
  Session session({.history_ticks = 32});
  Player& player = session.join();
  player.set_weather({.longest_delay = 2, .latency = 4});
  const Entity e = session.world.spawn(NetworkIdentity{}, Spot{});
  EXPECT_FALSE(session.server.as_seen_by<Spot>(player.id, e));
  std::map<int, float> drawn;
  int judged = 0;
  for (int tick = 1; tick <= 200; ++tick) {
    session.world.set(e, Spot{static_cast<float>(3 * tick), 0});
    if (tick > 60 && tick % 7 < 3) {
      drawn[tick] = player.client.sample<Spot>(session.on(player, e))->x;
      player.client.send_message(Order{tick});
    }
    session.round();
    session.server.messages<Order>(player.id, [&](const Order& shot) {
      EXPECT_NEAR(session.server.as_seen_by<Spot>(player.id, e)->x, drawn[shot.number], 0.01);
      EXPECT_LT(drawn[shot.number], session.world.get<Spot>(e)->x - 20);
      ++judged;
    });
  }
  EXPECT_GT(judged, 15);
  EXPECT_EQ(session.server.as_of<Spot>(170.5, e)->x, 511.5);
  session.round(40);
  EXPECT_FALSE(session.server.as_seen_by<Spot>(player.id, e));
}

}  // namespace
}  // namespace net_test
