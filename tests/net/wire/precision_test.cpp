// What replicas get of rounded values, and how many bytes that takes.
#include <cmath>
#include <limits>
#include <numbers>
#include <quire/scene.hpp>

#include "net/session.hpp"

namespace net_test {
namespace {

std::size_t bytes_of(const Player& player) { return player.down.logged().size(); }

TEST(Precision, AReplicaIsWithinHalfAStepAtAnySizeAndNeverDrifts) {
  Session session;
  Player& player = session.join();
  player.set_weather({.loss_percent = 20, .longest_delay = 2});
  std::vector<Entity> all;
  for (const float start : {0.0F, -1e-30F, 0.004F, -77.77F, 65'535.5F, 131'072.0F, -3e9F, 3e38F})
    all.push_back(session.world.spawn(NetworkIdentity{}, Spot{start, -start}, Wide{start * 1e200, start, {start, 1}}));
  for (int tick = 0; tick < 300; ++tick) {
    session.world.query<Spot, Wide>().each([&](Spot& spot, Wide& wide) {
      spot = {spot.x + 0.0013F, spot.y * (tick % 50 == 0 ? -0.5F : 1)};
      wide = {wide.far + 0.07, wide.exact + 0.001F, {wide.pair[0] - 0.3F, wide.pair[1] * 1.1F}};
    });
    session.round();
  }
  const Spot kept = *session.world.get<Spot>(all[0]);
  session.round(40);
  EXPECT_EQ(session.world.get<Spot>(all[0])->x, kept.x);
  for (const Entity e : all) {
    EXPECT_NEAR(session.get<Spot>(player, e)->x, session.world.get<Spot>(e)->x, 0.005);
    EXPECT_NEAR(session.get<Spot>(player, e)->y, session.world.get<Spot>(e)->y, 0.005);
    EXPECT_NEAR(session.get<Wide>(player, e)->far, session.world.get<Wide>(e)->far, 0.25);
    EXPECT_NEAR(session.get<Wide>(player, e)->pair[1], session.world.get<Wide>(e)->pair[1], 0.05);
    EXPECT_EQ(session.get<Wide>(player, e)->exact, session.world.get<Wide>(e)->exact);
  }
}

TEST(Precision, InfinitiesAndNaNsArrive) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  Session session;
  const Player& player = session.join();
  const Entity e = session.world.spawn(NetworkIdentity{}, Spot{1, 2});
  session.round(3);
  session.world.set(e, Spot{-infinity, std::numeric_limits<float>::quiet_NaN()});
  session.round();
  EXPECT_EQ(session.get<Spot>(player, e)->x, -infinity);
  EXPECT_TRUE(std::isnan(session.get<Spot>(player, e)->y));
  session.world.set(e, Spot{infinity, 4});
  session.round();
  EXPECT_EQ(session.get<Spot>(player, e)->x, infinity);
  EXPECT_EQ(session.get<Spot>(player, e)->y, 4);
}

TEST(Precision, AChangeBelowTheStepCostsNothing) {
  Session session;
  const Player& player = session.join();
  const Entity e = session.world.spawn(NetworkIdentity{}, Spot{1, 2});
  session.round(5);
  session.world.get_mut<Spot>(e)->x += 0.0001F;
  session.round();
  EXPECT_EQ(bytes_of(player), 16U);
}

TEST(Precision, AnOwnersWriteKeepsItsExactValue) {
  Session session;
  Player& player = session.join();
  session.server.allow_writes<Spot>();
  const Entity e = session.world.spawn(NetworkIdentity{.authority = player.id}, Spot{0, 0.1234F});
  session.round(2);
  for (int tick = 0; tick < 100; ++tick) {
    player.world.get_mut<Spot>(session.on(player, e))->x += 0.001F;
    session.round();
  }
  EXPECT_NEAR(session.world.get<Spot>(e)->x, 0.1, 1e-5);
  EXPECT_EQ(session.world.get<Spot>(e)->y, 0.1234F);
}

TEST(Precision, AWrongNameIsAFailure) {
  quire::World world;
  EXPECT_DEATH(quire::net::Server(world, {.precision = {{"net::spot.z", 1}}}), "no field \"z\"");
  EXPECT_DEATH(quire::net::Server(world, {.precision = {{"net::stop", 1}}}), "no replicated component");
}

TEST(Bytes, SteadyMotionTakesAboutAByte) {
  Session session;
  Player& player = session.join();
  player.set_weather({.loss_percent = 5, .latency = 1});
  for (int i = 0; i < 300; ++i) session.world.spawn(NetworkIdentity{}, Spot{static_cast<float>(i), 0});
  std::size_t bytes = 0;
  for (int tick = 0; tick < 120; ++tick) {
    float speed = 0.1F;
    session.world.query<Spot>().each([&](Spot& spot) { spot = {spot.x + (speed += 0.001F), spot.y - 0.13F}; });
    session.round();
    bytes += tick >= 20 ? bytes_of(player) : 0;
  }
  EXPECT_LT(bytes, 300U * 100);
}

TEST(Bytes, ARotationGoesAsThreeNumbersWithinItsStep) {
  Session session({.also_replicate = {quire::ComponentId::of<quire::Transform>()},
                   .precision = {{"quire::transform", 0.002}, {"quire::transform.rotation", 0.005}}});
  Player& player = session.join({.also_replicate = {quire::ComponentId::of<quire::Transform>()}});
  std::vector<Entity> all(100);
  session.world.spawn_batch(all, NetworkIdentity{}, quire::Transform{});
  for (int tick = 0; tick < 80; ++tick) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto angle = static_cast<float>(i + 1) * 0.001F * static_cast<float>(tick);
      const float sine = std::sin(angle);
      session.world.get_mut<quire::Transform>(all[i])->rotation = {std::cos(angle), 0.6F * sine, 0, -0.8F * sine};
    }
    session.round();
    EXPECT_TRUE(tick < 5 || bytes_of(player) < 300) << bytes_of(player);
    for (const Entity e : all) {
      const glm::quat a = session.world.get<quire::Transform>(e)->rotation;
      const glm::quat b = session.get<quire::Transform>(player, e)->rotation;
      ASSERT_LE(2 * std::hypot(std::hypot(a.x - b.x, a.y - b.y), a.z - b.z, a.w - b.w), 0.0025);
    }
  }
}

TEST(Bytes, AnEditOfALongValueSendsOnlyThat) {
  Session session;
  const Player& player = session.join();
  const Entity e = session.world.spawn(NetworkIdentity{}, Note{std::string(50'000, 'a')});
  session.round(4);
  session.world.get_mut<Note>(e)->text[30'000] = 'b';
  session.round();
  EXPECT_LT(bytes_of(player), 40U);
  EXPECT_EQ(session.get<Note>(player, e)->text, session.world.get<Note>(e)->text);
}

}  // namespace
}  // namespace net_test
