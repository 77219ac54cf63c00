#include <string>
#include <vector>

namespace diagnostics_test {
inline std::vector<std::string> zones;
}
#define QUIRE_ZONE(name) ::diagnostics_test::zones.emplace_back(name)

#include <filesystem>
#include <fstream>
#include <quire/schedule.hpp>
#include <sstream>
#include <thread>

#include "support/test_world.hpp"

namespace diagnostics_test {
using namespace quire;
using namespace support;

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST(Diagnostics, TimesStagesAndSystemsAndCountsOverruns) {
  World world;
  Schedule schedule(world, {.threads = 1, .frame_budget_ms = 1});
  schedule.add(Stage::render, "sleep", [] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); });
  schedule.add(Stage::input, "miss", [](Commands& commands) { commands.despawn(Entity::from_bits(9)); });
  schedule.tick(1);
  schedule.tick(1);

  const Diagnostics& diagnostics = schedule.diagnostics();
  ASSERT_EQ(diagnostics.stages().size(), 8U);
  const Timing& stage = diagnostics.stages()[6];
  const Timing& system = diagnostics.systems()[0];
  EXPECT_EQ(stage.name + " " + system.name, "render sleep");
  EXPECT_EQ(system.runs, 2U);
  // A sleep is never short, so these hold on any machine.
  EXPECT_GE(system.duration_ms, 2);
  EXPECT_GE(system.mean_ms, 2);
  EXPECT_GE(system.worst_ms, system.mean_ms);
  EXPECT_GE(stage.duration_ms, system.duration_ms);
  EXPECT_GE(diagnostics.frames().duration_ms, stage.duration_ms);
  EXPECT_EQ(diagnostics.overruns(), 2U);
  EXPECT_EQ(diagnostics.skipped_commands(), 2U);
  EXPECT_THAT(diagnostics.table(), testing::ContainsRegex("render .*\n  sleep .* 2\nframe.*\n2 overruns, 2 skip"));
  EXPECT_THAT(zones, ElementsAre("miss", "sleep", "miss", "sleep"));
  zones.clear();

  schedule.reset_diagnostics();
  EXPECT_EQ(system.name, "sleep");
  EXPECT_EQ(system.runs + diagnostics.overruns() + diagnostics.skipped_commands(), 0U);
}

TEST(Diagnostics, TheTraceKeepsTheLatestSpansAndNamesStayText) {
  World world;
  Schedule schedule(world, {.threads = 1});
  schedule.add(Stage::input, "a\"b\\\n\xFF\xED\xA0\x80 é&lt;", [] {});
  schedule.tick(1);
  EXPECT_EQ(count_of(schedule.trace(), R"("ph":"X")"), 0);
  schedule.start_trace(6);
  for (int tick = 0; tick < 5; ++tick) schedule.tick(1);
  schedule.stop_trace();
  const std::string trace = schedule.trace();
  schedule.tick(1);
  zones.clear();

  EXPECT_EQ(schedule.trace(), trace);
  EXPECT_EQ(count_of(trace, R"("ph":"X")"), 6);
  EXPECT_EQ(count_of(trace, R"({"name":"a\"b\\����� é&lt;","cat":"system")"), 2);
  EXPECT_THAT(*schedule.graphviz(), HasSubstr(R"([label="a\"b\\����� é&amp;lt;"])"));

  const std::filesystem::path path = std::filesystem::path(testing::TempDir()) / "quire_trace_test.json";
  ASSERT_TRUE(succeeds(schedule.write_trace(path.string())));
  std::stringstream written;
  written << std::ifstream(path).rdbuf();
  EXPECT_EQ(written.str(), trace);
  EXPECT_THAT(schedule.write_trace((path / "below_a_file").string()).error().message(), HasSubstr("below_a_file"));
  std::filesystem::remove(path);
}

TEST(Diagnostics, TheGraphLeavesOutEdgesThatOthersImply) {
  World world;
  Schedule schedule(world, {.threads = 1});
  for (const char* name : {"a", "b", "c"}) schedule.add(Stage::physics, name, [](Query<A>&) {});
  schedule.add(Stage::physics, "d", [] {}).after("a").main_thread();
  EXPECT_EQ(*schedule.graphviz(), R"dot(digraph schedule {
  node [shape=box];
  subgraph cluster_2 {
    label="physics";
    s0 [label="a"];
    s1 [label="b"];
    s0 -> s1 [label="test::a"];
    s2 [label="c"];
    s1 -> s2 [label="test::a"];
    s3 [label="d", style=bold];
    s0 -> s3 [label="(ordered)"];
  }
}
)dot");
}

}  // namespace diagnostics_test
