#include "inspect.hpp"

#include <csignal>
#include <iostream>
#include <thread>

#include "commands.hpp"
#include "input.hpp"

namespace quire::tool {
namespace {

volatile std::sig_atomic_t interrupted = 0;

}  // namespace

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

}  // namespace quire::tool
