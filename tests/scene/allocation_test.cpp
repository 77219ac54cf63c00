#include <quire/scene.hpp>

#include <atomic>
#include <cstdlib>
#include <new>

#include "scene/rule_support.hpp"
#include "scene/scene_support.hpp"
#include "support/counting_resource.hpp"

namespace allocation_test {
std::atomic<std::size_t> allocations{0};

void* counted(void* block) {
  ++allocations;
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
}  // namespace allocation_test

// Not inlined, or GCC takes the pairs of new and free for mistakes.
[[gnu::noinline]] void* operator new(std::size_t size) { return allocation_test::counted(std::malloc(size + 1)); }
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocation_test::allocations;
  return std::malloc(size + 1);
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

namespace allocation_test {
using namespace quire;
using namespace support;
using namespace rule_support;
using namespace scene_support;

TEST(SceneAllocation, ASteadyTickMakesNone) {
  CountingResource pages;
  GameWorld game({.memory = &pages}, {.threads = 1});
  game.add_rule(far().dwell_ticks(2).park<A>().add<PooledTag>());
  Ids ids;
  for (int i = 0; i < 300; ++i) {
    const Entity parent = i % 3 == 0 ? Entity{} : ids.back();
    ids.push_back(Vessel::at(game, at_x(1)).with(Distance{i}, A{i}).child_of(parent).build());
  }
  const auto play = [&] {
    for (const std::size_t moved : {0, 2, 100, 300}) {
      for (const Entity entity : std::span(ids).first(moved)) game.transform_mut(entity)->translation.x += 1;
      game.sync_global_transform(ids[3]);
      game.tick();
    }
  };
  for (int round = 0; round < 10; ++round) play();

  const std::size_t before = allocations + pages.calls();
  for (int round = 0; round < 10; ++round) play();
  EXPECT_GT(before, 0U);
  EXPECT_EQ(allocations + pages.calls(), before);
  EXPECT_EQ(global_x(game, ids.back()), 3 * 21);
}

}  // namespace allocation_test
