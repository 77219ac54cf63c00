#include <CLI/CLI.hpp>
#include <memory>

#include "commands.hpp"
#include "options.hpp"
#include "run.hpp"

namespace quire::tool {
namespace {

void add_manifest_options(CLI::App* command, std::vector<std::string>& manifests, std::vector<std::string>& roots) {
  command->add_option("--manifest", manifests, "A manifest of the script's components, or its folder")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command->add_option("--root", roots, "A package that manifests may name without declaring it")
      ->type_name("ALIAS=FILE")
      ->allow_extra_args(false);
}

}  // namespace

void add_run_command(CLI::App& app, Run& run) {
  const auto arguments = std::make_shared<RunArguments>();
  lua::Budget& budget = arguments->options.budget;
  CLI::App* command = app.add_subcommand("run", "Run a Lua script on a world of its own");
  command->add_option("SCRIPT", arguments->script, "The script")->required();
  add_manifest_options(command, arguments->manifests, arguments->roots);
  command->add_option("--load", arguments->load, "Start from this saved world")->type_name("FILE");
  command->add_option("--save", arguments->save, "Save the world at the end, unless the script has failed")
      ->type_name("FILE");
  command->add_flag("--allow-loss", arguments->allow_loss,
                    "Let --load drop what no longer fits, and --save leave out the values that lack Store");
  const auto add_number = [&](const char* name, auto& number, const char* help) {
    return command->add_option(name, number, help)->capture_default_str()->transform(decimal())->type_name("N");
  };
  add_number("--ticks", arguments->ticks, "How many ticks to run");
  add_number("--dt", arguments->dt, "The seconds of one tick");
  add_number("--seed", arguments->options.seed, "Decides what math.random gives");
  const CLI::Option* instructions =
      add_number("--instructions", budget.instructions, "The budget of each run of a system, and of the top level");
  add_number("--seconds", budget.seconds, "The same in processor time");
  add_number("--entities", budget.entities, "How many entities the world may have");
  take_size(command->add_option("--memory", budget.memory, "The script's budget of memory, such as 1GiB"));
  take_size(command->add_option("--world-memory", budget.world_memory, "How large the script may make the world"));
  command->footer("A budget of 0 has no limit.");
  command->callback([arguments, instructions, &budget, &run] {
    if (instructions->count() != 0) budget.load_instructions = budget.instructions;
    run = [arguments] { return run_script(*arguments); };
  });
}

void add_annotations_command(CLI::App& app, Run& run) {
  const auto arguments = std::make_shared<AnnotationsArguments>();
  CLI::App* command = app.add_subcommand("annotations", "Print definitions for the Lua language server");
  command->add_option("SCRIPT", arguments->scripts, "Scripts whose top levels declare components");
  add_manifest_options(command, arguments->manifests, arguments->roots);
  command->callback([arguments, &run] { run = [arguments] { return print_annotations(*arguments); }; });
}

}  // namespace quire::tool
