// Files for tests, on any system.
#pragma once

#include <filesystem>
#include <random>
#include <string>

#ifndef _WIN32
#include <sys/stat.h>
#endif

namespace support {

/// A path in the folder for temporary files that no other call gives.
inline std::filesystem::path temporary_path() {
  std::random_device random;
  return std::filesystem::temp_directory_path() / ("quire-test-" + std::to_string(random()) + std::to_string(random()));
}

/// Makes a named pipe, or a folder where there are none. Neither is a regular file.
inline bool make_irregular_file(const std::filesystem::path& path) {
#if defined(_WIN32) || defined(__EMSCRIPTEN__)
  return std::filesystem::create_directory(path);
#else
  return ::mkfifo(path.c_str(), 0600) == 0;
#endif
}

}  // namespace support
