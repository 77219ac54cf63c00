// A manifest's names, types, values and prose, as C++ source.
#pragma once

#include <string>
#include <string_view>

#include "quire/guest/items.hpp"

namespace quire::detail::manifests {

/// True for keywords, the standard library's macros, and the names that generated code uses itself.
[[nodiscard]] bool is_reserved_in_cpp(std::string_view name);
/// True for what the C library declares outside any namespace, where a package's namespace could not stand beside it.
[[nodiscard]] bool is_global_in_cpp(std::string_view name);

/// The prose with nothing that could end a comment's line, continue it, or make it show in another order.
[[nodiscard]] std::string comment_line(std::string_view prose);
/// Lines that start with `indent` and "///", whatever the prose holds.
[[nodiscard]] std::string cpp_comment(std::string_view prose, std::string_view indent);

// `enum_name` is the C++ name of the type's enum, if it has one.

[[nodiscard]] std::string cpp_type(const manifest::Type& type, std::string_view enum_name);
/// An expression of exactly that type and value.
[[nodiscard]] std::string cpp_value(const manifest::Type& type, const void* value, std::string_view enum_name);

}  // namespace quire::detail::manifests
