#include "input.hpp"

#include <iostream>

#include "save/files.hpp"
#include "save/forms.hpp"
#include "save/json_values.hpp"

namespace quire::tool {
namespace {

template <class T>
bool take(Result<T> result, const std::string& path, T& value) {
  if (!result) {
    std::cerr << "quire: cannot read " << path << ": " << result.error().message() << '\n';
    return false;
  }
  value = *std::move(result);
  return true;
}

}  // namespace

std::string Input::json(const detail::ListedValue& value) const {
  std::string out;
  detail::ByteReader in(value.bytes);
  detail::print_json(document.schema, document.components[value.component].type, in, {}, out);
  return out;
}

std::unique_ptr<Input> open_input(const std::string& path, const Arguments& arguments, bool with_listing) {
  auto input = std::make_unique<Input>();
  if (!take(detail::read_file(path, arguments.memory_limit), path, input->bytes)) return nullptr;
  input->budget = detail::budget_for(input->bytes.size(), arguments.memory_limit);
  if (!take(detail::read_document(input->bytes, input->budget), path, input->document)) return nullptr;
  if (with_listing && !take(detail::Listing::of(input->document, input->budget), path, input->listing)) return nullptr;
  return input;
}

}  // namespace quire::tool
