#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
#include <memory>
#include <thread>

#include "commands.hpp"
#include "input.hpp"
#include "quire/inspect/inspector.hpp"

namespace quire::tool {
namespace {

volatile std::sig_atomic_t interrupted = 0;

int inspect_file(const std::string& path, const inspect::Options& options) {
  const Result<inspect::Inspector> inspector = inspect::serve_file(path, options);
  if (!inspector) {
    const Error& error = inspector.error();
    std::cerr << "quire: " << explain(error, error.message().ends_with("memory limit")) << '\n';
    return status_error;
  }
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = 1; });
  std::cout << inspector->url() << '\n' << std::flush;
  std::cerr << "Open that address in a browser. Ctrl+C stops the inspector.\n";
  while (interrupted == 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return 0;
}

}  // namespace

void add_inspect_command(CLI::App& app, Run& run) {
  const auto path = std::make_shared<std::string>();
  const auto options = std::make_shared<inspect::Options>(inspect::Options{.print_address = false});
  CLI::App* command = app.add_subcommand("inspect", "Show a file in a web page, without ever changing the file");
  command->add_option("FILE", *path, "The save to show")->required();
  command->add_option("--port", options->port, "A port of 127.0.0.1; any free one by default");
  command->add_flag("--read-only", options->read_only, "Refuse edits");
  const auto has_no_sign = [](const std::string& size) {
    return size.find('-') == std::string::npos ? size
                                               : throw CLI::ValidationError("a size cannot be negative: " + size);
  };
  command->add_option("--memory-limit", options->memory_limit, "What the file may ask for, such as 4GiB")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->transform(has_no_sign)
      ->type_name("SIZE");
  command->callback([&run, path, options] { run = [=] { return inspect_file(*path, *options); }; });
}

}  // namespace quire::tool
