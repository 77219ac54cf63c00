// What is registered lasts as long as the process, so each attempt here uses a new name.
#include "counted_new.hpp"
#include "support/test_world.hpp"

namespace registry_test {
using namespace quire;
using namespace support;

/// False if `action` ran out of memory.
template <class F>
bool gets_through(std::size_t successes, F action) {
  const Shortage shortage(successes, true);
  try {
    action();
  } catch (const std::bad_alloc&) {
    return false;
  }
  return true;
}

TEST(RegistryOutOfMemory, ARelationIsDeclaredWholeOrNotAtAll) {
  bool declared = false;
  for (std::size_t successes = 0; !declared; ++successes) {
    const ComponentDeclaration declaration{.name = "registry_test::relation_" + std::to_string(successes),
                                           .attributes = {.exclusive = true}};
    const std::size_t known = ComponentId::all().size();
    declared = gets_through(successes, [&] { *declare_component(declaration); });
    ASSERT_EQ(ComponentId::all().size(), declared ? known + 2 : known) << successes;
    ASSERT_EQ(static_cast<bool>(ComponentId::find(declaration.name)), declared);

    const ComponentId relation = *declare_component(declaration);
    TestWorld world;
    const Entity source = world.spawn();
    ASSERT_TRUE(world.relate(relation, source, world.spawn()));
    EXPECT_TRUE(world.remove(source, relation));
  }
}

struct FirstUsedWithoutMemory {
  int value = 0;
};

TEST(RegistryOutOfMemory, ATypeIsRegisteredOnce) {
  const std::size_t known = ComponentId::all().size();
  std::size_t successes = 0;
  for (; !gets_through(successes, &id_of<FirstUsedWithoutMemory>); ++successes) {
    ASSERT_EQ(ComponentId::all().size(), known) << successes;
  }
  EXPECT_GT(successes, 0U);
  EXPECT_EQ(ComponentId::all().size(), known + 1);
  TestWorld world;
  EXPECT_EQ(value<FirstUsedWithoutMemory>(world, world.spawn(FirstUsedWithoutMemory{4})), 4);
}

}  // namespace registry_test
