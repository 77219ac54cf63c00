#include <algorithm>
#include <iostream>

#include "input.hpp"
#include "save/files.hpp"
#include "save/forms.hpp"

namespace quire::tool {

int convert(const Arguments& arguments) {
  const std::unique_ptr<Input> input = open_input(arguments.first, arguments, false);
  if (!input) return status_error;
  const Result<SaveOptions> options = detail::settle_format({.compress = arguments.compress}, arguments.second);
  // The output may have to be unpacked, which the input did not pay for.
  std::uint64_t& ceiling = input->document.cost_ceiling;
  ceiling = std::clamp(arguments.memory_limit, ceiling, std::uint64_t{1} << 60) + (2 * input->bytes.size());
  detail::Bytes out;
  Result<void> done = options ? detail::write_document(input->document, *options, input->budget, out) : options.error();
  if (done) done = detail::replace_file(arguments.second, out);
  if (done) return 0;
  std::cerr << "quire: cannot write " << arguments.second << ": " << explain(done.error(), input->budget.exceeded())
            << '\n';
  return status_error;
}

}  // namespace quire::tool
