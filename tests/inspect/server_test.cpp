// Who is let in, when the world is touched, and what outlives what.
#include <gmock/gmock.h>

#include <csignal>

#include "inspect/client.hpp"
#include "inspect/game.hpp"
#include "save/helpers.hpp"

namespace inspect_server_test {
namespace {

using namespace fleet;
using quire::inspect::Inspector;
using quire::inspect::serve;
using sample::replaced;
using testing::HasSubstr;
using testing::Not;

class InspectServer : public testing::Test {
 protected:
  Answer send(const std::string& request) {
    return round_trip_while(inspector.port(), request, [&] { inspector.poll(); });
  }
  Answer get(const std::string& path, const std::string& headers = "") {
    return send("GET " + path + " HTTP/1.1\r\nHost: " + host_of(inspector) + "\r\n" + headers + "\r\n");
  }
  static std::string wound(const Inspector& to) {
    return request_for(to, "edit", R"({"id": "1v0", "component": "fleet::hull", "path": ["hp"], "json": "1"})");
  }
  int hp() const { return game.world.get<Hull>(game.flagship)->hp; }

  Game game;
  Inspector inspector = *serve(game.schedule, quiet());
};

TEST_F(InspectServer, ServesThePageUnderAStrictPolicy) {
  EXPECT_THAT(inspector.url(), testing::MatchesRegex(R"(http://127\.0\.0\.1:[0-9]+/[0-9a-f]{32}/)"));
  EXPECT_NE(root_of(*serve(game.world, quiet())), root_of(inspector));
  const Answer page = get(root_of(inspector), "Accept-Encoding: br, gzip\r\n");
  EXPECT_EQ(get(root_of(inspector), "Range: bytes=0-1,5-9\r\n").status, 416);
  EXPECT_EQ(page.status, 200);
  EXPECT_THAT(page.body, testing::StartsWith("<!doctype html>"));
  EXPECT_THAT(page.head, HasSubstr("Content-Security-Policy: default-src 'none'; script-src 'self';"));
  EXPECT_THAT(page.head, Not(HasSubstr("Access-Control")));
  EXPECT_THAT(get(root_of(inspector) + "main.js").head, HasSubstr("Content-Type: text/javascript"));
  EXPECT_EQ(get(root_of(inspector) + "../CMakeLists.txt").status, 404);
  EXPECT_EQ(get(root_of(inspector) + "api/step").status, 405);
  EXPECT_EQ(ask(inspector, "nothing").status, 404);
}

TEST_F(InspectServer, RefusesWhatIsNotFromItsOwnPage) {
  const std::string good = wound(inspector);
  const std::string host = "Host: " + host_of(inspector) + "\r\n";
  const std::string port = std::to_string(inspector.port());
  std::string wrong_root = root_of(inspector);
  wrong_root[32] ^= 1;
  const std::vector<std::tuple<std::string, std::string, int>> changes{
      {root_of(inspector), "/", 403},
      {root_of(inspector), wrong_root, 403},
      {host, "", 403},
      {host, "Host: game.example:" + port + "\r\n", 403},
      {host, "Host: 127.0.0.1\r\n", 403},
      {host, host + "Host: game.example\r\n", 403},
      {host, host + "Origin: http://game.example\r\n", 403},
      {host, host + "Origin: null\r\n", 403},
      {host, host + "Origin: http://127.0.0.1:" + port + "0\r\n", 403},
      {"POST", "PUT", 405},
      {"application/json", "text/plain", 415},
      {host, host + "Content-Encoding: gzip\r\n", 415},
      {host, host + "Transfer-Encoding: chunked\r\n", 411},
      {host, host + "Content-Length: 2\r\n", 411},
      {"Content-Length", "Length", 411},
      {"Content-Length: ", "Content-Length: -", 411},
      {"Content-Length: ", "Content-Length: 99999999999999999999", 413}};
  for (const auto& [from, to, status] : changes) {
    // Later versions of cpp-httplib refuse a doubtful length themselves.
    EXPECT_THAT(send(replaced(good, from, to)).status, testing::AnyOf(status, status == 411 ? 400 : status)) << to;
  }
  EXPECT_THAT(get("/")["error"], HasSubstr("token"));
  EXPECT_EQ(hp(), 80);
  EXPECT_EQ(
      send(replaced(good, host, "host: localhost:" + port + "\r\norigin: http://localhost:" + port + "\r\n")).status,
      200);
  EXPECT_EQ(hp(), 1);
}

TEST_F(InspectServer, LimitsTheSizeOfRequests) {
  constexpr std::size_t limit = 256 << 10;
  EXPECT_EQ(ask(inspector, "status", "{}" + std::string(limit - 2, ' ')).status, 200);
  EXPECT_THAT(ask(inspector, "status", "{}" + std::string(limit - 1, ' '))["error"], HasSubstr("262144 bytes"));
  std::string headers;
  while (headers.size() < 24 << 10) headers += "Cookie: " + std::string(1000, 'a') + "\r\n";
  EXPECT_EQ(get(root_of(inspector), headers).status, 200);
  EXPECT_EQ(get(root_of(inspector), headers + headers).status, 431);
  EXPECT_EQ(get(root_of(inspector) + std::string(9000, 'a')).status, 414);
  EXPECT_EQ(get(root_of(inspector), "Range: bytes=" + std::string(8000, '1') + "\r\n").status, 416);
  EXPECT_EQ(ask(inspector, "status", std::string(100'000, '[')).status, 400);
  EXPECT_EQ(ask(inspector, "status").status, 200);
}

TEST_F(InspectServer, AnswersOnlyBetweenTicks) {
  bool in_tick = false;
  std::vector<bool> sets;
  const quire::Connection hook =
      game.world.on_set<Hull>([&, owner = std::this_thread::get_id()](quire::World&, Entity, const Hull&) {
        sets.push_back(!in_tick && std::this_thread::get_id() == owner);
      });
  game.schedule.add(quire::Stage::input, "poll", [&](quire::World&) {
    in_tick = true;
    inspector.poll_for(std::chrono::milliseconds(20));
  });
  game.schedule.add(quire::Stage::network_sync, "last", [&] { in_tick = false; });
  const Answer answer = round_trip_while(inspector.port(), wound(inspector), [&] {
    game.world.query<const Burning>().each([&](const Burning&) {
      in_tick = true;
      inspector.poll();
    });
    game.schedule.frame(0.01F);
  });
  EXPECT_EQ(answer.status, 200);
  EXPECT_THAT(sets, testing::ElementsAre(true));
}

TEST_F(InspectServer, WithdrawsWhatNoTickTakes) {
  Inspector hasty = *serve(game.world, {.print_address = false, .timeout = std::chrono::milliseconds(5)});
  const Answer answer = round_trip(hasty.port(), wound(hasty));
  EXPECT_EQ(answer.status, 503);
  EXPECT_THAT(answer["error"], HasSubstr("not ticking"));
  hasty.poll();
  EXPECT_EQ(hp(), 80);
}

TEST_F(InspectServer, PassesOnTheExceptionOfAHook) {
  const quire::Connection hook =
      game.world.on_replace<Hull>([](quire::World&, Entity, const Hull&) { throw std::runtime_error("no"); });
  int thrown = 0;
  const Answer answer = round_trip_while(inspector.port(), wound(inspector), [&] {
    try {
      game.schedule.tick(0);
    } catch (const std::runtime_error&) {
      ++thrown;
    }
  });
  EXPECT_EQ(answer.status, 500);
  EXPECT_EQ(thrown, 1);
  EXPECT_EQ(ask(inspector, "status").status, 200);
}

TEST_F(InspectServer, ReadOnlyRefusesEveryChange) {
  quire::inspect::Options options = quiet();
  options.read_only = true;
  inspector = *serve(game.world, options);
  inspector = *serve(game.schedule, options);
  EXPECT_EQ(send(wound(inspector)).status, 403);
  EXPECT_EQ(ask(inspector, "pause", "{'paused': true}").status, 403);
  EXPECT_EQ(ask(inspector, "step").status, 403);
  EXPECT_EQ(hp(), 80);
  EXPECT_FALSE(game.schedule.paused());
}

TEST_F(InspectServer, RefusesATakenPortAndASecondInspector) {
  EXPECT_THAT(serve(game.schedule, quiet()).error().message(), HasSubstr("already"));
  const quire::inspect::Options same_port{.port = inspector.port(), .print_address = false};
  EXPECT_THAT(serve(game.world, same_port).error().message(), HasSubstr(std::to_string(inspector.port())));
  EXPECT_EQ(ask(inspector, "status").status, 200);
}

TEST_F(InspectServer, LeavesTheProgramAsItWas) {
  const auto before = std::signal(SIGPIPE, SIG_DFL);
  Inspector other = *serve(game.world, quiet());
  EXPECT_EQ(std::signal(SIGPIPE, before), SIG_DFL);

  ask(inspector, "pause", "{'paused': true}");
  const Socket idle(inspector.port());
  const Socket waiting(inspector.port());
  waiting.write(wound(inspector));
  EXPECT_EQ(round_trip(inspector.port(), "GET / HTTP/1.1\r\n\r\n").status, 403);
  inspector = std::move(other);
  EXPECT_FALSE(game.schedule.paused());
  game.schedule.tick(0);
  EXPECT_EQ(hp(), 80);
}

TEST(InspectLifetime, FollowsAndOutlivesTheWorldAndTheSchedule) {
  struct Owner {
    quire::Schedule& schedule() { return *kept; }
    std::optional<quire::Schedule> kept;
  };
  quire::World first;
  Owner owner{quire::Schedule(first, {.threads = 1})};
  Inspector inspector = *serve(owner, quiet());
  std::optional<quire::World> world = std::move(first);
  std::optional<quire::Schedule> schedule = std::move(owner.kept);
  world->spawn();
  EXPECT_EQ(
      round_trip_while(inspector.port(), request_for(inspector, "status"), [&] { schedule->tick(0); })["entities"],
      "1");
  schedule.reset();
  EXPECT_EQ(ask(inspector, "status")["schedule"], "null");
  EXPECT_EQ(ask(inspector, "step").status, 404);
  world.reset();
  EXPECT_EQ(ask(inspector, "status").status, 410);
}

}  // namespace
}  // namespace inspect_server_test
