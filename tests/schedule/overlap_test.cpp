// Which systems run at the same time, and on which threads.
#include <atomic>
#include <mutex>
#include <thread>

#include "executors.hpp"
#include "rendezvous.hpp"

namespace overlap_test {
using namespace quire;
using namespace support;

class Overlap : public OnEachExecutor {
 protected:
  template <class... Parameters>
  SystemBuilder add_meeting() {
    return schedule.add(Stage::physics, "meet", [this](Parameters&...) { three.arrive(); });
  }
  void expect_meeting() {
    for (int tick = 0; tick < 3; ++tick) schedule.tick(1);
    EXPECT_TRUE(three.met());
  }

  Rendezvous three{3};
};
INSTANTIATE_TEST_SUITE_P(Executors, Overlap, testing::ValuesIn(executor_kinds()), name_of_kind);

TEST_P(Overlap, ReadersOfOneComponentAndWritersOfOthers) {
  add_meeting<Query<const A, B>, Commands, EventWriter<A>, Res<const Time>>();
  add_meeting<Query<const A, With<B>>, Commands, EventWriter<A>, Res<B>>();
  add_meeting<Lookup<const A>, Watch<B>, Relations<ChildOf>, EventReader<A>, Res<const Time>>();
  expect_meeting();
}

TEST_P(Overlap, WritersThatWithAndWithoutKeepApart) {
  add_meeting<Query<A, With<Tag>>>();
  add_meeting<Query<A, Without<Tag>, const PooledB>>();
  add_meeting<Query<Mut<A>, Without<Tag, PooledB>>>();
  expect_meeting();
}

TEST_P(Overlap, AMainThreadSystemRunsOnTheCallerBesideOthers) {
  std::thread::id thread;
  add_meeting();
  add_meeting();
  schedule
      .add(Stage::physics, "main",
           [&] {
             thread = std::this_thread::get_id();
             three.arrive();
           })
      .main_thread();
  expect_meeting();
  EXPECT_EQ(thread, std::this_thread::get_id());
}

TEST_P(Overlap, SystemsThatWereQuickBeforeStillOverlap) {
  bool slow = false;
  for (int i = 0; i < 3; ++i) {
    schedule.add(Stage::physics, "meet", [&] {
      if (slow) three.arrive();
    });
  }
  for (int tick = 0; tick < 200; ++tick) schedule.tick(1);
  slow = true;
  expect_meeting();
}

TEST_P(Overlap, AChainDoesNotWaitForAnUnrelatedSystem) {
  Rendezvous two(2);
  schedule.add(Stage::physics, "long", [&] { two.arrive(); });
  for (int i = 0; i < 3; ++i) schedule.add(Stage::physics, "link", [](Query<A>&) {});
  schedule.add(Stage::physics, "last", [&](Query<A>&) { two.arrive(); });
  schedule.tick(1);
  EXPECT_TRUE(two.met());
}

TEST_P(Overlap, IdleThreadsJoinAParEachWhicheverThreadStartsIt) {
  spawn_many<A>(world, 3);
  schedule.add(Stage::physics, "main", [] {}).main_thread();
  schedule.add(Stage::physics, "rows", [&](Query<A>& rows) { rows.par_each([&](A&) { three.arrive(); }); });
  expect_meeting();
}

TEST_P(Overlap, ParEachOutsideASystemUsesTheSchedulesThreads) {
  spawn_many<A>(world, 3);
  world.query<A>().par_each([&](A&) { three.arrive(); });
  EXPECT_TRUE(three.met());
}

TEST_P(Overlap, AWorldSystemRunsAloneOnTheCaller) {
  std::atomic<int> finished = 0;
  const auto add_others = [&] {
    for (int i = 0; i < 3; ++i) {
      schedule.add(Stage::physics, "other", [&] {
        three.arrive();
        ++finished;
      });
    }
  };
  add_others();
  schedule.add(Stage::physics, "alone", [&, caller = std::this_thread::get_id()](World& whole) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_TRUE(whole.has<A>(whole.spawn(A{})));
    EXPECT_EQ(finished % 6, 3);
  });
  add_others();
  expect_meeting();
}

/// The label of the edge between two systems, or nothing if they may overlap.
template <class First, class Second>
std::string edge_between() {
  World world;
  Schedule schedule(world, {.threads = 1});
  schedule.add(Stage::input, "first", [](First&) {});
  schedule.add(Stage::input, "second", [](Second&) {});
  const std::string dot = *schedule.graphviz();
  const std::string_view opening = "s0 -> s1 [label=\"";
  if (dot.find(opening) == std::string::npos) return "";
  const std::size_t start = dot.find(opening) + opening.size();
  return dot.substr(start, dot.find('"', start) - start);
}

