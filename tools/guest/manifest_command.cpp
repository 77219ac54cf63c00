#include <CLI/CLI.hpp>
#include <memory>

#include "commands.hpp"
#include "manifest.hpp"

namespace quire::tool {

void add_manifest_command(CLI::App& app, Run& run) {
  const auto arguments = std::make_shared<ManifestArguments>();
  CLI::App* command = app.add_subcommand("manifest", "Check a manifest, and write its C++ header if asked");
  command->add_option("FILE", arguments->file, "The manifest, or its folder")->required();
  command->add_option("--root", arguments->roots, "A package that every other may name without declaring it")
      ->type_name("ALIAS=FILE")
      ->allow_extra_args(false);
  CLI::Option* header =
      command->add_option("--header", arguments->header, "Write a header of typed components")->type_name("FILE");
  command->add_option("--namespace", arguments->outer_namespace, "Put the header's namespaces inside this one")
      ->type_name("NAME")
      ->needs(header);
  command->add_option("--depfile", arguments->depfile, "Write a make rule that lists the files behind the header")
      ->type_name("FILE")
      ->needs(header);
  command->callback([arguments, &run] { run = [arguments] { return check_manifest(*arguments); }; });
}

}  // namespace quire::tool
