// Two simulations that give the same bits on any number of ranks. scripts/cluster starts this and lists the options.
#include <mpi.h>

#include <charconv>
#include <span>
#include <string>
#include <string_view>

#include "run.hpp"

namespace {

quire::Error bad_option(std::string_view option, const std::string& reason) {
  return {quire::ErrorCode::invalid_argument, std::string(option) + reason};
}

quire::Result<void> read_number(std::string_view option, std::string_view value, std::uint64_t least,
                                std::uint64_t most, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error == std::errc() && end == value.data() + value.size() && least <= number && number <= most) return {};
  return bad_option(option, std::string(" takes a whole number from ")
                                .append(std::to_string(least))
                                .append(" to ")
                                .append(std::to_string(most)));
}

quire::Result<void> read_option(std::string_view option, std::string_view value, example::Settings& settings) {
  if (option == "--steps") return read_number(option, value, 0, 999'999'999, settings.steps);
  if (option == "--threads") return read_number(option, value, 1, quire::ThreadPool::max_threads, settings.threads);
  if (option == "--seed") return read_number(option, value, 0, UINT32_MAX, settings.seed);
  if (option == "--entities") return read_number(option, value, 32, 1'000'000'000'000, settings.entities.emplace());
  std::string* path = option == "--save"     ? &settings.save
                      : option == "--load"   ? &settings.load
                      : option == "--output" ? &settings.output
                                             : nullptr;
  if (path == nullptr) return bad_option(option, " is not an option");
  if (value.empty()) return bad_option(option, " needs a path");
  *path = value;
  return {};
}

int run_example(std::span<char*> arguments) {
  const std::string_view name = arguments.size() > 1 ? arguments[1] : "";
  if (name != "melt" && name != "flock") return example::report(bad_option("the first argument", " is melt or flock"));
  example::Settings settings;
  for (std::size_t i = 2; i < arguments.size(); ++i) {
    const std::string_view option = arguments[i];
    if (option == "--balance" || option == "--no-balance") {
      settings.balance = option == "--balance";
    } else if (const quire::Result<void> read =
                   read_option(option, ++i < arguments.size() ? arguments[i] : "", settings);
               !read) {
      return example::report(read.error());
    }
  }
  return name == "melt" ? example::run_melt(settings) : example::run_flock(settings);
}

}  // namespace

int main(int count, char** arguments) {
  int provided = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
  const int code = run_example({arguments, static_cast<std::size_t>(count)});
  MPI_Finalize();
  return code;
}
