// What the inspector answers with.
#pragma once

#include <string>
#include <string_view>

#include "core/base/support.hpp"
#include "quire/core/error.hpp"
#include "save/json/writer.hpp"

namespace quire::detail::inspection {

struct Reply {
  int status = 200;
  std::string body{};
  std::string_view type = "application/json";
};

[[nodiscard]] Reply refusal(int status, std::string_view message);
[[nodiscard]] Reply reply_of(const Result<Json>& result);

/// At most about `size` bytes of the text, and an ellipsis if there was more.
[[nodiscard]] std::string shortened(std::string_view chars, std::size_t size);

/// For ASCII, whatever the locale.

}  // namespace quire::detail::inspection
