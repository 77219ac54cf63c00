// What the tests of rules share.
#pragma once

#include <quire/scene.hpp>

#include "support/test_world.hpp"

namespace rule_support {

struct Distance {
  int value = 0;
};
QUIRE_COMPONENT(Distance, "test::distance", (value));

/// Enters beyond `enter` and leaves within `leave`.
template <class... Filters>
quire::Rule<const Distance, Filters...> far(const char* name = "far", int enter = 50, int leave = 30) {
  return quire::Rule<const Distance, Filters...>(name)
      .enter_when([=](const Distance& distance) { return distance.value > enter; })
      .leave_when([=](const Distance& distance) { return distance.value < leave; });
}

class RuleTest : public testing::Test {
 protected:
  /// Puts `entity` there, and runs the rules.
  std::size_t move_to(int distance, double seconds = 0) {
    world.set(entity, Distance{distance});
    return rules.run(seconds);
  }

  support::TestWorld world;
  quire::Rules rules{world};
  quire::Entity entity = world.spawn(Distance{});
};

}  // namespace rule_support
