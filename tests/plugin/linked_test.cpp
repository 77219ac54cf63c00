#include "support/plugin_checks.hpp"

namespace {

using namespace plugin_api;

struct Local {
  int value = 0;
};

TEST(LinkedPlugin, AgreesOnIds) { expect_one_registry(*quire_test_plugin(), quire::ComponentId::of<Local>()); }

TEST(LinkedPlugin, SharesAWorld) { expect_one_world(*quire_test_plugin()); }

}  // namespace
