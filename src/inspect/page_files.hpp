#pragma once

#include <string_view>

namespace quire::detail::inspection {

/// A file of src/inspect/page, as the build embedded it. Empty if there is none of that name.
[[nodiscard]] std::string_view find_page_file(std::string_view name);

}  // namespace quire::detail::inspection
