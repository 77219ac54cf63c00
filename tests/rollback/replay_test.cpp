

#include <fstream>

#include "rollback/match.hpp"
#include "support/files.hpp"

namespace rollback_test {
namespace {

using quire::rollback::Replay;

struct Recorded : testing::Test {
  Recorded() {
    match.round(10);
    *match[0].session.record(path, 25);
    match.round(100);
  }
  ~Recorded() override {
    match.peers.clear();
    std::filesystem::remove(path);
  }

  std::string refusal(Game& game) const {
    const std::uint64_t before = quire::checksum(game.world);
    const quire::Result<void> played = quire::rollback::replay<Input>(game.schedule, path);
    EXPECT_TRUE(played || quire::checksum(game.world) == before);
    return played ? "played" : played.error().message();
  }

  std::filesystem::path path = support::temporary_path();
  Match match{{}, bad_link};
};

TEST_F(Recorded, PlaysAndSeeksEvenBeforeTheRecordingEnds) {
  Game viewer(0);
  Replay replay = *Replay::open<Input>(viewer.schedule, path);
  EXPECT_EQ(replay.last_tick(), match[0].session.confirmed_tick());
  for (auto moment = match[0].sums.rbegin(); moment->first >= replay.first_tick(); std::advance(moment, 1)) {
    ASSERT_TRUE(replay.seek(moment->first));
    ASSERT_EQ(quire::checksum(viewer.world), moment->second);
  }
  EXPECT_THAT(replay.seek(1000).error().message(), HasSubstr("not 1000"));
  while (!replay.finished()) ASSERT_TRUE(replay.step());
  viewer.schedule.tick(0.01F);
  std::erase_if(match[0].heard, [&](const Fired& event) { return event.tick <= replay.first_tick(); });
  EXPECT_EQ(viewer.heard, match[0].heard);
}

TEST_F(Recorded, ADamagedFileIsRefused) {
  *match[0].session.stop_recording();
  std::ifstream in(path, std::ios::binary);
  const std::string whole(std::istreambuf_iterator<char>(in), {});
  Game viewer(2);
  for (std::size_t at = 8; at < whole.size(); at += 41) {
    std::string flipped = whole;
    flipped[at] ^= 4;
    for (const std::string& damaged : {flipped, whole.substr(0, at), whole + "x"}) {
      std::ofstream(path, std::ios::binary) << damaged;
      ASSERT_THAT(refusal(viewer), HasSubstr("damaged")) << at;
    }
  }
}

TEST_F(Recorded, AFileOfOtherGameCodeIsRefusedWithTheReason) {
  Game slower(2, {.threads = 1, .fixed_step = 0.5F});
  EXPECT_THAT(refusal(slower), HasSubstr("fixed_step"));
  Game windy(2);
  windy.schedule.add(quire::Stage::physics, "wind", [](quire::Res<Trace>& trace) { ++trace->mixed; });
  EXPECT_THAT(refusal(windy), HasSubstr("no system \"wind\""));
  Game changed(2);
  changed.cheats_at = 70;
  EXPECT_THAT(refusal(changed), HasSubstr("tick 70 "));
  EXPECT_THAT(quire::rollback::replay<Trace>(changed.schedule, path).error().message(),
              HasSubstr("input had other fields"));
}

TEST(ReplayFile, Version1Plays) {
  Game viewer(0);
  const quire::Result<void> played = quire::rollback::replay<Input>(viewer.schedule, QUIRE_FIXTURES "/version1.replay");
  ASSERT_TRUE(played) << played.error().message();
  EXPECT_EQ(viewer.world.resource<quire::Time>()->tick, 75U);
  EXPECT_EQ(viewer.world.resource<Trace>()->mixed, 4046542105U);
}

}  // namespace
}  // namespace rollback_test
