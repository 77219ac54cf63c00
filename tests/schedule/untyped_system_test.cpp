#include <quire/schedule.hpp>
#include <string>

#include "support/test_world.hpp"

namespace untyped_system_test {
using namespace quire;

using Words = std::vector<std::string>;

void append(Words& words, const UntypedEvents& events) {
  for (std::size_t i = 0; i < events.size; ++i) words.push_back(*static_cast<const std::string*>(events[i]));
}

Words heard_by(EventListener& listener) {
  Words words;
  const auto [older, newer] = listener.read();
  append(words, older);
  append(words, newer);
  return words;
}

class UntypedSystems : public testing::Test {
 protected:
  const ComponentId word = ComponentId::of<std::string>();
  const ComponentId number = ComponentId::of<int>();
  World world;
  Schedule schedule{world, {.threads = 4, .event_backlog = 2}};
};

TEST_F(UntypedSystems, SendAndReadOnlyTheEventsDeclared) {
  Words typed;
  Words untyped;
  schedule
      .add(Stage::input, "talk",
           [&](SystemContext& context) {
             std::string said(40, 'a');
             int refused = 1;
             EXPECT_TRUE(context.send(word, &said));
             EXPECT_FALSE(context.send(number, &refused));
             EXPECT_FALSE(context.read(number));
             append(untyped, *context.read(word));
             EXPECT_EQ(context.read(word)->size, 0);
           })
      .sends(word)
      .receives(word)
      .receives(word);
  schedule.add(Stage::render, "hear", [&](EventReader<std::string, SameTick>& words) {
    for (const std::string& heard : words.read()) typed.push_back(heard);
  });
  schedule.send(std::string("first"));
  schedule.tick(0);
  EXPECT_EQ(untyped, Words{"first"});
  EXPECT_EQ(typed, (Words{"first", std::string(40, 'a')}));
  schedule.tick(0);
  EXPECT_EQ(untyped, (Words{"first", std::string(40, 'a')}));
}

TEST_F(UntypedSystems, EventsFromThreadsKeepTheOrderOfTheRows) {
  Words expected;
  for (int i = 0; i < 20000; ++i) expected.push_back(std::to_string(*world.get<int>(world.spawn(i))));
  schedule
      .add(Stage::input, "talk",
           [&](Query<const int>& numbers, SystemContext& context) {
             numbers.par_each([&](int value) {
               std::string said = std::to_string(value);
               context.send(word, &said);
             });
           })
      .sends(word);
  EventListener listener = schedule.listen(word);
  schedule.tick(0);
  EXPECT_EQ(heard_by(listener), expected);
}

TEST_F(UntypedSystems, AListenerThatLagsKeepsOnlyTheBacklog) {
  EventListener listener = schedule.listen(word);
  for (const char* said : {"a", "b", "c"}) schedule.send(std::string(said));
  schedule.tick(0);
  schedule.tick(0);
  schedule.send(std::string("d"));
  EXPECT_EQ(heard_by(listener), (Words{"b", "c", "d"}));
  EXPECT_EQ(schedule.diagnostics().dropped_events(), 1);
  schedule.tick(0);
  EXPECT_EQ(heard_by(listener), Words{});
  world = World();
  EXPECT_EQ(heard_by(listener), Words{});
}

TEST_F(UntypedSystems, AContextKnowsWhatWasDeclaredAndHasCommands) {
  const ComponentId real = ComponentId::of<float>();
  schedule
      .add(Stage::input, "shared", AccessDescriptor().write(real),
           [&](SystemContext& context) {
             EXPECT_TRUE(schedule.running() && !context.runs_alone());
             EXPECT_TRUE(context.may_read(word) && !context.may_write(word));
             EXPECT_TRUE(context.may_read(number) && context.may_write(number));
             EXPECT_FALSE(context.may_read(real));
             context.commands().spawn(7);
           })
      .reads(word)
      .writes(number);
  schedule
      .add(Stage::render, "alone",
           [&](SystemContext& context) {
             EXPECT_TRUE(context.may_write(real));
             context.world().spawn(8);
           })
      .alone();
  schedule.tick(0);
  EXPECT_EQ(world.size(), 2);
  EXPECT_FALSE(schedule.running());
}

TEST_F(UntypedSystems, OneOfSeveralWithANameCanBeRemoved) {
  std::string ran;
  const SystemBuilder first = schedule.add(Stage::input, "same", [&] { ran += 'a'; });
  schedule.add(*schedule.find_stage("render"), "same", [&] { ran += 'b'; });
  schedule.add(Stage::input, "other", [&] { ran += 'c'; }).after("absent").ignore_missing();
  EXPECT_TRUE(schedule.remove(first));
  EXPECT_FALSE(schedule.remove(first));
  schedule.tick(0);
  EXPECT_EQ(ran, "cb");
  ASSERT_EQ(schedule.diagnostics().systems().size(), 2);
  EXPECT_EQ(schedule.diagnostics().systems()[0].stage, Stage::render);
  EXPECT_EQ(schedule.diagnostics().systems()[1].name, "other");
  EXPECT_FALSE(schedule.find_stage("nowhere"));
}

}  // namespace untyped_system_test
