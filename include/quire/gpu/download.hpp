#pragma once

#include <cstddef>
#include <memory>

#include "quire/core/error.hpp"

namespace quire::detail {
struct DownloadLease;
}

namespace quire::gpu {

/// A component's values on their way from the device to the world. Dropping it cancels it.
class Download {
 public:
  /// For the library's own use.
  explicit Download(std::shared_ptr<detail::DownloadLease> lease) noexcept : lease_(std::move(lease)) {}

  /// True if finish would not wait.
  [[nodiscard]] bool ready() const;
  /// Waits, writes the values into the world, and returns how many it wrote. It leaves out each entity that has since
  /// died, lost the component, or had it written by the CPU or by a later download. A second call writes nothing.
  Result<std::size_t> finish();

 private:
  std::shared_ptr<detail::DownloadLease> lease_;
};

}  // namespace quire::gpu
