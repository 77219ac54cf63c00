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

struct AnnotationsArguments {
  std::vector<std::string> scripts;
  std::vector<std::string> manifests;
  /// Each is ALIAS=FILE.
  std::vector<std::string> roots;
};

int run_script(RunArguments arguments);
int print_annotations(const AnnotationsArguments& arguments);

}  // namespace quire::tool
