// What the quire command does. Each function prints its own output and errors, and returns the exit status.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own name
class App;
}

namespace quire::tool {

inline constexpr int status_same = 0;
inline constexpr int status_different = 1;
inline constexpr int status_error = 2;

struct FileArguments {
  std::string first;
  std::string second;
  bool summary = false;
  bool compress = false;
  bool force = false;
  std::uint64_t memory_limit = 0;
};

int show(const FileArguments& arguments);
int convert(const FileArguments& arguments);
int diff(const FileArguments& arguments);

/// The commands of optional modules. Each adds its subcommand, and sets `run` if the command line names it.
using Run = std::function<int()>;
void add_manifest_command(CLI::App& app, Run& run);
void add_run_command(CLI::App& app, Run& run);
void add_annotations_command(CLI::App& app, Run& run);
void add_inspect_command(CLI::App& app, Run& run);

}  // namespace quire::tool
