#include <quire/rollback_enet.hpp>

#include "rollback/match.hpp"

namespace rollback_test {
namespace {

using quire::rollback::EnetLink;

TEST(EnetLink, CarriesPlayersALateOneAndASpectatorAndLetsOneGo) {
  Match match({.players = 3, .absent = {2}}, {});
  std::map<int, EnetLink> links;
  links.emplace(0, *EnetLink::listen(match[0].session, {.timeout = 30s}));
  const quire::net::EnetClientOptions address{.port = links.at(0).port(), .timeout = 30s};
  const auto play_until = [&](const std::function<bool()>& done) {
    for (const auto deadline = std::chrono::steady_clock::now() + 30s;
         !done() && std::chrono::steady_clock::now() < deadline;) {
      for (auto& [number, link] : links) {
        link.receive(1ms);
        match[number].advance();
        link.send();
      }
    }
    return done();
  };
  links.emplace(1, *EnetLink::connect(match[1].session, address));
  ASSERT_TRUE(play_until([&] { return match[1].session.confirmed_tick() > 20; }));
  links.emplace(2, *EnetLink::connect(match.add(2, true).session, address));
  links.emplace(3, *EnetLink::connect(match.add(3).session, address));
  ASSERT_TRUE(play_until([&] { return match[3].ship(2).ticks_present > 20; }));

  Peer twin({.players = 3, .local = 1, .absent = {2}});
  EnetLink refused = *EnetLink::connect(twin.session, address);
  ASSERT_TRUE(play_until([&] {
    refused.send();
    refused.receive();
    return refused.error().has_value();
  }));
  EXPECT_THAT(refused.error()->message(), HasSubstr("there already"));

  const std::uint64_t left_at = match[1].session.tick();
  links.erase(1);
  match.peers.erase(1);
  ASSERT_TRUE(play_until([&] { return match[3].session.confirmed_tick() > left_at + 30; }));
  match.expect_agreement(left_at + 20);
}

}  // namespace
}  // namespace rollback_test
