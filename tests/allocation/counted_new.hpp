// This program's operator new counts its calls, and fails on demand.
#pragma once

#include <cstddef>

namespace support {

/// How often any thread has called operator new.
[[nodiscard]] std::size_t allocations() noexcept;
/// How many blocks have not been deleted.
[[nodiscard]] std::size_t live_blocks() noexcept;

/// While it exists, operator new lets `successes` calls through and fails the next, and if `lasting` all after that.
class Shortage {
 public:
  Shortage(std::size_t successes, bool lasting) noexcept;
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  [[nodiscard]] bool has_struck() const noexcept { return allocations() > first_failure_; }

 private:
  std::size_t first_failure_;
};

}  // namespace support
