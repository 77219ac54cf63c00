#include "run.hpp"

#include <cmath>
#include <iostream>
#include <quire/guest.hpp>
#include <quire/lua.hpp>
#include <quire/save.hpp>

#include "../guest/manifest.hpp"
#include "commands.hpp"

namespace quire::tool {
namespace {

/// Returns every file that it read.
Result<std::vector<std::filesystem::path>> load_manifests(const std::vector<std::string>& manifests,
                                                          const std::vector<std::string>& roots) {
  const Result<ManifestOptions> options = options_with_roots(roots);
  if (!options) return options.error();
  std::vector<std::filesystem::path> files;
  for (const std::string& path : manifests) {
    const Result<Manifest> manifest = load_manifest(path, *options);
    if (!manifest) return manifest.error();
    for (const std::string& warning : manifest->warnings) std::cerr << warning << '\n';
    files.insert(files.end(), manifest->files.begin(), manifest->files.end());
  }
  return files;
}

Result<void> run_world(RunArguments& arguments) {
  if (!std::isfinite(arguments.dt) || arguments.dt < 0)
    return Error(ErrorCode::invalid_argument, "--dt takes a finite number of seconds that is not negative");
  if (std::isnan(arguments.options.budget.seconds))
    return Error(ErrorCode::invalid_argument, "--seconds takes a number, and 0 for no limit");
  Result<std::vector<std::filesystem::path>> sources = load_manifests(arguments.manifests, arguments.roots);
  if (!sources) return sources.error();
  sources->emplace_back(arguments.script);
  for (const std::filesystem::path& source : *sources) {
    std::error_code ignored;
    if (std::filesystem::equivalent(arguments.save, source, ignored))
      return Error(ErrorCode::would_lose_data, "--save would overwrite " + source.string());
  }

  World world;
  std::vector<std::string> unknown;
  if (!arguments.load.empty()) {
    const Result<LoadReport> loaded = load_file(world, arguments.load, {.allow_loss = arguments.allow_loss});
    if (!loaded) return loaded.error();
    unknown = loaded->unknown;
    for (const std::string& line : loaded->ignored) std::cerr << "quire: ignored: " << line << '\n';
  }
  Schedule schedule(world, {.threads = 1});
  std::optional<Error> failure;
  arguments.options.on_failure = [&](std::string_view /*mod*/, const Error& error) { failure = error; };
  lua::Mods mods(schedule, arguments.options);
  if (Result<void> loaded = mods.load_file(arguments.script); !loaded) return loaded;
  for (const std::string& name : unknown) {
    if (!ComponentId::find(name))
      std::cerr << "quire: neither a manifest nor the script declares " << name << ", so it is kept as it is\n";
  }
  for (std::uint64_t done = 0; done < arguments.ticks && !failure; ++done) schedule.tick(arguments.dt);
  if (failure) return *failure;
  if (arguments.save.empty()) return {};
  const Result<SaveReport> saved = save_file(world, arguments.save, {.allow_loss = arguments.allow_loss});
  if (!saved && saved.error().code() == ErrorCode::would_lose_data) {
    const std::string& message = saved.error().message();
    return Error(ErrorCode::would_lose_data,
                 message.substr(0, message.rfind(". ")) + ". Give each Store in its manifest, or pass --allow-loss");
  }
  if (!saved) return saved.error();
  for (const std::string& loss : saved->lost) std::cerr << "quire: the save leaves out " << loss << '\n';
  return {};
}

Result<void> write_annotations(const AnnotationsArguments& arguments) {
  if (const auto files = load_manifests(arguments.manifests, arguments.roots); !files) return files.error();
  World world;
  Schedule schedule(world, {.threads = 1});
  lua::Mods mods(schedule, {.print = [](std::string_view /*mod*/, std::string_view /*line*/) {}});
  for (const std::string& script : arguments.scripts) {
    if (Result<void> loaded = mods.load_file(script); !loaded) return loaded;
  }
  std::cout << mods.annotations();
  return {};
}

int status_of_script(const Result<void>& outcome) {
  if (outcome) return 0;
  std::cerr << "quire: " << outcome.error().message() << '\n';
  return status_error;
}

}  // namespace

int run_script(RunArguments arguments) { return status_of_script(run_world(arguments)); }
int print_annotations(const AnnotationsArguments& arguments) { return status_of_script(write_annotations(arguments)); }

}  // namespace quire::tool
