#pragma once

#include <cstddef>

namespace support {

/// How often any thread has called operator new.
[[nodiscard]] std::size_t allocations() noexcept;

}  // namespace support
