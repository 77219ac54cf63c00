#include "options.hpp"

namespace quire::tool {

CLI::Validator decimal() {
  const auto check = [](std::string& number) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    number.erase(0, number.find_first_not_of(" \t+"));
    if (number.starts_with('-')) return "it cannot be negative: " + number;
    while (number.size() > 1 && number[0] == '0' && is_digit(number[1])) number.erase(0, 1);
    return std::string();
  };
  return {check, ""};
}

void take_size(CLI::Option* option) {
  // The last one added runs first.
  option->transform(CLI::AsSizeValue(false).description(""))->transform(decimal())->type_name("SIZE");
}

}  // namespace quire::tool
