#include <random>

#include <quire/scene.hpp>
#include "rollback/fuzz/checks.hpp"
#include "rollback/match.hpp"

namespace rollback_test {
namespace {

TEST(Session, PeersEndWhereAStraightRunDoesAndHearEachEventOnce) {
  for (const SessionOptions& options :
       {SessionOptions{}, {.players = 3, .input_delay = 0}, {.players = 8}, {.input_delay = 0, .max_rollback = 0}}) {
    SCOPED_TRACE(options.players);
    Match match(options, {.latency = 2ms, .jitter = 3ms, .loss = 0.4, .repeats = 0.1});
    match.round(options.players == 8 ? 60 : 160);
    match.expect_agreement(options.max_rollback != 0 ? 30 : 10);
    EXPECT_EQ(match[0].session.stats().rollbacks != 0, options.max_rollback != 0);

    Game straight(options.players);
    for (std::uint64_t tick = 1; tick <= match[0].session.confirmed_tick(); ++tick) {
      Inputs inputs;
      inputs.set_players(static_cast<std::size_t>(options.players), 0xFF);
      for (int player = 0; player < options.players && std::cmp_greater(tick, options.input_delay); ++player)
        inputs[player] = pressed(player, tick);
      straight.world.set_resource(inputs);
      straight.schedule.tick(straight.schedule.options().fixed_step);
    }
    EXPECT_EQ(quire::checksum(straight.world), match[0].session.confirmed_checksum());
    straight.schedule.tick(straight.schedule.options().fixed_step);  // with no session, an event is read a tick later
    EXPECT_EQ(straight.heard, match[0].heard);
  }
}

TEST(Session, WaitsForASilentPeerAndBringsTheClocksBackTogether) {
  Match match({}, {.latency = 1ms});
  match.round(30, 1);
  EXPECT_EQ(match[0].session.tick(), 10U);
  match.round(200);
  EXPECT_NEAR(static_cast<double>(match[0].session.tick()), static_cast<double>(match[1].session.tick()), 2);
  const std::uint64_t before = match[0].session.tick();
  match.round(50);
  EXPECT_EQ(match[0].session.tick(), before + 50);
  match.expect_agreement(200);
}

TEST(Session, PlayersLeaveAndJoinLateWhileSpectatorsWatch) {
  for (std::uint64_t seed = 1; seed <= 3 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Match match({.players = 4, .absent = {3}}, bad_link);
    match.weather.seed = 100'000 * seed;
    match.round(40);
    match.peers.erase(2);
    match.round(5);
    match[1].session.remove(2);
    match.add(3, true);
    match.add(4, false, 1);
    ASSERT_TRUE(match[0].session.admit(3));
    ASSERT_TRUE(match[1].session.admit(4));
    match.round(100);
    EXPECT_TRUE(match[3].session.playing());
    EXPECT_LT(match[0].ship(2).ticks_present, 45);
    EXPECT_GT(match[0].ship(3).ticks_present, 10);

    match.add(2, true, 3);
    ASSERT_TRUE(match[3].session.admit(2));
    match.round(100);
    EXPECT_GT(match[4].ship(2).ticks_present, 55);
    match.expect_agreement(150);
    EXPECT_FALSE(match[4].session.playing());
    EXPECT_THAT(match[0].session.admit(1).error().message(), HasSubstr("is there"));
  }
}

struct Gun {
  int shots = 0;
  int heat = 0;
};
QUIRE_COMPONENT(Gun, "rollback::gun", (shots, QUIRE_SKIP(heat)));

TEST(Session, AKeyframeHoldsSkippedNumbersAndWhatThePropagatorHasSeen) {
  Match match({}, {});
  match.add(2);
  std::vector<quire::TransformPropagator> propagators;
  for (auto& [number, peer] : match.peers) {
    peer.world.spawn(Gun{}, quire::Transform{});
    propagators.emplace_back(peer.world).add_to(peer.schedule);
    peer.schedule.add(quire::Stage::physics, "shoot",
                      [](quire::Query<Gun>& guns, quire::Query<quire::Changed<quire::GlobalTransform>>& moved) {
                        for (auto [gun] : guns) {
                          gun.shots += ++gun.heat % 7 == 0 ? 1 : 0;
                          moved.each([shots = &gun.shots](Entity) { *shots += 100; });
                        }
                      });
  }
  match.round(10);
  ASSERT_TRUE(match[0].session.admit(2));
  match.round(30);
  match.expect_agreement(30);
}

TEST(Session, ARemovedPlayerIsToldAndItsSpectatorFindsAnotherHost) {
  Match match({}, {});
  match.add(2);
  ASSERT_TRUE(match[0].session.admit(2));
  match.round(20);
  match[1].session.remove(0);
  match.round(5);
  EXPECT_FALSE(match[0].session.playing());
  EXPECT_THAT(match[0].session.error()->message(), HasSubstr("player 1 has removed"));
  match.peers.erase(0);
  ASSERT_TRUE(match[1].session.admit(2));
  match.round(50);
  EXPECT_GT(match[2].session.tick(), 60U);
  EXPECT_EQ(match[2].session.confirmed_checksum(), match[1].sums.at(match[2].session.confirmed_tick()));
}

TEST(Session, GoesOnAfterASyncTestAndGivesFramesAnAlpha) {
  Match match({}, {.latency = 3ms});
  match.round(20);
  ASSERT_TRUE(quire::rollback::sync_test(match[0].schedule, 5));
  match.round(20);
  match.expect_agreement(30);
  match[0].schedule.frame(0);
  match[0].schedule.frame(0.25F / 60);
  EXPECT_FLOAT_EQ(match[0].world.resource<quire::Time>()->alpha, 0.25);
}

TEST(SessionDeathTest, ASystemThatWouldPutPeersOutOfStepIsNamed) {
  Peer animated({});
  animated.schedule.add(quire::Stage::animation, "wobble", [](quire::Res<Trace>& trace) { ++trace->mixed; });
  EXPECT_DEATH(animated.advance(), "\"wobble\" has changed the world outside the steps");
  Peer scored({});
  scored.schedule.add(quire::Stage::physics, "score",
                      [](quire::EventReader<Fired, quire::Confirmed>&, quire::Res<Trace>&) {});
  EXPECT_DEATH(scored.advance(), "\"score\" changes the world by Confirmed events");
}

TEST(Session, ADesyncNamesTheTickTheEntityAndTheField) {
  Match match({}, bad_link);
  match[1].cheats_at = 33;
  match.round(120);
  for (const int player : {0, 1}) {
    const std::optional<quire::rollback::Desync> desync = match[player].session.desync();
    ASSERT_TRUE(desync);
    EXPECT_EQ(desync->tick, 33U);
    EXPECT_EQ(desync->difference.entity.index(), 1U) << desync->difference.message;
    EXPECT_EQ(desync->difference.component, quire::ComponentId::of<Ship>());
    EXPECT_EQ(desync->difference.field, "x");
    EXPECT_EQ(match[player].session.desync_peer(), 1 - player);
  }
}

TEST(Session, RefusesPacketsOfOtherGamesAndDamagedOnes) {
  Peer peer({});
  Peer other({.players = 3, .local = 1});
  other.session.send([&](int, std::span<const std::byte> packet) {
    EXPECT_THAT(peer.session.receive(1, packet).error().message(), HasSubstr("number of players"));
    EXPECT_THAT(peer.session.receive(1, packet.first(packet.size() - 1)).error().message(), HasSubstr("damaged"));
  });
  std::mt19937 random(1);
  std::size_t refused = 0;
  for (int i = 0; i < 8; ++i) {
    std::vector<std::byte> input(600);
    for (std::byte& byte : input) byte = static_cast<std::byte>(random());
    refused += fuzz::check_session(input);
    fuzz::check_replay(input);
  }
  EXPECT_GT(refused, 8U);
  EXPECT_EQ(fuzz::check_session({}), 0U);
}

TEST(SyncTest, PassesASoundGameOnAnyNumberOfThreads) {
  Game game(2, {.threads = 2});
  const quire::Result<void> tested = quire::rollback::sync_test<Input>(game.schedule, 40, 2, pressed);
  EXPECT_TRUE(tested) << tested.error().message();
  EXPECT_TRUE(quire::rollback::sync_test(game.schedule, 10));
  EXPECT_EQ(game.world.resource<quire::Time>()->tick, 50U);
}

TEST(SyncTest, NamesTheFirstSystemThatDoesNotReplay) {
  Game game(2);
  int remembered = 0;
  game.schedule.add(quire::Stage::pre_physics, "drift",
                    [&](quire::Query<Ship>& ships, quire::Res<const quire::Time>& time) {
                      for (auto [ship] : ships) ship.x += time->tick == 12 && ship.player == 1 ? ++remembered : 0;
                    });
  const quire::Result<void> tested = quire::rollback::sync_test(game.schedule, 40);
  ASSERT_FALSE(tested);
  EXPECT_THAT(tested.error().message(),
              testing::AllOf(HasSubstr("tick 12 "), HasSubstr("\"drift\""), HasSubstr("2v0, rollback::ship, x")));
  game.schedule.step();
  EXPECT_EQ(game.world.resource<quire::Time>()->tick, 13U);
}

}  // namespace
}  // namespace rollback_test