TEST(Conflicts, EachEdgeNamesWhatIsBehindIt) {
  EXPECT_EQ((edge_between<Query<A, const B>, Query<const A, B>>()), "test::a, test::b");
  EXPECT_EQ((edge_between<Query<A, With<Tag>>, Query<A, With<B>>>()), "test::a");
  EXPECT_EQ((edge_between<Query<A, Optional<const B>>, Query<A, Without<B>>>()), "test::a");
  EXPECT_EQ((edge_between<Query<A, AnyOf<B, C>>, Query<A, Without<B>>>()), "test::a");
  EXPECT_EQ((edge_between<Query<A, With<Tag>>, Query<Up<const A>, Without<Tag>>>()), "test::a");
  EXPECT_EQ((edge_between<Query<A, With<Tag>>, Query<Changed<A>, Without<Tag>>>()), "test::a");
  EXPECT_EQ((edge_between<Query<A, With<Tag>>, Lookup<const A>>()), "test::a");
  EXPECT_EQ((edge_between<Res<const A>, Res<A>>()), "test::a");
  EXPECT_EQ((edge_between<EventWriter<A>, EventReader<A, SameTick>>()), "test::a");
  EXPECT_EQ((edge_between<Commands, const World>()), "World");
  EXPECT_EQ((edge_between<Query<A>, Query<A, With<Disabled>>>()), "");
  EXPECT_EQ((edge_between<Query<A>, Res<A>>()), "");
}

TEST(Conflicts, CapturedStateAndQueriesAreDeclared) {
  World world;
  Schedule schedule(world, {.threads = 1});
  auto by_depth = world.query<const B>().sorted_by<A>([](const A& a, const A& b) { return a.value < b.value; });
  schedule.add(Stage::render, "deepen", [](Query<A>&) {});
  schedule.add(Stage::render, "draw", [&] { visited(by_depth); }).uses(by_depth).writes<std::mutex>();
  schedule.add(Stage::render, "present", [] {}).reads<std::mutex>();
  schedule.tick(1);
  EXPECT_THAT(*schedule.graphviz(), HasSubstr("s0 -> s1 [label=\"test::a\"]"));
  EXPECT_THAT(*schedule.graphviz(), testing::ContainsRegex("s1 -> s2 .label=.*mutex"));
}

/// Keeps its jobs until it is told to run them, or with `eager` runs each inside submit.
class HostJobs : public Executor {
 public:
  [[nodiscard]] std::size_t threads() const override { return 4; }
  void submit(Job job) override {
    if (eager) {
      job();
    } else {
      jobs.push_back(job);
    }
  }

  bool eager = false;
  std::vector<Job> jobs;
};

TEST(HostExecutor, JobsMayRunAtOnceOrAfterEverythingIsGone) {
  for (const bool eager : {true, false}) {
    std::vector<Job> late;
    {
      HostJobs host;
      host.eager = eager;
      World world;
      const Ids ids = spawn_many<A>(world, 100);
      Schedule schedule(world, {.executor = &host});
      schedule.add(Stage::input, "main", [] {}).main_thread();
      schedule.add(Stage::input, "idle", [] {});
      schedule.add(Stage::input, "add", [](Query<A>& rows) { rows.par_each([](A& a) { a.value += 1000; }); });
      for (int tick = 0; tick < 5; ++tick) schedule.tick(1);
      EXPECT_EQ(value<A>(world, ids[42]), 5042);
      late = host.jobs;
    }
    EXPECT_EQ(late.size(), eager ? 0U : 3U);
    for (const Job job : late) job();
  }
}

TEST(HostExecutor, ThreadsMayEachRunAWorldOnOnePool) {
  ThreadPool pool(3);
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      World world;
      Ids ids(500);
      world.spawn_batch(ids, A{}, B{});
      Schedule schedule(world, {.executor = &pool});
      schedule.add(Stage::input, "a", [](Query<A>& rows) { rows.par_each([](A& a) { ++a.value; }); });
      schedule.add(Stage::input, "b", [](Query<B>& rows) { rows.par_each([](B& b) { ++b.value; }); });
      for (int tick = 0; tick < 50; ++tick) schedule.tick(1);
      world.query<const A, const B>().each([](const A& a, const B& b) { ASSERT_EQ(a.value + b.value, 100); });
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace overlap_test
