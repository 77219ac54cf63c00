#pragma once

#include <string>
#include <vector>

namespace quire::tool {

struct ManifestArguments {
  std::string file;
  /// Each is ALIAS=FILE.
  std::vector<std::string> roots;
  std::string header;
  std::string outer_namespace;
  std::string depfile;
};

int check_manifest(const ManifestArguments& arguments);

}  // namespace quire::tool
