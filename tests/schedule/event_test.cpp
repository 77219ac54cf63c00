#include <memory>
#include <numeric>
#include <quire/schedule.hpp>
#include <random>
#include <string>

#include "support/test_world.hpp"

namespace event_test {
using namespace quire;
using namespace support;

using Numbers = std::vector<int>;

class SystemEvents : public testing::Test {
 protected:
  /// Sends the next `burst` numbers at each run.
  SystemBuilder add_writer(Stage stage) {
    return schedule
        .add(stage, "write",
             [this](EventWriter<int>& writer) {
               for (int i = 0; i < burst; ++i) writer.send(next++);
             })
        .writes<int>();
  }
  template <class When = NextTick>
  SystemBuilder add_reader(Stage stage, Numbers& got) {
    return schedule.add(stage, "read", [&got](EventReader<int, When>& reader) {
      const std::size_t promised = reader.size();
      const auto events = reader.read();
      EXPECT_EQ(events.size(), promised);
      EXPECT_TRUE(reader.read().empty());
      got.insert(got.end(), events.begin(), events.end());
    });
  }
  static Numbers range(int first, int end) {
    Numbers numbers(end - first);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
  }

  TestWorld world;
  Schedule schedule{world, {.threads = 3, .fixed_step = 1, .event_backlog = 100}};
  int burst = 1;
  int next = 0;
  Numbers early;
  Numbers late;
};

TEST_F(SystemEvents, AnEventIsReadableFromTheNextTickWhereverTheReaderStands) {
  add_reader(Stage::input, early);
  add_writer(Stage::physics);
  add_reader(Stage::render, late);
  schedule.tick(1);
  EXPECT_THAT(late, IsEmpty());
  schedule.tick(1);
  EXPECT_THAT(early, ElementsAre(0));
  EXPECT_THAT(late, ElementsAre(0));
}

TEST_F(SystemEvents, SameTickAlsoGetsWhatEarlierSystemsSent) {
  add_writer(Stage::input);
  add_writer(Stage::physics);
  add_reader<SameTick>(Stage::physics, early);
  add_writer(Stage::physics);
  add_reader<SameTick>(Stage::physics, late);
  schedule.tick(1);
  EXPECT_EQ(early, range(0, 2));
  EXPECT_EQ(late, range(0, 3));
  schedule.tick(1);
  EXPECT_EQ(early, range(0, 5));
  EXPECT_EQ(late, range(0, 6));
}

TEST_F(SystemEvents, EachReaderGetsEachEventOnceHoweverOftenItRuns) {
  std::mt19937 random(4);
  Numbers stepped;
  bool awake = true;
  add_writer(Stage::input);
  add_reader(Stage::input, early);
  add_reader(Stage::physics, stepped);
  add_reader<SameTick>(Stage::render, late).run_if([&] { return awake; });
  for (int frame = 0; frame < 300; ++frame) {
    burst = static_cast<int>(random() % 4);
    awake = random() % 5 == 0;
    schedule.frame(std::array{0.0f, 1.0f, 5.0f}[random() % 3]);
  }
  burst = 0;
  awake = true;
  schedule.frame(1);
  for (const Numbers& got : {early, stepped, late}) EXPECT_EQ(got, range(0, next));
}

TEST_F(SystemEvents, OnlyALaggingReaderLosesTheOldestAndTheyAreCounted) {
  bool awake = false;
  add_writer(Stage::input);
  add_reader(Stage::render, early);
  add_reader(Stage::render, late).run_if([&] { return awake; });
  burst = 1000;
  for (int tick = 0; tick < 3; ++tick) schedule.tick(1);
  burst = 0;
  awake = true;
  schedule.tick(1);
  EXPECT_EQ(early, range(0, 3000));
  EXPECT_EQ(late, range(1900, 3000));
  EXPECT_EQ(schedule.diagnostics().dropped_events(), 1900U);
}

TEST_F(SystemEvents, AReaderDoesNotLagBetweenItsTurns) {
  add_reader(Stage::input, early);
  add_writer(Stage::physics);
  add_reader(Stage::physics, late);
  burst = 1000;
  schedule.frame(3);
  burst = 0;
  for (int frame = 0; frame < 4; ++frame) schedule.frame(0.25f);
  EXPECT_EQ(early, range(0, 3000));
  EXPECT_EQ(late, range(0, 3000));
}

TEST_F(SystemEvents, MemoryIsBoundedWithNoReaderOrAPausedOne) {
  add_writer(Stage::input);
  burst = 50;
  const auto bytes_after = [&](int frames) {
    for (int frame = 0; frame < frames; ++frame) schedule.frame(1);
    return world.stats().bytes;
  };
  const std::size_t unread = bytes_after(20);
  EXPECT_EQ(bytes_after(200), unread);
  EXPECT_EQ(schedule.diagnostics().dropped_events(), 0U);
  add_reader(Stage::physics, late);
  schedule.pause();
  const std::size_t lagging = bytes_after(20);
  EXPECT_EQ(bytes_after(200), lagging);
  schedule.remove("read");
  const std::uint64_t dropped = schedule.diagnostics().dropped_events();
  EXPECT_EQ(bytes_after(200), lagging);
  EXPECT_EQ(schedule.diagnostics().dropped_events(), dropped);
}

TEST_F(SystemEvents, OneSystemMaySendWhileItReads) {
  std::size_t got = 0;
  schedule.add(Stage::input, "double", [&](EventReader<std::string, SameTick>& in, EventWriter<std::string>& out) {
    got = 0;
    for (const std::string& text : in.read()) {
      got += text == std::string(40, 'x') ? 1 : 0;
      out.send(text);
      out.send(text);
    }
  });
  schedule.send(std::string(40, 'x'));
  for (int tick = 0; tick < 9; ++tick) schedule.tick(1);
  EXPECT_EQ(got, 256U);
}

TEST_F(SystemEvents, AnyMovableTypeIsAnEvent) {
  struct alignas(256) Wide {
    std::unique_ptr<int> number;
  };
  int sum = 0;
  std::size_t tags = 0;
  bool awake = false;
  schedule.add(Stage::input, "send", [](EventWriter<Wide>& wide, EventWriter<Tag>& tag, EventWriter<Tracked>& tracked) {
    wide.send({std::make_unique<int>(2)});
    for (int i = 0; i < 3; ++i) tag.send({});
    tracked.send(Tracked{});
  });
  schedule
      .add(Stage::input, "read",
           [&](EventReader<Wide>& wide, EventReader<Tag>& tag, EventReader<Tracked>&) {
             for (const Wide& event : wide.read()) {
               EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&event) % 256, 0U);
               sum += *event.number;
             }
             tags += tag.read().size();
           })
      .run_if([&] { return awake; });
  for (int tick = 0; tick <= 30; ++tick) {
    awake = tick == 30;
    schedule.tick(1);
  }
  EXPECT_EQ(sum, 60);
  EXPECT_EQ(tags, 90U);
}

}  // namespace event_test
