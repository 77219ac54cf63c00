// What the quire command does. Each function prints its own output and errors, and returns the exit status.
#pragma once

#include <cstdint>
#include <string>

namespace quire::tool {

inline constexpr int status_same = 0;
inline constexpr int status_different = 1;
inline constexpr int status_error = 2;

struct Arguments {
  std::string first;
  std::string second;
  bool summary = false;
  bool compress = false;
  std::uint64_t memory_limit = 0;
};

int show(const Arguments& arguments);
int convert(const Arguments& arguments);
int diff(const Arguments& arguments);

}  // namespace quire::tool
