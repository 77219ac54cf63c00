// Links that lose packets, or carry less than there is to send.
#include "net/session.hpp"

namespace net_test {
namespace {

/// One small value that counts the ticks, and long ones of which every byte changes in each.
struct Crowded : Session {
  explicit Crowded(std::size_t notes, const quire::net::ServerOptions& options = {}) : Session(options) {
    while (long_ones.size() < notes) long_ones.push_back(world.spawn(NetworkIdentity{}, Note{std::string(400, 'a')}));
  }

  /// Returns by how many ticks the small value lagged, on average.
  double play(int ticks) {
    double lag = 0;
    for (int i = 0; i < ticks; ++i) {
      const int now = ++world.get_mut<Score>(small)->value;
      world.query<Note>().each([&](Note& note) { note.text.assign(400, static_cast<char>(now)); });
      round();
      const Score* seen = get<Score>(player, small);
      lag += now - (seen != nullptr ? seen->value : 0);
    }
    return lag / ticks;
  }

  Player& player = join();
  Entity small = world.spawn(NetworkIdentity{}, Score{});
  std::vector<Entity> long_ones;
};

TEST(Congestion, ALateSpawnDelaysNothingElse) {
  Crowded game(0);
  game.play(3);
  game.world.spawn(NetworkIdentity{}, Place{});
  for (int tick = 4; tick < 10; ++tick) {
    game.world.set(game.small, Score{tick});
    game.server.send([&](ClientId, Channel channel, std::span<const std::byte> packet) {
      if (channel == Channel::unreliable) *game.player.client.receive(packet);
    });
    EXPECT_EQ(game.get<Score>(game.player, game.small)->value, tick);
  }
}

TEST(Congestion, TheRateFindsAFullLinkAndSmallChangesStayPrompt) {
  for (const unsigned queue_percent : {6000U, 100U}) {
    SCOPED_TRACE(queue_percent);
    Crowded game(40);
    game.player.set_weather({.latency = 2, .bytes_per_round = 5000, .queue_percent = queue_percent});
    game.play(120);
    const std::uint64_t before = game.player.client.traffic().bytes_received;
    EXPECT_LT(game.play(100), 7);
    EXPECT_GT(game.player.client.traffic().bytes_received - before, 100U * 4500);
    EXPECT_NEAR(game.server.rate_limit(game.player.id).value_or(0), 5000, 2000);

    game.player.set_weather({.latency = 2});
    game.play(150);
    EXPECT_EQ(game.play(10), 2);
    EXPECT_GT(game.player.down.logged().size(), 16'000U);
  }
}

TEST(Congestion, RandomLossAndALongerRouteDoNotLowerTheRate) {
  Crowded game(12);
  game.player.set_weather({.loss_percent = 25, .longest_delay = 2, .latency = 2});
  for (int tick = 0; tick < 250; ++tick) {
    game.play(1);
    ASSERT_FALSE(game.server.rate_limit(game.player.id)) << tick;
  }
  game.player.set_weather({.latency = 12});
  game.play(120);
  EXPECT_FALSE(game.server.rate_limit(game.player.id));
}

TEST(Congestion, PrioritiesShareATightBudgetAndNothingStarves) {
  Crowded game(12, {.bytes_per_tick = 1500});
  game.play(20);
  game.server.set_priority(game.player.id, game.long_ones[0], 4);
  game.server.set_priority(game.player.id, game.long_ones[1], 0);
  std::vector<int> updates(game.long_ones.size());
  for (int tick = 0; tick < 500; ++tick) {
    game.play(1);
    for (std::size_t i = 0; i < updates.size(); ++i)
      updates[i] +=
          game.get<Note>(game.player, game.long_ones[i])->text == game.world.get<Note>(game.long_ones[i])->text ? 1 : 0;
  }
  EXPECT_NEAR(updates[0], 4 * updates[5], updates[5]);
  EXPECT_GT(updates[1], 0);
  EXPECT_LT(updates[1], updates[5] / 8);
}

TEST(SimulatedLink, LosesDelaysAndLimitsAsItIsTold) {
  using namespace std::chrono_literals;
  const auto arrivals = [](Channel channel, const quire::net::LinkOptions& options) {
    quire::net::SimulatedLink link(options);
    std::vector<std::pair<int, int>> ages;
    for (int now = 0; now < 3000; ++now) {
      if (now < 1000) link.send(channel, std::as_bytes(std::span(&now, 1)));
      link.receive([&](Channel, std::span<const std::byte> packet) {
        int sent = 0;
        std::memcpy(&sent, packet.data(), sizeof(sent));
        ages.emplace_back(sent, now - sent);
      });
      link.advance(1ms);
    }
    return ages;
  };
  const quire::net::LinkOptions bad{.latency = 50ms, .jitter = 10ms, .loss = 0.25};
  const auto hasty = arrivals(Channel::unreliable, bad);
  EXPECT_NEAR(static_cast<double>(hasty.size()), 750, 50);
  EXPECT_FALSE(std::ranges::is_sorted(hasty));
  EXPECT_TRUE(std::ranges::all_of(hasty, [](auto one) { return one.second >= 50 && one.second <= 60; }));
  EXPECT_EQ(hasty, arrivals(Channel::unreliable, bad));
  const auto sure = arrivals(Channel::reliable, bad);
  EXPECT_EQ(sure.size(), 1000U);
  EXPECT_TRUE(std::ranges::is_sorted(sure));
  EXPECT_NEAR(static_cast<double>(arrivals(Channel::unreliable, {.bytes_per_second = 1000}).size()), 300, 5);
}

}  // namespace
}  // namespace net_test
