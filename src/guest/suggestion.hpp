#pragma once

#include <span>
#include <string>
#include <string_view>

namespace quire::detail {

/// `. Did you mean "x"?` for the candidate that `name` is most likely a slip for, or nothing if none is close.
[[nodiscard]] std::string suggestion(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace quire::detail
