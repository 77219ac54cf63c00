#include <cstdint>
#include <cstdlib>
#include <string>

#include "guest/fuzz/checks.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const struct Scratch {
    std::string path = std::filesystem::temp_directory_path() / "quire-fuzz-XXXXXX";

    Scratch() {
      if (::mkdtemp(path.data()) == nullptr) std::abort();
    }
    ~Scratch() { std::filesystem::remove_all(path); }
  } scratch;
  fuzz::check_manifest({reinterpret_cast<const char*>(data), size}, scratch.path);
  return 0;
}
