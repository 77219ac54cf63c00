#include "manifest.hpp"

#include <iostream>

#include "commands.hpp"
#include "guest/cpp_header.hpp"
#include "save/files.hpp"

namespace quire::tool {
namespace {

std::string escaped_for_make(const std::filesystem::path& path) {
  std::string escaped;
  for (const char letter : path.generic_string()) {
    if (letter == ' ' || letter == '#') escaped += '\\';
    if (letter == '$') escaped += '$';
    escaped += letter;
  }
  return escaped;
}

Result<void> write_output(const std::string& path, std::string_view contents, const Manifest& manifest) {
  for (const std::filesystem::path& input : manifest.files) {
    std::error_code ignored;
    if (std::filesystem::equivalent(path, input, ignored)) {
      return Error(ErrorCode::would_lose_data, "cannot write " + path + ": it is one of the manifests");
    }
  }
  const Result<void> written = detail::replace_file(path, detail::as_byte_span(contents));
  if (!written) return Error(written.error().code(), "cannot write " + path + ": " + written.error().message());
  return {};
}

Result<void> write_outputs(const ManifestArguments& arguments, const detail::manifests::Model& model,
                           const Manifest& manifest) {
  const Result<std::string> header = cpp_header(model, arguments.outer_namespace);
  if (!header) return header.error();
  if (!arguments.depfile.empty()) {
    std::string rule = escaped_for_make(arguments.header) + ":";
    for (const std::filesystem::path& input : manifest.files) rule += " \\\n  " + escaped_for_make(input);
    if (Result<void> written = write_output(arguments.depfile, rule + "\n", manifest); !written) return written;
  }
  return write_output(arguments.header, *header, manifest);
}

int refuse_manifest(std::string_view prefix, const Error& error) {
  std::cerr << prefix << error.message() << '\n';
  return status_error;
}

}  // namespace

Result<ManifestOptions> options_with_roots(const std::vector<std::string>& roots) {
  ManifestOptions options;
  for (const std::string& root : roots) {
    const std::size_t equals = root.find('=');
    if (equals == std::string::npos || equals + 1 == root.size()) {
      return Error(ErrorCode::invalid_argument, "--root takes ALIAS=FILE, and not \"" + root + "\"");
    }
    options.roots.push_back({root.substr(0, equals), root.substr(equals + 1)});
  }
  return options;
}

int check_manifest(const ManifestArguments& arguments) {
  const Result<ManifestOptions> options = options_with_roots(arguments.roots);
  if (!options) return refuse_manifest("quire: ", options.error());
  detail::manifests::Model model;
  // Registering finds the names that Quire's own components have.
  const bool sound = read_model(model, arguments.file, *options) && register_model(model);
  // With no prefix, so that editors find the file and line.
  for (const std::string& warning : model.report.warnings()) std::cerr << warning << '\n';
  if (!sound) return refuse_manifest("", model.report.error());

  const Manifest manifest = manifest_of(model);
  if (!arguments.header.empty()) {
    const Result<void> written = write_outputs(arguments, model, manifest);
    if (!written) return refuse_manifest("quire: ", written.error());
  }
  std::cout << manifest.components.size() << " components, " << manifest.concepts.size() << " concepts, "
            << manifest.messages.size() << " messages, " << manifest.enums.size() << " enums\n";
  return 0;
}

}  // namespace quire::tool
