#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "quire/lua/options.hpp"

namespace quire::tool {

struct RunArguments {
  std::string script;
  std::vector<std::string> manifests;
  /// Each is ALIAS=FILE.
  std::vector<std::string> roots;
  std::uint64_t ticks = 1;
  float dt = 1.0f / 60;
  std::string load;
  std::string save;
  bool allow_loss = false;
  lua::Options options;
};

int run_script(RunArguments arguments);

}  // namespace quire::tool
