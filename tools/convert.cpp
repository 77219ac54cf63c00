#include <iostream>

#include "input.hpp"
#include "save/files.hpp"
#include "save/forms.hpp"

namespace quire::tool {

int convert(const Arguments& arguments) {
  const std::unique_ptr<Input> input = open_input(arguments.first, arguments, false);
  if (!input) return status_error;
  const Result<SaveOptions> options = detail::settle_format({.compress = arguments.compress}, arguments.second);
  detail::Bytes out;
  Result<void> done = options ? detail::write_document(input->document, *options, input->budget, out) : options.error();
  if (done) done = detail::replace_file(arguments.second, out);
  if (done) return 0;
  std::cerr << "quire: cannot write " << arguments.second << ": " << done.error().message() << '\n';
  return status_error;
}

}  // namespace quire::tool
