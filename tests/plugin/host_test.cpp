#include <dlfcn.h>

#include "support/plugin_checks.hpp"

namespace {

using namespace plugin_api;

struct Local {
  int value = 0;
};

class LoadedPlugin : public testing::Test {
 protected:
  void SetUp() override { load(); }
  void TearDown() override { unload(); }

  void load() {
    library_ = dlopen(QUIRE_TEST_PLUGIN, RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(library_, nullptr) << dlerror();
    plugin = reinterpret_cast<decltype(&quire_test_plugin)>(dlsym(library_, "quire_test_plugin"))();
  }

  void unload() {
    if (library_ == nullptr) return;
    EXPECT_EQ(dlclose(library_), 0);
    library_ = nullptr;
  }

  const Plugin* plugin = nullptr;

 private:
  void* library_ = nullptr;
};

TEST_F(LoadedPlugin, AgreesOnIds) { expect_one_registry(*plugin, quire::ComponentId::of<Local>()); }

TEST_F(LoadedPlugin, SharesAWorld) { expect_one_world(*plugin); }

TEST_F(LoadedPlugin, LeavesItsEntitiesUsableWhenUnloaded) {
  quire::World world;
  const Plugin::Ids ids = plugin->ids();
  const quire::Entity first = plugin->spawn(world, 1, long_text.c_str());
  const quire::Entity second = plugin->spawn(world, 2, long_text.c_str());
  ASSERT_TRUE(world.has<Note>(first));
  unload();

  world.despawn(first);
  world.remove<Speed>(second);
  world.maintain();
  EXPECT_EQ(world.get<Note>(second)->value, long_text);
  EXPECT_EQ(world.get<Title>(second)->value, long_text);
  EXPECT_EQ(*static_cast<const int*>(world.get(second, ids.secret)), 2);
  EXPECT_EQ(ids.secret.name(), "plugin::secret");
  EXPECT_TRUE(world.validate());
}

TEST_F(LoadedPlugin, FindsItsComponentsAgainWhenReloaded) {
  quire::World world;
  const Plugin::Ids before = plugin->ids();
  const quire::Entity old = plugin->spawn(world, 3, long_text.c_str());
  unload();
  ASSERT_NO_FATAL_FAILURE(load());

  EXPECT_EQ(plugin->ids().secret, before.secret);
  EXPECT_EQ(plugin->ids().note, before.note);
  plugin->advance(world);
  EXPECT_EQ(world.get<Score>(old)->value, 6);
}

}  // namespace
