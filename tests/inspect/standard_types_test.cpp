#include "support/standard_types.hpp"

#include <gmock/gmock.h>

#include "inspect/client.hpp"

namespace inspect_standard_types_test {
namespace {

using fleet::ask;
using testing::HasSubstr;

TEST(InspectStandardTypes, AreShownQueriedAndEditedByName) {
  quire::World world;
  quire::Schedule schedule(world, {.threads = 1});
  const quire::Entity owner = world.spawn(standard::kit({}));
  quire::inspect::Inspector inspector = *quire::inspect::serve(schedule, fleet::quiet());
  const auto edit = [&](const std::string& path, const std::string& json) {
    return ask(inspector, "edit",
               "{'id': '1v0', 'component': 'standard::kit', 'path': [" + path + "], 'json': '" + json + "'}")["error"];
  };

  const fleet::Answer shown = ask(inspector, "entity", "{'id': '1v0'}");
  EXPECT_EQ(shown["components.0.value.parts.0.json"], "\"blue\"");
  EXPECT_EQ(shown["components.0.value.parts.2.parts.*.step"], "Chase");
  EXPECT_EQ(
      ask(inspector, "query", "{'query': 'kit.team = blue kit.team > none kit.order.Chase.speed = 3'}")["rows.*.id"],
      "1v0");
  EXPECT_THAT(ask(inspector, "query", "{'query': 'kit.team = green'}")["error"], HasSubstr("no member \"green\""));

  EXPECT_THAT(edit("'team'", "\\'green\\'"), HasSubstr("expected one of"));
  EXPECT_THAT(edit("'charge'", "101"), HasSubstr("a percentage is at most 100"));
  EXPECT_THAT(edit("'ranks', '0'", "7"), HasSubstr("two of its keys"));
  EXPECT_TRUE(standard::is_kit(*world.get<standard::Kit>(owner), {}));

  edit("'team'", "\\'none\\'");
  edit("'order', 'Chase', 'speed'", "9");
  EXPECT_EQ(world.get<standard::Kit>(owner)->team, standard::Team::none);
  EXPECT_EQ(std::get<standard::Chase>(world.get<standard::Kit>(owner)->order).speed, 9);
  edit("'order'", "{\\'i32\\': 4}");
  EXPECT_EQ(std::get<int>(world.get<standard::Kit>(owner)->order), 4);
}

}  // namespace
}  // namespace inspect_standard_types_test
