#include <CLI/CLI.hpp>
#include <iostream>
#include <new>

#include "commands.hpp"
#include "options.hpp"

int main(int argc, char** argv) {
  namespace tool = quire::tool;
  tool::FileArguments arguments;
  CLI::App app("Works on Quire's save files, manifests and scripts, without the game's code.", "quire");
  app.allow_windows_style_options(false);  // a path may start with a slash there too
  app.set_version_flag("--version", QUIRE_VERSION);
  app.require_subcommand(1);
  app.failure_message(CLI::FailureMessage::help);

  CLI::App* show = app.add_subcommand("show", "Print what a file holds");
  show->add_option("FILE", arguments.first, "The file to print")->required();
  show->add_flag("--summary", arguments.summary, "Print only the counts");

  CLI::App* convert = app.add_subcommand("convert", "Write a file again, in the form that OUT's name gives");
  convert->add_option("IN", arguments.first, "The file to read")->required();
  convert->add_option("OUT", arguments.second, "JSON if it ends in .json, and otherwise binary")->required();
  convert->add_flag("--compress", arguments.compress, "Compress the binary form with zstd");
  convert->add_flag("--force", arguments.force, "Replace another file at OUT, or drop the comments of IN");

  CLI::App* diff = app.add_subcommand("diff", "List what differs; exit with 0 if nothing does, and with 1 otherwise");
  diff->add_option("A", arguments.first, "The old file")->required();
  diff->add_option("B", arguments.second, "The new file")->required();

  for (CLI::App* command : {show, convert, diff}) {
    tool::take_size(
        command->add_option("--memory-limit", arguments.memory_limit, "What a file may ask for, such as 4GiB"));
  }

  tool::Run run = [&] { return (*show ? tool::show : *convert ? tool::convert : tool::diff)(arguments); };
#ifdef QUIRE_MANIFEST_COMMAND
  tool::add_manifest_command(app, run);
#endif
#ifdef QUIRE_RUN_COMMAND
  tool::add_run_command(app, run);
  tool::add_annotations_command(app, run);
#endif
#ifdef QUIRE_INSPECT_COMMAND
  tool::add_inspect_command(app, run);
#endif

  if (argc > 1 && argv[1][0] != '-' &&
      app.get_subcommands([&](CLI::App* command) { return command->check_name(argv[1]); }).empty()) {
    std::cerr << "quire: there is no command \"" << argv[1] << "\"\n" << app.help();
    return tool::status_error;
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : tool::status_error;
  }
  int status = tool::status_error;
  try {
    status = run();
  } catch (const std::bad_alloc&) {
    std::cerr << "quire: there is not enough memory\n";
  }
  if (std::cout.flush()) return status;
  std::cerr << "quire: cannot write the output\n";
  return tool::status_error;
}
