// Audiences and views.
#include <quire/codec.hpp>
#include <quire/scene.hpp>
#include "net/session.hpp"

namespace net_test {
namespace {

TEST(Audiences, MembersAloneSeeWhatIsKeptForThem) {
  Session session({.visible_by_default = false});
  const Player& red = session.join();
  const Player& blue = session.join();
  const quire::net::AudienceId reds = session.server.add_audience();
  const quire::net::AudienceId all = session.server.add_audience();
  session.server.join(reds, red.id);
  for (const ClientId id : {red.id, blue.id}) session.server.join(all, id);
  const Entity spy = session.world.spawn(NetworkIdentity{}, Score{1});
  const Entity general = session.world.spawn(NetworkIdentity{}, Score{2}, Note{"attack at dawn"});
  session.server.set_visible(reds, spy, true);
  session.server.set_visible(all, general, true);
  session.server.set_audience<Note>(general, reds);
  session.round();
  EXPECT_EQ(session.get<Note>(red, general)->text, "attack at dawn");
  EXPECT_TRUE(session.on(red, spy));
  EXPECT_FALSE(session.on(blue, spy));
  EXPECT_EQ(session.get<Score>(blue, general)->value, 2);
  EXPECT_EQ(blue.down.logged().find("dawn"), std::string::npos);

  session.server.leave(reds, red.id);
  session.server.join(reds, blue.id);
  session.round();
  EXPECT_FALSE(session.on(red, spy));
  EXPECT_EQ(session.get<Note>(red, general), nullptr);
  EXPECT_EQ(session.get<Note>(blue, general)->text, "attack at dawn");

  session.server.remove_audience(reds);
  session.round();
  EXPECT_EQ(session.get<Note>(blue, general), nullptr);
  session.server.set_audience<Note>(general, quire::net::everyone);
  session.round();
  EXPECT_NE(session.get<Note>(red, general), nullptr);
}

TEST(Audiences, WhatIsKeptBackStaysSoInACopyAndUnderAnotherServer) {
  Session first;
  const Entity general = first.world.spawn(NetworkIdentity{}, Note{"attack at dawn"});
  first.server.set_audience<Note>(general, first.server.add_audience());
  first.world.instantiate(*quire::Prefab::capture(first.world, general));
  Session second;
  *quire::restore(second.world, *quire::snapshot(first.world));
  for (Session* session : {&first, &second}) {
    const Player& player = session->join();
    session->round();
    EXPECT_EQ(player.world.size(), 2U);
    EXPECT_EQ(player.down.logged().find("dawn"), std::string::npos);
    session->server.set_audience<Note>(general, quire::net::everyone);
    session->round();
    EXPECT_EQ(player.world.query<const Note>().count(), 1U);
  }
}

TEST(Views, LookThroughARootAtTheOriginAndRefuseToGuessAPlace) {
  Session session;
  const Player& player = session.join();
  const Entity level = session.world.spawn(NetworkIdentity{}, Spot{});
  std::vector<Entity> all;
  for (const float x : {5000.0F, 5010.0F, 20.0F})
    *session.world.relate<ChildOf>(all.emplace_back(session.world.spawn(NetworkIdentity{}, Spot{x, 0})), level);
  session.server.set_view(player.id, all[0], 100);
  session.round();
  EXPECT_TRUE(session.on(player, all[1]));
  EXPECT_FALSE(session.on(player, all[2]));
  EXPECT_DEATH(session.server.set_view(player.id, session.world.spawn(Place{}, quire::Transform{}), 1),
               "more than one");
}

TEST(Views, ShowWhatIsNearWithHysteresis) {
  Session session;
  const Player& player = session.join();
  const Entity eye = session.world.spawn(NetworkIdentity{}, Spot{0, 0});
  const Entity walker = session.world.spawn(NetworkIdentity{}, Spot{200, 0});
  const Entity hat = session.world.spawn(NetworkIdentity{}, Spot{0, 1});
  const Entity nowhere = session.world.spawn(NetworkIdentity{}, Score{});
  *session.world.relate<ChildOf>(hat, walker);
  session.server.set_view(player.id, eye, 100);
  for (const auto& [x, seen] :
       {std::pair(105.0F, false), {99, true}, {109, true}, {111, false}, {101, false}, {0, true}}) {
    session.world.set(walker, Spot{x, 0});
    session.round();
    EXPECT_EQ(player.world.size(), seen ? 4U : 2U) << x;
    EXPECT_EQ(session.server.visible(player.id, hat), seen);
  }
  session.world.set(eye, Spot{0, 500});
  session.round();
  EXPECT_FALSE(session.on(player, walker));
  EXPECT_TRUE(session.on(player, nowhere));
  session.server.set_visible(player.id, walker, true);
  session.round();
  EXPECT_TRUE(session.on(player, hat));
}

TEST(Views, FollowACrowdOverABadLink) {
  Session session;
  Player& player = session.join();
  player.set_weather({40, 20, 4});
  std::mt19937 random(1);
  const auto step = [&] { return static_cast<float>(random() % 21) - 10; };
  const Entity eye = session.world.spawn(NetworkIdentity{}, Spot{});
  for (int i = 0; i < 200; ++i) session.world.spawn(NetworkIdentity{}, Spot{10 * step(), 10 * step()});
  session.server.set_view(player.id, eye, 60);
  for (int tick = 0; tick < 60; ++tick) {
    session.world.query<Spot>().each([&](Spot& spot) { spot = {spot.x + step(), spot.y + step()}; });
    session.round();
  }
  session.round(100);
  const Spot centre = *session.world.get<Spot>(eye);
  EXPECT_GT(player.world.size(), 5U);
  session.world.query<const Spot>().each([&](Entity e, const Spot& spot) {
    const float distance = std::hypot(spot.x - centre.x, spot.y - centre.y);
    const Spot* seen = session.get<Spot>(player, e);
    EXPECT_TRUE(seen != nullptr ? distance <= 66 && seen->x == spot.x : distance > 60) << distance;
  });
}

}  // namespace
}  // namespace net_test
