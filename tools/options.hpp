// Kinds of option that several commands have.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace quire::tool {

/// Left to itself, CLI11 wraps a negative number, and reads one that starts with 0 as octal.
CLI::Validator decimal();

/// Makes an option take a number of bytes, such as 4GiB.
void take_size(CLI::Option* option);

}  // namespace quire::tool
